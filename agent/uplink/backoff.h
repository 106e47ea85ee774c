/* How long to wait before the next handshake: random from the first retry on, so that a fleet does
 * not come back in one second, and doubling up to a limit.
 */
#pragma once

#include "common/base/random.h"

typedef struct {
    prng random;
    int64_t max_us;
    unsigned failures; /* set it to 0 once data gets through */
} backoff;

/* Counts a failure. */
int64_t backoff_delay_us(backoff *self);
