#include "common/demand/series.h"

#include "common/base/memory.h"

#include <math.h>

/* A question looks back SERIES_WEEKS, and what it finds there is compared with slots before. */
enum { KEPT_DAYS = 7 * SERIES_WEEKS + 2 };

/* A count is odd beyond this much from the median: a share of it, and deviations of chance. */
static const double ODD_SHARE = 0.1, ODD_DEVIATIONS = 2;
static const double WEIGHT_OF_OLDER = 0.85;

typedef struct {
    float count, was_usual;
    int clock_shift;
} entry;

struct demand_series {
    int slots_per_day;
    int64_t length, capacity;
    entry ring[];
};

demand_series *demand_series_new(int slots_per_day)
{
    int64_t capacity = (int64_t)KEPT_DAYS * slots_per_day;
    demand_series *self = memory_new(1, sizeof *self + (size_t)capacity * sizeof(entry));
    self->slots_per_day = slots_per_day;
    self->capacity = capacity;
    return self;
}

void demand_series_free(demand_series *self)
{
    free(self);
}

static const entry *entry_at(const demand_series *self, int64_t slot)
{
    static const entry UNKNOWN = {NAN, NAN};
    bool is_kept = slot >= 0 && slot < self->length && slot >= self->length - self->capacity;
    return is_kept ? &self->ring[slot % self->capacity] : &UNKNOWN;
}

void demand_series_append(demand_series *self, double count, int clock_shift)
{
    series_question asked = {self->length, self->length - 1, clock_shift};
    entry added = {(float)count, (float)demand_series_usual(self, asked), clock_shift};
    self->ring[self->length++ % self->capacity] = added;
}

int demand_series_slots_per_day(const demand_series *self)
{
    return self->slots_per_day;
}

series_question demand_series_newest(const demand_series *self, int lead)
{
    int64_t slot = self->length - 1;
    return (series_question){slot, slot - lead, entry_at(self, slot)->clock_shift};
}

double demand_series_count(const demand_series *self, int64_t slot)
{
    return entry_at(self, slot)->count;
}

double demand_series_was_usual(const demand_series *self, int64_t slot)
{
    return entry_at(self, slot)->was_usual;
}

int64_t demand_series_days_before(const demand_series *self, series_question asked, int days)
{
    int64_t slot = asked.slot - (int64_t)days * self->slots_per_day;
    if (slot < 0 || slot > asked.last_known)
        return -1;
    slot += asked.clock_shift - entry_at(self, slot)->clock_shift;
    return slot <= asked.last_known ? slot : -1;
}

static double median_of(const double *values, int count)
{
    double sorted[SERIES_WEEKS];
    for (int i = 0; i < count; i++) {
        int at = i;
        for (; at > 0 && sorted[at - 1] > values[i]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = values[i];
    }
    return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

static double robust_mean(const demand_series *self, series_question asked, int step_days,
                          int steps)
{
    double values[SERIES_WEEKS];
    int count = 0;
    for (int i = 1; i <= steps; i++) {
        values[count] =
            demand_series_count(self, demand_series_days_before(self, asked, i * step_days));
        count += !isnan(values[count]);
    }
    if (count == 0)
        return NAN;
    double median = median_of(values, count);
    double reach = ODD_SHARE * median + ODD_DEVIATIONS * sqrt(median + 1);
    double sum = 0, weights = 0, weight = 1;
    for (int i = 0; i < count; i++) {
        sum += weight * CLAMP(values[i], median - reach, median + reach);
        weights += weight;
        weight *= WEIGHT_OF_OLDER;
    }
    return sum / weights;
}

double demand_series_usual_daily(const demand_series *self, series_question asked)
{
    return robust_mean(self, asked, 1, 7);
}

double demand_series_usual(const demand_series *self, series_question asked)
{
    double weekly = robust_mean(self, asked, 7, SERIES_WEEKS);
    return isnan(weekly) ? demand_series_usual_daily(self, asked) : weekly;
}
