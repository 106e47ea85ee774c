/* What one figure has been at each hour of the week, over the last four weeks. Times are local.
 * Does no I/O and reads no clock.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { HOURS_IN_WEEK = 168, PAST_WEEKS = 4 };

typedef struct {
    int32_t hour; /* since 1970 */
    uint32_t minutes;
    float lowest, highest; /* of their means */
} hour_range;

/* Starts zeroed, and is saved as bytes. */
typedef struct {
    hour_range hours[(PAST_WEEKS + 1) * HOURS_IN_WEEK];
} baseline;

void baseline_learn(baseline *self, int64_t minute_us, double mean);

typedef struct {
    int weeks; /* that it rests on; with 0 the rest says nothing */
    double lowest, highest;
    int silent_weeks; /* in which it fell to 0 */
} usual_range;

/* The range within a quarter of an hour of that time of the week, in whole hours. Of three weeks or
 * more, the most extreme is left out on each side, so one bad day teaches nothing. */
usual_range baseline_usual(const baseline *self, int64_t time_us);
