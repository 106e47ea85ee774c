/* Lists, shows and edits vehicles. */
#include "server/api/fleet/details_json.h"
#include "server/api/fleet/vehicle_json.h"
#include "server/api/people/changes.h"
#include "server/api/routes.h"
#include "server/news.h"
#include "server/text/json_values.h"

#include <string.h>

enum { DEFAULT_PAGE = 1000, MAX_PAGE = 10000 };

void route_list_vehicles(request *call)
{
    int64_t limit = DEFAULT_PAGE;
    bool with_status = false;
    if (!request_query_integer(call, "limit", 1, MAX_PAGE, &limit) ||
        !request_query_switch(call, "status", &with_status))
        return;
    const services *parts = request_services(call);
    const char *after = request_query(call, "after"), *group = request_query(call, "group");
    json_t *page = json_array();
    vehicle_info vehicle;
    error err;
    registry_result result = request_next_vehicle(call, after ? after : "", group, &vehicle, &err);
    for (; result == REGISTRY_OK && limit > 0; limit--) {
        json_array_append_new(page, with_status ? vehicle_status_json(parts, &vehicle)
                                                : vehicle_json(parts, &vehicle));
        result = request_next_vehicle(call, vehicle.name, group, &vehicle, &err);
    }
    json_t *last = json_array_get(page, json_array_size(page) - 1);
    json_t *next = result == REGISTRY_OK ? json_object_get(last, "name") : NULL;
    if (result == REGISTRY_NOT_FOUND || reply_unless_ok(call, result, &err))
        reply_json(call, HTTP_OK, json_pack("{sO sO?}", "vehicles", page, "next", next));
    json_decref(page);
}

void route_get_vehicle(request *call)
{
    vehicle_info vehicle;
    if (request_vehicle(call, request_path(call, "name"), &vehicle))
        reply_json(call, HTTP_OK, vehicle_status_json(request_services(call), &vehicle));
}

/* Groups decide which config a vehicle runs, and who sees it. */
static bool may_edit(request *call, const vehicle_info *vehicle, const json_t *body)
{
    static const char WHAT[] = "changing a vehicle's groups";
    const json_t *groups = json_object_get(body, "groups");
    size_t kept = 0;
    for (size_t i = 0; i < vehicle->group_count; i++) {
        bool is_listed = false;
        for (size_t j = 0; j < json_array_size(groups); j++) {
            const char *name = json_string_value(json_array_get(groups, j));
            is_listed |= name && strcmp(name, vehicle->groups[i]) == 0;
        }
        kept += is_listed;
    }
    return !groups || (kept == vehicle->group_count && kept == json_array_size(groups)) ||
           (request_has_role(call, ROLE_ADMIN, WHAT) && request_spans_fleet(call, WHAT));
}

void route_edit_vehicle(request *call)
{
    const services *parts = request_services(call);
    vehicle_info vehicle;
    json_t *body = NULL;
    if (!request_vehicle(call, request_path(call, "name"), &vehicle) ||
        !request_unpack(call, "o", &body) || !may_edit(call, &vehicle, body))
        return;
    vehicle_details details;
    error err;
    registry_result result = REGISTRY_INVALID;
    if (details_from_json(body, &details, &err))
        result = registry_edit_vehicle(parts->registry, vehicle.id, &details, &err);
    if (result == REGISTRY_OK)
        result = registry_get_vehicle(parts->registry, vehicle.id, &vehicle, &err);
    if (!reply_unless_ok(call, result, &err) || (details.has_groups && !people_refresh(call)))
        return;
    news_announce_orders(parts, vehicle.id); /* another group may mean another config */
    reply_json(call, HTTP_OK, vehicle_json(parts, &vehicle));
}
