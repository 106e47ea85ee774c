#include "agent/uplink/backoff.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

enum { MAX_DOUBLINGS = 20 };
/* A lossy link can look like a refusal, but not this often. */
enum { REFUSALS_BY_CHANCE = 8 };
#define REFUSED_LIMIT_US (15 * MINUTE_US)
#define FIRST_LIMIT_US (2 * SECOND_US)

int64_t backoff_delay_us(backoff *self)
{
    int64_t max_us = MAX(self->max_us, self->refusals > REFUSALS_BY_CHANCE ? REFUSED_LIMIT_US : 0);
    int64_t limit_us = MIN(FIRST_LIMIT_US << self->failures, max_us);
    self->failures += self->failures < MAX_DOUBLINGS;
    return prng_between(&self->random, limit_us / 8, limit_us);
}
