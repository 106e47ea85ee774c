#include "server/demand/board.h"

#include "common/base/log.h"
#include "server/report/time_zone.h"
#include "server/stream/access.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

#define RECOUNT_US MINUTE_US
#define REPRICE_US (10 * SECOND_US)
/* A half hour counts as over this long after its end, when checkpoints have stored its orders. */
#define SETTLING_US (2 * MINUTE_US)

struct demand_board {
    fence_shelf *fences;
    fleet_table *fleet;
    time_zone *clock;
    order_news news, *others;

    pthread_mutex_t lock;
    demand_store *store;
    demand_picture picture;
    market_zone *market_zones;
    ARRAY(market_vehicle) free_vehicles;
    kept_price *kept_prices;
    int64_t counted_us, counted_all_us;
    /* News comes before its orders are stored, so it is acted on for a checkpoint's time or two. */
    int64_t news_us[2], news_turned_us;
};

static void recall_prices(demand_board *self, size_t count)
{
    error err;
    if (!demand_store_get_prices(self->store, self->kept_prices, count, &err))
        log_warning("prices cannot be read: %s", err.text);
    for (size_t i = 0; i < count; i++)
        self->picture.prices[i] =
            (zone_price){self->kept_prices[i].multiplier, self->kept_prices[i].time_us};
}

static void start_picture(demand_board *self, const fence_set *fences)
{
    demand_picture *picture = &self->picture;
    picture->zones = zone_map_new(fences);
    size_t count = zone_map_count(picture->zones);
    order_tally_start(&picture->tally, picture->zones);
    picture->forecasts = memory_new(count + 1, sizeof *picture->forecasts);
    picture->prices = memory_new(count + 1, sizeof *picture->prices);
    self->market_zones = memory_new(count + 1, sizeof *self->market_zones);
    self->kept_prices = memory_new(count + 1, sizeof *self->kept_prices);
    for (size_t i = 0; i < count; i++)
        self->kept_prices[i].zone_key = zone_map_fence(picture->zones, i)->key;
    recall_prices(self, count);
    for (size_t i = 0; i < count; i++) {
        geo_place centre = zone_map_centre(picture->zones, i);
        self->market_zones[i].centre = globe_point_at(centre.latitude, centre.longitude);
        picture->forecasts[i] = zone_forecast_new();
    }
    picture->market = (market){self->market_zones, count};
    self->counted_us = self->counted_all_us = 0;
}

static void end_picture(demand_board *self)
{
    demand_picture *picture = &self->picture;
    if (!picture->zones)
        return;
    for (size_t i = 0; i < zone_map_count(picture->zones); i++)
        zone_forecast_free(picture->forecasts[i]);
    order_tally_end(&picture->tally);
    zone_map_free(picture->zones);
    free(picture->forecasts);
    free(picture->prices);
    free(self->market_zones);
    free(self->kept_prices);
}

demand_board *demand_board_open(const char *location, const demand_settings *settings,
                                fence_shelf *fences, fleet_table *fleet, error *err)
{
    demand_board *self = memory_new(1, sizeof *self);
    *self = (demand_board){fences,
                           fleet,
                           time_zone_open(settings->time_zone, err),
                           INT64_MAX,
                           .picture.settings = settings,
                           .news_us = {INT64_MAX, INT64_MAX}};
    pthread_mutex_init(&self->lock, NULL);
    if (self->clock && (self->store = demand_store_open(location, err)))
        return self;
    demand_board_close(self);
    return NULL;
}

void demand_board_close(demand_board *self)
{
    if (!self)
        return;
    end_picture(self);
    if (self->store)
        demand_store_close(self->store);
    time_zone_close(self->clock);
    pthread_mutex_destroy(&self->lock);
    free(self->free_vehicles.items);
    free(self);
}

order_news *demand_board_news(demand_board *self)
{
    return &self->news;
}

void demand_board_share(demand_board *self, order_news *others)
{
    self->others = others;
}

static void tell(demand_board *self, int64_t time_us)
{
    order_news_tell(&self->news, time_us);
    if (self->others)
        order_news_tell(self->others, time_us);
}

bool demand_board_add(demand_board *self, const added_order *orders, size_t count, error *err)
{
    pthread_mutex_lock(&self->lock);
    bool ok = demand_store_add(self->store, orders, count, clock_utc_us() - DEMAND_KEEP_US, err);
    for (size_t i = 0; i < count; i++)
        tell(self, orders[i].time_us);
    pthread_mutex_unlock(&self->lock);
    return ok;
}

bool demand_board_remove(demand_board *self, int64_t from_us, int64_t to_us, int64_t *removed,
                         error *err)
{
    pthread_mutex_lock(&self->lock);
    bool ok = demand_store_remove(self->store, from_us, to_us, removed, err);
    tell(self, from_us);
    pthread_mutex_unlock(&self->lock);
    return ok;
}

static int64_t oldest_news_us(demand_board *self, int64_t checkpoint_us, int64_t now_us)
{
    int64_t heard_us = atomic_exchange(&self->news, INT64_MAX);
    self->news_us[0] = MIN(self->news_us[0], heard_us);
    int64_t oldest_us = MIN(self->news_us[0], self->news_us[1]);
    if (now_us - self->news_turned_us > 2 * checkpoint_us) {
        self->news_us[1] = self->news_us[0];
        self->news_us[0] = INT64_MAX;
        self->news_turned_us = now_us;
    }
    return oldest_us;
}

static void learn(demand_board *self)
{
    demand_picture *picture = &self->picture;
    demand_window window = {picture->tally.running_slot};
    demand_window_mark_known(&window, picture->tally.fleet);
    for (int i = 0; i < DEMAND_WINDOW + DEMAND_LEADS; i++) {
        int64_t time_us = (window.running_slot - DEMAND_WINDOW + i) * DEMAND_SLOT_US;
        window.clock_shifts[i] = (int)(time_zone_offset_us(self->clock, time_us) / DEMAND_SLOT_US);
    }
    for (size_t i = 0; i < picture->market.zone_count; i++)
        zone_forecast_update(picture->forecasts[i], &window, picture->tally.by_zone[i]);
}

/* All of the window once a day, for the orders that were retracted or have expired. */
static bool recount(demand_board *self, stream *source, history *reported, int64_t now_us,
                    error *err)
{
    const stream_settings *limits = stream_get_settings(source);
    int64_t from_us = oldest_news_us(self, limits->checkpoint_us, now_us);
    if (now_us - self->counted_all_us > DAY_US) {
        from_us = 0;
        self->counted_all_us = now_us;
        demand_store_remove(self->store, INT64_MIN, now_us - DEMAND_KEEP_US, &(int64_t){0},
                            &(error){0});
    }
    if (!order_tally_update(&self->picture.tally, reported, self->store, from_us,
                            now_us - SETTLING_US, err)) {
        self->counted_us = self->counted_all_us = 0;
        return false;
    }
    self->counted_us = now_us;
    learn(self);
    return true;
}

static void find_free_vehicles(demand_board *self, int64_t now_us)
{
    whereabouts_list fleet = {0};
    fleet_table_update(self->fleet);
    fleet_table_list(self->fleet, now_us, &fleet);
    self->free_vehicles.count = 0;
    for (size_t i = 0; i < fleet.count; i++) {
        const whereabouts *at = &fleet.items[i];
        if (!at->is_free)
            continue;
        int zone = zone_map_at(self->picture.zones, (geo_place){at->latitude, at->longitude});
        array_push(
            &self->free_vehicles,
            (market_vehicle){at->vehicle, zone, globe_point_at(at->latitude, at->longitude)});
        if (zone != NO_ZONE)
            self->market_zones[zone].free_count++;
    }
    free(fleet.items);
    self->picture.market.vehicles = self->free_vehicles.items;
    self->picture.market.vehicle_count = self->free_vehicles.count;
}

/* Prices are kept, so that a restart makes no jump in them, nor does asking another node. */
static void reprice(demand_board *self, int64_t now_us)
{
    demand_picture *picture = &self->picture;
    size_t count = picture->market.zone_count;
    for (size_t i = 0; i < count; i++) {
        self->market_zones[i].expected =
            zone_forecast_expected(picture->forecasts[i], now_us - SETTLING_US);
        self->market_zones[i].free_count = 0;
    }
    find_free_vehicles(self, now_us);
    if (self->others)
        recall_prices(self, count);
    for (size_t i = 0; i < count; i++) {
        price_update(&picture->prices[i], &picture->market, i, &picture->settings->pricing, now_us);
        self->kept_prices[i].multiplier = picture->prices[i].multiplier;
        self->kept_prices[i].time_us = now_us;
    }
    picture->time_us = now_us;
    error err;
    if (count > 0 && !demand_store_put_prices(self->store, self->kept_prices, count, &err))
        log_warning("prices are not kept: %s", err.text);
}

/* `caught_up` is NULL unless the caller has waited. */
static bool refresh(demand_board *self, stream *source, history *caught_up, error *err)
{
    fence_set *fences = fence_shelf_take(self->fences);
    if (!self->picture.zones || !zone_map_is_of(self->picture.zones, fences)) {
        end_picture(self);
        start_picture(self, fences);
    }
    fence_set_return(fences);
    int64_t now_us = clock_utc_us();
    bool recounts = caught_up || llabs(now_us - self->counted_us) >= RECOUNT_US ||
                    (now_us - SETTLING_US) / DEMAND_SLOT_US != self->picture.tally.running_slot;
    if (caught_up && self->others) /* their news may still be on its way */
        order_news_tell(&self->news, 0);
    if (recounts) {
        history *reported = caught_up ? caught_up : stream_connect(source, err);
        bool ok = reported && recount(self, source, reported, now_us, err);
        if (reported && !caught_up)
            history_close(reported);
        if (!ok)
            return false;
    }
    if (recounts || now_us - self->picture.time_us >= REPRICE_US)
        reprice(self, now_us);
    return true;
}

const demand_picture *demand_board_lock(demand_board *self, stream *source, bool waits, error *err)
{
    history *caught_up = waits ? stream_fleet_history(source, err) : NULL;
    if (waits && !caught_up)
        return NULL;
    pthread_mutex_lock(&self->lock);
    bool ok = refresh(self, source, caught_up, err);
    if (caught_up)
        history_close(caught_up);
    if (!ok)
        demand_board_unlock(self);
    return ok ? &self->picture : NULL;
}

void demand_board_unlock(demand_board *self)
{
    pthread_mutex_unlock(&self->lock);
}
