#include "server/monitor/baseline.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#include <math.h>

enum { ENOUGH_MINUTES = 40 };

#define LEEWAY_US (15 * MINUTE_US)

static int32_t hour_of(int64_t time_us)
{
    return (int32_t)(time_floor(time_us, HOUR_US) / HOUR_US);
}

static size_t place_of(const baseline *self, int32_t hour)
{
    return (uint32_t)hour % COUNT_OF(self->hours);
}

void baseline_learn(baseline *self, int64_t minute_us, double mean)
{
    hour_range *range = &self->hours[place_of(self, hour_of(minute_us))];
    if (range->hour != hour_of(minute_us) || range->minutes == 0)
        *range = (hour_range){hour_of(minute_us), 0, INFINITY, -INFINITY};
    range->minutes++;
    range->lowest = MIN(range->lowest, (float)mean);
    range->highest = MAX(range->highest, (float)mean);
}

static bool find_range(const baseline *self, int64_t time_us, hour_range *found)
{
    *found = (hour_range){.lowest = INFINITY, .highest = -INFINITY};
    for (int32_t hour = hour_of(time_us - LEEWAY_US); hour <= hour_of(time_us + LEEWAY_US);
         hour++) {
        const hour_range *range = &self->hours[place_of(self, hour)];
        if (range->hour != hour || range->minutes < ENOUGH_MINUTES)
            return false;
        found->lowest = MIN(found->lowest, range->lowest);
        found->highest = MAX(found->highest, range->highest);
    }
    return true;
}

/* Keeps the highest two, the highest first. */
static void rank(double top[2], double value)
{
    top[1] = MAX(top[1], MIN(top[0], value));
    top[0] = MAX(top[0], value);
}

usual_range baseline_usual(const baseline *self, int64_t time_us)
{
    usual_range usual = {0};
    double depths[2] = {-INFINITY, -INFINITY}, heights[2] = {-INFINITY, -INFINITY};
    for (int week = 1; week <= PAST_WEEKS; week++) {
        hour_range range;
        if (!find_range(self, time_us - HOUR_US * HOURS_IN_WEEK * week, &range))
            continue;
        usual.weeks++;
        usual.silent_weeks += range.lowest == 0;
        rank(depths, -range.lowest);
        rank(heights, range.highest);
    }
    usual.lowest = -depths[usual.weeks >= 3];
    usual.highest = heights[usual.weeks >= 3];
    return usual;
}
