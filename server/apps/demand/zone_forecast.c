#include "server/apps/demand/zone_forecast.h"

#include "common/base/memory.h"
#include "common/demand/forecaster.h"

#include <math.h>

enum {
    HOUR_LEAD = 2,
    KEPT_PREDICTIONS = DEMAND_WINDOW + HOUR_LEAD,
    UNRECORDED_SLOTS = 4 * DEMAND_SLOTS_PER_DAY, /* longer than a weekend off */
};

struct zone_forecast {
    demand_series *series;
    int64_t first_slot, next_slot; /* of the series */
    forecaster models[DEMAND_LEADS];
    double ahead[DEMAND_LEADS];
    float predicted[KEPT_PREDICTIONS]; /* a ring, by slot */
};

void demand_window_mark_known(demand_window *self, const float fleet_counts[DEMAND_WINDOW])
{
    for (int start = 0, end = 0; start < DEMAND_WINDOW; start = end + 1) {
        for (end = start; end < DEMAND_WINDOW && fleet_counts[end] == 0;)
            end++;
        for (int i = start; i < MIN(end + 1, DEMAND_WINDOW); i++)
            self->is_known[i] = i == end || (start > 0 && end - start < UNRECORDED_SLOTS);
    }
}

static void restart(zone_forecast *self, int64_t slot)
{
    demand_series_free(self->series);
    self->series = demand_series_new(DEMAND_SLOTS_PER_DAY);
    self->first_slot = self->next_slot = slot;
    for (int i = 0; i < DEMAND_LEADS; i++) {
        self->models[i] = forecaster_start(i + 1);
        self->ahead[i] = NAN;
    }
    for (int i = 0; i < KEPT_PREDICTIONS; i++)
        self->predicted[i] = NAN;
}

zone_forecast *zone_forecast_new(void)
{
    zone_forecast *self = memory_new(1, sizeof *self);
    restart(self, 0);
    return self;
}

void zone_forecast_free(zone_forecast *self)
{
    demand_series_free(self->series);
    free(self);
}

static bool has_learned_otherwise(const zone_forecast *self, int64_t window_slot, int first,
                                  const demand_window *window, const float *counts)
{
    if (self->next_slot <= window_slot + first || self->next_slot > window->running_slot)
        return true;
    for (int i = first; window_slot + i < self->next_slot; i++) {
        double learned = zone_forecast_actual(self, window_slot + i);
        if (window->is_known[i] ? learned != counts[i] : !isnan(learned))
            return true;
    }
    return false;
}

void zone_forecast_update(zone_forecast *self, const demand_window *window,
                          const float counts[DEMAND_WINDOW])
{
    int64_t window_slot = window->running_slot - DEMAND_WINDOW;
    int first = 0;
    while (first < DEMAND_WINDOW && !window->is_known[first])
        first++;
    if (has_learned_otherwise(self, window_slot, first, window, counts))
        restart(self, window_slot + first);
    const int *shifts = window->clock_shifts;
    for (int64_t i = self->next_slot - window_slot; i < DEMAND_WINDOW; i++, self->next_slot++) {
        demand_series_append(self->series, window->is_known[i] ? counts[i] : NAN, shifts[i]);
        for (int lead = 1; lead <= DEMAND_LEADS; lead++) {
            forecaster *model = &self->models[lead - 1];
            forecaster_learn(model, self->series);
            if (lead == HOUR_LEAD || i == DEMAND_WINDOW - 1)
                self->ahead[lead - 1] = forecaster_predict(model, self->series, shifts[i + lead]);
        }
        self->predicted[(self->next_slot + HOUR_LEAD) % KEPT_PREDICTIONS] =
            (float)self->ahead[HOUR_LEAD - 1];
    }
}

double zone_forecast_actual(const zone_forecast *self, int64_t slot)
{
    return demand_series_count(self->series, slot - self->first_slot);
}

double zone_forecast_predicted(const zone_forecast *self, int64_t slot)
{
    int64_t ahead = slot - self->next_slot;
    if (ahead < -DEMAND_WINDOW || ahead >= DEMAND_LEADS)
        return NAN;
    return ahead >= 0 ? self->ahead[ahead] : self->predicted[slot % KEPT_PREDICTIONS];
}

double zone_forecast_expected(const zone_forecast *self, int64_t now_us)
{
    double gone = (double)(now_us % DEMAND_SLOT_US) / DEMAND_SLOT_US;
    return (1 - gone) * self->ahead[0] + gone * self->ahead[1];
}
