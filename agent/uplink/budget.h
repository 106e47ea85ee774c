/* Spreads a monthly data budget over its month. Does no I/O and reads no clock.
 *
 * It compares the share of the bytes that is left with the share of the month that is left, and
 * halves the rates for each step by which the bytes fall behind. So a vehicle settles at the rate
 * that just lasts. The last twentieth is kept for events.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t utc_us; /* the last time known, or 0 */
    uint64_t used;  /* IP bytes, both ways, in that time's month */
    double month_left;
    unsigned halvings;
} budget;

typedef struct {
    unsigned slowdown; /* divides rates; 1 is none. Above that, nothing is captured */
    bool hold_backlog, hold_live;
    bool exhausted; /* nothing at all may be sent */
} budget_verdict;

/* A month starts at midnight UTC on `reset_day`, or on the last day of a month that has none. */
void budget_set_time(budget *self, int reset_day, int64_t utc_us);
/* A `monthly_bytes` of 0 is no budget. */
budget_verdict budget_judge(budget *self, int64_t monthly_bytes);
