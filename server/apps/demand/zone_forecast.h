/* One zone's orders per half hour: predicted for the running one and the two after it.
 *
 * Half hours are numbered from 1970. It learns from each as it ends. Where a count that it has
 * learned from changes, it learns anew from the window, which takes about 10 ms.
 */
#pragma once

#include "common/base/clock.h"

#include <stdbool.h>

#define DEMAND_SLOT_US (30 * MINUTE_US)

enum { DEMAND_SLOTS_PER_DAY = 48, DEMAND_WINDOW = 56 * DEMAND_SLOTS_PER_DAY, DEMAND_LEADS = 3 };

/* The half hours before the running one, oldest first. */
typedef struct {
    int64_t running_slot;
    bool is_known[DEMAND_WINDOW];                   /* orders were being recorded */
    int clock_shifts[DEMAND_WINDOW + DEMAND_LEADS]; /* see common/demand/series.h */
} demand_window;

/* Takes all as unknown that lie before the fleet's first order, or in days on end without one. */
void demand_window_mark_known(demand_window *self, const float fleet_counts[DEMAND_WINDOW]);

typedef struct zone_forecast zone_forecast;

zone_forecast *zone_forecast_new(void);
void zone_forecast_free(zone_forecast *self);

void zone_forecast_update(zone_forecast *self, const demand_window *window,
                          const float counts[DEMAND_WINDOW]);

/* Each gives NAN for what it does not know. */
double zone_forecast_actual(const zone_forecast *self, int64_t slot);
/* For a past slot, with a horizon of one hour. */
double zone_forecast_predicted(const zone_forecast *self, int64_t slot);
/* In the 30 minutes from a time in the running slot. */
double zone_forecast_expected(const zone_forecast *self, int64_t now_us);
