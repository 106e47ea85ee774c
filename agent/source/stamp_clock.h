/* Moves the kernel's receive times from the wall clock, which steps, to the boot clock.
 *
 * Only the low 32 bits of a stamp's seconds count, which is all that a 32-bit program is given; the
 * result is right past 2038. Does no I/O and reads no clock.
 */
#pragma once

#include <stdint.h>

/* Starts zeroed. */
typedef struct {
    int64_t now_us;
    int64_t offset_us, former_offset_us; /* UTC less boot time, since and before the last step */
    int64_t step_seen_us;
} stamp_clock;

/* Both clocks, read together after the stamps that follow were received. */
void stamp_clock_observe(stamp_clock *self, int64_t boot_us, int64_t utc_us);

/* Never later than the last observation. */
int64_t stamp_clock_convert(const stamp_clock *self, uint32_t seconds, uint32_t microseconds);
