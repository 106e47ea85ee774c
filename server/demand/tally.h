/* Orders counted by zone and half hour, over the window that forecasts learn from. */
#pragma once

#include "server/apps/demand/zone_forecast.h"
#include "server/demand/zones.h"
#include "server/store/demand.h"
#include "server/store/history.h"

typedef float slot_counts[DEMAND_WINDOW];

typedef struct {
    const zone_map *zones; /* borrowed */
    int64_t running_slot;
    slot_counts *by_zone, fleet, outside;
} order_tally;

void order_tally_start(order_tally *self, const zone_map *zones);
void order_tally_end(order_tally *self);

/* Moves the window on, and counts again from `from_us`, or from where it had ended if that is
 * earlier. After a failure, count all of it again. */
bool order_tally_update(order_tally *self, history *reported, demand_store *added, int64_t from_us,
                        int64_t now_us, error *err);
