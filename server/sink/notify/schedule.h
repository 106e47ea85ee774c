/* When reports are due: at a local time of the day after their period. Reads no clock.
 *
 * All that must be kept is `reported_us`, the end of the last period that was reported.
 */
#pragma once

#include "server/report/time_zone.h"

typedef struct {
    const time_zone *zone;
    period_kind period;
    int64_t at_us; /* as the zone's clocks show it */
} schedule;

typedef struct {
    int64_t from_us, to_us;
} report_span;

/* The newest period whose report is due by now. */
report_span schedule_latest(const schedule *self, int64_t now_us);

/* The oldest that is due and not yet reported, if any, but among the newest seven. */
bool schedule_next(const schedule *self, int64_t reported_us, int64_t now_us, report_span *next);
