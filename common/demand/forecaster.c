#include "common/demand/forecaster.h"

#include "common/base/memory.h"

#include <math.h>

typedef enum {
    LEVEL_OF_LAST_SLOT,
    LEVEL_OF_TWO_SLOTS,
    LEVEL_OF_HOURS,
    LEVEL_OF_DAY,
    LAST_SURPRISE,
    SURPRISE_YESTERDAY,
    CHANGE_YESTERDAY,
    CHANGE_LAST_WEEK,
    DAILY_PROFILE,
    NEIGHBOURING_SLOTS,
    LAST_COUNT,
    MEAN_OF_DAY,
    CORRECTION_COUNT,
} correction;

_Static_assert((int)CORRECTION_COUNT == FORECAST_CORRECTIONS, "the header gives their number");

/* Added to both sides of a ratio of counts, so that a few orders by chance move it little. */
static const double CHANCE_COUNT = 3;
static const double MAX_RATIO = 4;
static const double MEMORY_DAYS = 56;
static const double RIDGE = 10;
/* Errors beyond this many spreads count in proportion, not by their square. */
static const double HUBER_SPREADS = 1.5;

typedef struct {
    double usual;
    double corrections[CORRECTION_COUNT];
} evidence;

typedef struct {
    double count, usual, slots;
} window_sums;

static double ratio_of(double count, double usual)
{
    double ratio = (count + CHANCE_COUNT) / (usual + CHANCE_COUNT);
    return ratio > MAX_RATIO ? MAX_RATIO : ratio;
}

/* Goes on adding slots, from `*depth` before the last known one back to `slots` before it. */
static window_sums widen(window_sums sums, const demand_series *series, int64_t last_known,
                         int *depth, int slots)
{
    for (; *depth < slots; ++*depth) {
        double count = demand_series_count(series, last_known - *depth);
        double usual = demand_series_was_usual(series, last_known - *depth);
        if (!isnan(count))
            sums = (window_sums){sums.count + count, sums.usual + (isnan(usual) ? count : usual),
                                 sums.slots + 1};
    }
    return sums;
}

static double level_at(const demand_series *series, int64_t slot)
{
    return ratio_of(demand_series_count(series, slot), demand_series_was_usual(series, slot));
}

static double usual_beside(const demand_series *series, series_question asked, int step)
{
    asked.slot += step;
    return demand_series_usual(series, asked);
}

/* What the count would be if it went on from the last known one as it did `days` ago. */
static double as_it_went(const demand_series *series, series_question asked, int days)
{
    int64_t then = demand_series_days_before(series, asked, days);
    return demand_series_count(series, then) *
           ratio_of(demand_series_count(series, asked.last_known),
                    demand_series_count(series, then - (asked.slot - asked.last_known)));
}

static evidence gather(const demand_series *series, series_question asked)
{
    int day = demand_series_slots_per_day(series), depth = 0;
    const int windows[] = {1, 2, MAX(day / 6, 4), MAX(day, 7)};
    double usual = demand_series_usual(series, asked), guesses[CORRECTION_COUNT];
    window_sums sums = {0};
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        sums = widen(sums, series, asked.last_known, &depth, windows[i]);
        if (isnan(usual))
            usual = sums.count / sums.slots;
        guesses[LEVEL_OF_LAST_SLOT + i] = usual * ratio_of(sums.count, sums.usual);
    }
    double last = demand_series_count(series, asked.last_known);
    int64_t yesterday = demand_series_days_before(series, asked, 1);
    guesses[LAST_SURPRISE] = usual + last - demand_series_was_usual(series, asked.last_known);
    guesses[SURPRISE_YESTERDAY] = usual * level_at(series, yesterday);
    guesses[CHANGE_YESTERDAY] =
        usual * level_at(series, yesterday - (asked.slot - asked.last_known));
    guesses[CHANGE_LAST_WEEK] = as_it_went(series, asked, 7);
    guesses[DAILY_PROFILE] = demand_series_usual_daily(series, asked);
    guesses[NEIGHBOURING_SLOTS] =
        (usual_beside(series, asked, -1) + usual_beside(series, asked, 1)) / 2;
    guesses[LAST_COUNT] = last;
    guesses[MEAN_OF_DAY] = sums.count / sums.slots;

    evidence found = {usual};
    for (int i = 0; i < CORRECTION_COUNT; i++)
        found.corrections[i] = isnan(guesses[i]) ? 0 : guesses[i] - usual;
    return found;
}

static double expectation(const forecaster *self, const evidence *found)
{
    double sum = found->usual;
    for (int i = 0; i < CORRECTION_COUNT; i++)
        sum += self->trust[i] * found->corrections[i];
    return sum < 0 ? 0 : sum;
}

/* The ridge's normal equations, by Cholesky's method. */
static void solve_trust(forecaster *self)
{
    double lower[CORRECTION_COUNT][CORRECTION_COUNT], *trust = self->trust;
    for (int i = 0; i < CORRECTION_COUNT; i++) {
        trust[i] = self->gains[i];
        for (int j = 0; j <= i; j++) {
            double rest = self->products[i][j];
            for (int k = 0; k < j; k++)
                rest -= lower[i][k] * lower[j][k];
            lower[i][j] = i == j ? sqrt(MAX(rest, 0) + RIDGE) : rest / lower[j][j];
            trust[i] = i == j ? trust[i] / lower[i][i] : trust[i] - lower[i][j] * trust[j];
        }
    }
    for (int i = CORRECTION_COUNT - 1; i >= 0; i--) {
        for (int j = i + 1; j < CORRECTION_COUNT; j++)
            trust[i] -= lower[j][i] * trust[j];
        trust[i] /= lower[i][i];
    }
}

forecaster forecaster_start(int lead)
{
    return (forecaster){.lead = lead, .spread = 1};
}

void forecaster_learn(forecaster *self, const demand_series *series)
{
    series_question asked = demand_series_newest(series, self->lead);
    double count = demand_series_count(series, asked.slot);
    if (isnan(count))
        return;
    evidence found = gather(series, asked);
    if (isnan(found.usual))
        return;
    double expected = expectation(self, &found);
    double variance = MAX(expected, found.usual) + 1; /* of chance, as for a Poisson count */
    double miss = fabs(count - expected) / sqrt(variance);
    double day = demand_series_slots_per_day(series), memory = MEMORY_DAYS * MAX(day, 4);
    self->spread = MAX(self->spread + (miss - self->spread) / MAX(day, 7), 1);
    double weight = HUBER_SPREADS * self->spread / MAX(miss, HUBER_SPREADS * self->spread) /
                    (variance * self->spread * self->spread);
    double kept = 1 - 1 / memory;
    for (int i = 0; i < CORRECTION_COUNT; i++) {
        double weighted = weight * found.corrections[i];
        self->gains[i] = kept * self->gains[i] + weighted * (count - found.usual);
        for (int j = 0; j <= i; j++)
            self->products[i][j] = kept * self->products[i][j] + weighted * found.corrections[j];
    }
    solve_trust(self);
}

double forecaster_predict(const forecaster *self, const demand_series *series, int clock_shift)
{
    int64_t newest = demand_series_newest(series, 0).slot;
    evidence found = gather(series, (series_question){newest + self->lead, newest, clock_shift});
    return expectation(self, &found);
}
