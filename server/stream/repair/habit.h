/* Learns from one track how well a step foretells the next: near 1 for a speed, which keeps its
 * trend for seconds, and 0 for a throttle or a sloshing tank, which a straight line fills best.
 *
 * Time is cut into lessons. What one has taught is frozen at its end and used throughout the next,
 * so a fill depends on no sample after it, nor on any from more than two lessons before.
 */
#pragma once

#include "common/base/clock.h"

#include <stdbool.h>

#define LESSON_US (4 * MINUTE_US)

/* Starts zeroed. */
typedef struct {
    int64_t lesson_end_us;
    double last_value;
    float last_step, products, squares;
    float taught; /* by the lesson before */
    uint16_t count, taught_count;
    uint8_t run; /* values in a row, up to 2 */
} habit;

/* `follows` is false after a gap. An angle `wraps`. */
void habit_learn(habit *self, int64_t time_us, double value, bool follows, bool wraps);
/* From 0 to below 1. It leans on `guess` while there is little to go by. */
double habit_persistence(const habit *self, double guess);
