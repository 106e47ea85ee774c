/* A date or time in a table's cell, as programs and spreadsheets spell it: "2022-02-23T06:39:25Z",
 * "23.02.2022 06:39", "2/23/22 6:39 AM", "23-Feb-2022", "Wed Feb 23 06:39:25 GMT+08:00 2022",
 * "20220223T063925", or a clock's reading alone. */
#pragma once

#include "common/signal/calendar.h"

typedef enum { DATES_UNKNOWN, DATES_DAY_FIRST, DATES_MONTH_FIRST } date_order;

typedef struct {
    bool has_date, has_clock, has_zone;
    bool is_order_open; /* `day` is the first number and `month` the second, which may be wrong */
    int year, month, day;
    int64_t clock_us; /* since midnight; without a date it may pass 24 hours */
    int64_t zone_us;  /* east of UTC */
} cell_time;

bool cell_read_time(const char *text, cell_time *time);
/* Local time where it has no zone. Fails where there is no such day. */
bool cell_time_resolve(const cell_time *self, date_order order, int64_t *time_us);

cell_time cell_time_next_day(cell_time time, date_order order);

/* What a column's dates tell of their order. Starts zeroed. */
typedef struct {
    bool rules_out[3], runs_on[3]; /* by date_order */
    bool matters;
    cell_time previous;
} date_evidence;

void date_evidence_add(date_evidence *self, const cell_time *time);
/* The only order in which all days exist, or else in which rows run on through a midnight. */
date_order date_evidence_verdict(const date_evidence *self);
