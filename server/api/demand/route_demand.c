/* Forecasts, advice and prices. */
#include "server/api/fences/place.h"
#include "server/api/routes.h"
#include "server/demand/board.h"
#include "server/text/json_values.h"

#include <math.h>
#include <string.h>

static json_t *json_rounded(double value, int decimals)
{
    double scale = pow(10, decimals);
    return isnan(value) ? json_null() : json_real(round(value * scale) / scale);
}

static const demand_picture *lock_picture(request *call)
{
    const services *parts = request_services(call);
    bool waits = false;
    error err;
    if (!request_query_switch(call, "wait", &waits))
        return NULL;
    const demand_picture *picture = demand_board_lock(parts->demand, parts->stream, waits, &err);
    if (!picture)
        reply_error(call, HTTP_UNAVAILABLE, "%s", err.text);
    return picture;
}

/* Takes `body`, whose numbers then show just their rounded digits. */
static void unlock_and_reply(request *call, json_t *body)
{
    demand_board_unlock(request_services(call)->demand);
    char *text = json_dumps(body, JSON_COMPACT | JSON_REAL_PRECISION(12));
    reply_bytes(call, HTTP_OK, "application/json", bytes_of_text(text));
    free(text);
    json_decref(body);
}

static json_t *zone_name_json(const demand_picture *picture, int zone)
{
    return zone == NO_ZONE ? json_null()
                           : json_text(zone_map_fence(picture->zones, (size_t)zone)->name);
}

static json_t *reasons_json(const demand_picture *picture, size_t zone)
{
    buffer lines = {0};
    price_explain(&picture->prices[zone], &picture->market.zones[zone], &picture->settings->pricing,
                  &lines);
    json_t *reasons = json_array();
    for (const char *line = buffer_text(&lines); *line; line += strcspn(line, "\n") + 1)
        json_array_append_new(reasons, json_stringn(line, strcspn(line, "\n")));
    buffer_free(&lines);
    return reasons;
}

static json_t *zone_json(const demand_picture *picture, size_t zone)
{
    geo_place centre = zone_map_centre(picture->zones, zone);
    const market_zone *state = &picture->market.zones[zone];
    double last = zone_forecast_actual(picture->forecasts[zone], picture->tally.running_slot - 1);
    return json_pack("{so so so so so si so so so}", "zone", zone_name_json(picture, (int)zone),
                     "lat", json_rounded(centre.latitude, 6), "lon",
                     json_rounded(centre.longitude, 6), "last", json_rounded(last, 0), "expected",
                     json_rounded(state->expected, 2), "free", state->free_count, "multiplier",
                     json_rounded(picture->prices[zone].multiplier, 2), "target",
                     json_rounded(picture->prices[zone].target, 2), "reasons",
                     reasons_json(picture, zone));
}

void route_demand(request *call)
{
    const demand_picture *picture = lock_picture(call);
    if (!picture)
        return;
    json_t *zones = json_array();
    for (size_t zone = 0; zone < picture->market.zone_count; zone++)
        json_array_append_new(zones, zone_json(picture, zone));
    uint64_t outside = 0;
    for (size_t i = 0; i < DEMAND_WINDOW; i++)
        outside += (uint64_t)picture->tally.outside[i];
    unlock_and_reply(call, json_pack("{so so so}", "time", json_time(picture->time_us),
                                     "orders_outside", json_count(outside), "zones", zones));
}

void route_price(request *call)
{
    geo_place place;
    const demand_picture *picture = request_place(call, &place) ? lock_picture(call) : NULL;
    if (!picture)
        return;
    int zone = zone_map_at(picture->zones, place);
    unlock_and_reply(call, zone != NO_ZONE
                               ? zone_json(picture, (size_t)zone)
                               : json_pack("{sn sf sf s[s]}", "zone", "multiplier", 1.0, "target",
                                           1.0, "reasons", "the point is in no zone"));
}

static json_t *slot_json(const demand_picture *picture, int64_t slot, size_t first_zone,
                         size_t end_zone)
{
    double actual = end_zone > first_zone ? 0 : NAN, predicted = actual;
    for (size_t zone = first_zone; zone < end_zone; zone++) {
        actual += zone_forecast_actual(picture->forecasts[zone], slot);
        predicted += zone_forecast_predicted(picture->forecasts[zone], slot);
    }
    return json_pack("{so so so}", "time", json_time(slot * DEMAND_SLOT_US), "actual",
                     json_rounded(actual, 0), "predicted", json_rounded(predicted, 2));
}

void route_demand_series(request *call)
{
    int64_t hours = 24;
    if (!request_query_integer(call, "hours", 0, DEMAND_WINDOW / 2, &hours))
        return;
    const demand_picture *picture = lock_picture(call);
    if (!picture)
        return;
    const char *name = request_query(call, "zone");
    int zone = name ? zone_map_named(picture->zones, name) : 0;
    if (zone == NO_ZONE) {
        demand_board_unlock(request_services(call)->demand);
        reply_error(call, HTTP_NOT_FOUND, "no zone is called \"%s\"", name);
        return;
    }
    size_t end_zone = name ? (size_t)zone + 1 : picture->market.zone_count;
    int64_t running_slot = picture->tally.running_slot;
    json_t *series = json_array();
    for (int64_t slot = running_slot - 2 * hours; slot < running_slot + DEMAND_LEADS; slot++)
        json_array_append_new(series, slot_json(picture, slot, (size_t)zone, end_zone));
    unlock_and_reply(call, json_pack("{so}", "series", series));
}

static json_t *move_json(const demand_picture *picture, const advised_move *move,
                         const char *vehicle)
{
    geo_place to = zone_map_centre(picture->zones, (size_t)move->to);
    return json_pack("{so so so so so so so so}", "vehicle", json_text(vehicle), "from",
                     zone_name_json(picture, move->from), "to", zone_name_json(picture, move->to),
                     "lat", json_rounded(to.latitude, 6), "lon", json_rounded(to.longitude, 6),
                     "distance_km", json_rounded(move->distance_m / 1000, 1), "chance_here",
                     json_rounded(move->chance_here, 2), "chance_there",
                     json_rounded(move->chance_there, 2));
}

void route_advice(request *call)
{
    const demand_picture *picture = lock_picture(call);
    if (!picture)
        return;
    move_list moves = {0};
    advice_plan(&picture->market, &picture->settings->advice, &moves);
    json_t *list = json_array();
    vehicle_info vehicle;
    for (size_t i = 0; i < moves.count; i++)
        if (registry_get_vehicle(request_services(call)->registry, moves.items[i].vehicle, &vehicle,
                                 &(error){0}) == REGISTRY_OK)
            json_array_append_new(list, move_json(picture, &moves.items[i], vehicle.name));
    free(moves.items);
    unlock_and_reply(call, json_pack("{so}", "moves", list));
}
