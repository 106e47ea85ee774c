/* The present state of demand: each zone's forecast, free vehicles and price. Safe from any thread.
 *
 * It works only when it is asked: orders are counted again at most once a minute, and free vehicles
 * and prices every ten seconds. Forecasts are a cache of the stored orders.
 */
#pragma once

#include "server/apps/demand/orders.h"
#include "server/demand/settings.h"
#include "server/demand/tally.h"
#include "server/stream/stream.h"
#include "server/tracking/fleet_table.h"

#define DEMAND_KEEP_US (57 * DAY_US) /* older added orders are of no use, and are deleted */

typedef struct demand_board demand_board;

/* Borrows all three. */
demand_board *demand_board_open(const char *location, const demand_settings *settings,
                                fence_shelf *fences, fleet_table *fleet, error *err);
/* Takes NULL. */
void demand_board_close(demand_board *self);

/* Where other nodes have boards too: it tells `others` of the orders that it is given. */
void demand_board_share(demand_board *self, order_news *others);

/* For ORDERS_APP to share. */
order_news *demand_board_news(demand_board *self);

bool demand_board_add(demand_board *self, const added_order *orders, size_t count, error *err);
bool demand_board_remove(demand_board *self, int64_t from_us, int64_t to_us, int64_t *removed,
                         error *err);

/* Lists are by zone. */
typedef struct {
    const demand_settings *settings;
    int64_t time_us;
    zone_map *zones;
    order_tally tally;
    zone_forecast **forecasts;
    zone_price *prices;
    market market;
} demand_picture;

/* With `waits`, it reflects all that the server has received. Unlock it unless it is NULL. */
const demand_picture *demand_board_lock(demand_board *self, stream *source, bool waits, error *err);
void demand_board_unlock(demand_board *self);
