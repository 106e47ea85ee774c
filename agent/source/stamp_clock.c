#include "agent/source/stamp_clock.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

/* Slewing moves both clocks alike, so a smaller change is only noise from reading them. */
#define SMALLEST_STEP_US 500

void stamp_clock_observe(stamp_clock *self, int64_t boot_us, int64_t utc_us)
{
    int64_t offset_us = utc_us - boot_us;
    if (self->now_us == 0) {
        self->offset_us = self->former_offset_us = offset_us;
    } else if (llabs(offset_us - self->offset_us) >= SMALLEST_STEP_US) {
        self->former_offset_us = self->offset_us;
        self->offset_us = offset_us;
        self->step_seen_us = boot_us;
    }
    self->now_us = boot_us;
}

static int64_t age_us(int64_t utc_us, uint32_t seconds, uint32_t microseconds)
{
    int32_t whole = (int32_t)((uint32_t)(utc_us / SECOND_US) - seconds);
    return whole * SECOND_US + utc_us % SECOND_US - microseconds;
}

int64_t stamp_clock_convert(const stamp_clock *self, uint32_t seconds, uint32_t microseconds)
{
    int64_t now_us = self->now_us;
    int64_t since_us = now_us - age_us(now_us + self->offset_us, seconds, microseconds);
    int64_t before_us = now_us - age_us(now_us + self->former_offset_us, seconds, microseconds);

    /* Read by the wrong side of a step, a stamp is either in the future or the older of the two. */
    bool may_be_before = before_us <= self->step_seen_us + SMALLEST_STEP_US;
    bool may_be_since = since_us <= now_us + SMALLEST_STEP_US;
    bool is_before = may_be_before && (!may_be_since || before_us > since_us);
    return MIN(is_before ? before_us : since_us, now_us);
}
