/* Orders that no vehicle reports. */
#include "common/signal/text.h"
#include "server/api/data/query.h"
#include "server/api/routes.h"
#include "server/demand/board.h"
#include "server/text/json_values.h"

#include <math.h>
#include <string.h>

enum { MAX_ORDERS = 10000, MAX_COUNT = 1000000, MAX_ID_LENGTH = 100 };

static bool read_time(const json_t *time, int64_t now_us, int64_t *time_us, error *err)
{
    if (json_is_number(time) && fabs(json_number_value(time)) < 1e11)
        *time_us = llround(json_number_value(time) * SECOND_US);
    else if (!json_is_string(time) || !parse_time(json_string_value(time), time_us, err))
        return error_set(err,
                         "time: expected Unix seconds, or a time such as 2024-02-29T13:05:00Z");
    return *time_us <= now_us + DAY_US || error_set(err, "time: lies more than a day ahead");
}

static bool read_order(json_t *object, int64_t now_us, added_order *order, error *err)
{
    *order = (added_order){.zone = "", .place = {NAN, NAN}, .id = ""};
    json_t *time = NULL;
    json_int_t count = 1;
    json_error_t problem;
    if (json_unpack_ex(object, &problem, JSON_STRICT, "{so s?F s?F s?s s?s s?I}", "time", &time,
                       "lat", &order->place.latitude, "lon", &order->place.longitude, "zone",
                       &order->zone, "id", &order->id, "count", &count) != 0)
        return error_set(err, "%s", problem.text);
    order->count = count;
    if (count < 0 || count > MAX_COUNT)
        return error_set(err, "count: expected 0 to %d", MAX_COUNT);
    if (MAX(strlen(order->id), strlen(order->zone)) > MAX_ID_LENGTH)
        return error_set(err, "an id or zone has at most %d bytes", MAX_ID_LENGTH);
    if (fabs(order->place.latitude) <= 90 && fabs(order->place.longitude) <= 180) {
        order->zone = "";
    } else if (!*order->zone) {
        return error_set(err, "expected lat and lon in degrees, or a zone");
    } else {
        order->place = (geo_place){0};
    }
    return read_time(time, now_us, &order->time_us, err);
}

void route_add_orders(request *call)
{
    json_t *list = NULL;
    if (!request_unpack(call, "{so!}", "orders", &list))
        return;
    size_t count = json_array_size(list);
    if (!json_is_array(list) || count > MAX_ORDERS) {
        reply_error(call, HTTP_BAD_REQUEST, "orders: expected a list of at most %d", MAX_ORDERS);
        return;
    }
    const services *parts = request_services(call);
    added_order *orders = memory_new(count + 1, sizeof *orders);
    int64_t now_us = clock_utc_us();
    uint64_t stored = 0, too_old = 0;
    error err;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = read_order(json_array_get(list, i), now_us, &orders[i], &err) ||
             reply_error(call, HTTP_BAD_REQUEST, "order %zu: %s", i + 1, err.text);
        *(orders[i].time_us < now_us - DEMAND_KEEP_US ? &too_old : &stored) +=
            (uint64_t)orders[i].count;
    }
    if (ok && (demand_board_add(parts->demand, orders, count, &err) ||
               reply_error(call, HTTP_UNAVAILABLE, "%s", err.text)))
        reply_json(
            call, HTTP_OK,
            json_pack("{so so}", "stored", json_count(stored), "too_old", json_count(too_old)));
    free(orders);
}

void route_remove_orders(request *call)
{
    int64_t from_us = 0, to_us = 0, removed = 0;
    error err;
    if (query_span(call, &from_us, &to_us) &&
        (demand_board_remove(request_services(call)->demand, from_us, to_us, &removed, &err) ||
         reply_error(call, HTTP_UNAVAILABLE, "%s", err.text)))
        reply_json(call, HTTP_OK, json_pack("{so}", "removed", json_count((uint64_t)removed)));
}
