/* Turns an accelerometer's samples into the horizontal push on the vehicle, four times a second.
 *
 * Only lengths and angles between readings are used, so the sensor may be mounted any way, have two
 * axes or three, include gravity or not, or report in the Earth's axes. What it reads at rest is
 * the mean of the last minute's typical blocks.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { INERTIA_AXES = 3, INERTIA_SLOTS = 22, INERTIA_BLOCKS = 7 };

typedef struct {
    int16_t cmps2[INERTIA_AXES];
} packed_vector;

/* Plain bytes that depend on the last minute alone. Starts zeroed. */
typedef struct {
    int64_t slot_us; /* the start of the one being filled */
    float sum[INERTIA_AXES], farthest[INERTIA_AXES], block_sum[INERTIA_AXES];
    uint16_t count[INERTIA_AXES];
    packed_vector slots[INERTIA_SLOTS], blocks[INERTIA_BLOCKS]; /* means, newest first */
    packed_vector rest;
    uint8_t slot_count, block_count, block_fill;
    bool has_slot;
} inertia;

typedef struct {
    int64_t time_us;  /* the middle of the second that `mean_mps2` covers */
    double mean_mps2; /* 0 until there is a second of samples */

    /* The geometric mean of this push and the strongest opposite one of the 4.5 s before, the
     * stronger of the two, and the time halfway between them. */
    double swing_mps2, swing_peak_mps2;
    int64_t swing_us;

    double shock_mps2; /* the strongest single reading of the last quarter second */
    double shock_mps;  /* the speed that the last half second added, beyond the push before it */
    int64_t shock_us;
} push;

/* `axis` is 0 to 2. True where the sample ends a quarter second, and `out` is filled. */
bool inertia_take(inertia *self, int64_t time_us, int axis, double value_mps2, push *out);
