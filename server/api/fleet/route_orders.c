/* Orders key rotations and raw captures. */
#include "common/agent_config/id_filter.h"
#include "server/api/fleet/target.h"
#include "server/api/fleet/vehicle_json.h"
#include "server/api/routes.h"
#include "server/news.h"
#include "server/store/registry/keys.h"
#include "server/store/registry/orders.h"
#include "server/text/json_values.h"

enum { CAPTURE_MAX_S = 7 * 24 * 3600 };

void route_rotate_keys(request *call)
{
    const services *parts = request_services(call);
    target_fields fields = {0};
    config_target target;
    id_list vehicles = {0};
    error err;
    if (request_unpack(call, "{s?s s?s s?b !}", "vehicle", &fields.vehicle, "group", &fields.group,
                       "all", &fields.all) &&
        request_target(call, &fields, &target) &&
        request_target_vehicles(call, &target, &vehicles) &&
        reply_unless_ok(call,
                        registry_rotate_keys(parts->registry, vehicles.items, vehicles.count, &err),
                        &err)) {
        news_announce_orders(parts, target.vehicle ? target.vehicle : EVERY_VEHICLE);
        reply_json(call, HTTP_OK, json_pack("{so}", "rotating", json_count(vehicles.count)));
    }
    free(vehicles.items);
}

static bool check_capture(request *call, const vehicle_info *vehicle, json_int_t duration_s,
                          const char *ids)
{
    id_filter filter;
    error err;
    if (duration_s < 0 || duration_s > CAPTURE_MAX_S)
        return reply_error(call, HTTP_BAD_REQUEST, "duration_s: expected 0 to %d, which is 7 days",
                           CAPTURE_MAX_S);
    if (!id_filter_parse(ids, &filter, &err))
        return reply_error(call, HTTP_BAD_REQUEST, "ids: %s", err.text);
    return vehicle->key_generation ||
           reply_error(call, HTTP_CONFLICT, "%s is revoked", vehicle->name);
}

void route_order_capture(request *call)
{
    const services *parts = request_services(call);
    vehicle_info vehicle;
    json_int_t duration_s = 0;
    const char *ids = "";
    if (!request_vehicle(call, request_path(call, "name"), &vehicle) ||
        !request_unpack(call, "{sI s?s !}", "duration_s", &duration_s, "ids", &ids) ||
        !check_capture(call, &vehicle, duration_s, ids))
        return;
    error err;
    registry_result result = registry_order_capture(
        parts->registry, vehicle.id, (uint32_t)duration_s, ids, clock_utc_us(), &err);
    if (!reply_unless_ok(call, result, &err))
        return;
    news_announce_orders(parts, vehicle.id);
    reply_json(call, HTTP_OK, vehicle_status_json(parts, &vehicle));
}
