/* The figures whose limits are learned, and whether each has stayed beyond its limits for minutes.
 * Does no I/O and reads no clock.
 */
#pragma once

#include "server/monitor/baseline.h"

/* ROW(name, slack, whether too little is wrong too). A figure may be half or twice what is usual,
 * and beyond that by its slack, so that a quiet server's noise raises nothing. */
/* clang-format off */
#define WATCHED_FIGURES(ROW) \
    ROW(records_per_second, 2, true) \
    ROW(commit_seconds, 0.1, false) \
    ROW(pipeline_delay_seconds, 1, false) \
    ROW(process_cpu_cores, 0.25, false) \
    ROW(dropped_datagrams_per_second, 1, false)
/* clang-format on */

#define FIGURE_NUMBER(name, slack, has_low) FIGURE_##name,
enum { WATCHED_FIGURES(FIGURE_NUMBER) FIGURE_COUNT };

extern const char *const FIGURE_NAMES[FIGURE_COUNT];

typedef struct {
    double value;     /* the last whole minute's mean */
    double low, high; /* NaN where it has none, or has not learned them for this hour */
    usual_range usual;
    int minutes_beyond;
} threshold;

/* Starts zeroed. */
typedef struct {
    baseline learned[FIGURE_COUNT];
    threshold of[FIGURE_COUNT];
    int64_t minute_us;
    double sums[FIGURE_COUNT];
    int count;
} thresholds;

/* About once a second, with the local time. */
void thresholds_take(thresholds *self, int64_t time_us, const double values[FIGURE_COUNT]);
/* The figure that has been beyond its limits longest, if that is long enough; else -1. */
int thresholds_find_unusual(const thresholds *self);
