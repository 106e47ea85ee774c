/* The last weeks of one place's demand, as counts in slots of equal length, and what is usual at
 * each time of the week. Slots are numbered from 0 as they are appended. Memory is fixed.
 *
 * A slot's `clock_shift` is its local time's offset from UTC, in slots. So "a week ago" means the
 * same time on the wall clock, also across a change to summer time.
 */
#pragma once

#include <stdint.h>

enum { SERIES_WEEKS = 8 }; /* that make up the usual count */

typedef struct demand_series demand_series;

/* A slot, which may lie up to a week after the last one that the question may look at. */
typedef struct {
    int64_t slot, last_known;
    int clock_shift;
} series_question;

demand_series *demand_series_new(int slots_per_day);
void demand_series_free(demand_series *self);

/* NAN is a count that is not known. */
void demand_series_append(demand_series *self, double count, int clock_shift);

int demand_series_slots_per_day(const demand_series *self);
/* About the newest slot, as it looked `lead` slots before. */
series_question demand_series_newest(const demand_series *self, int lead);

/* Each gives NAN for what is not known. */
double demand_series_count(const demand_series *self, int64_t slot);
/* What was usual for the slot just before it came. */
double demand_series_was_usual(const demand_series *self, int64_t slot);

/* The slot at the same time of day, `days` earlier; -1 if the question may not look at it. */
int64_t demand_series_days_before(const demand_series *self, series_question asked, int days);

/* The mean of the counts at that time in the past weeks, with odd ones such as holidays pulled
 * towards the median. In the first week, that of the past days. */
double demand_series_usual(const demand_series *self, series_question asked);
/* The same over the last seven days. */
double demand_series_usual_daily(const demand_series *self, series_question asked);
