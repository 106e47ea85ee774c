#include "server/api/results/report_choice.h"

#include "server/stream/access.h"

#include <string.h>

bool report_choose_vehicles(request *call, report_vehicles *vehicles)
{
    const char *name = request_query(call, "vehicle"), *group = request_query(call, "group");
    if (name && group)
        return reply_error(call, HTTP_BAD_REQUEST, "give a vehicle or a group, not both");
    if (name) {
        vehicle_info vehicle;
        if (!request_vehicle(call, name, &vehicle))
            return false;
        array_push(vehicles, (report_vehicle){vehicle.id});
        memcpy(vehicles->items->name, vehicle.name, NAME_SIZE);
        return true;
    }
    error err;
    if (!report_list_vehicles(request_services(call)->registry, group, vehicles, &err))
        return reply_error(call, HTTP_INTERNAL_ERROR, "%s", err.text);
    size_t kept = 0;
    for (size_t i = 0; i < vehicles->count; i++)
        if (request_may_see(call, vehicles->items[i].id))
            vehicles->items[kept++] = vehicles->items[i];
    vehicles->count = kept;
    return !group || kept > 0 ||
           reply_error(call, HTTP_NOT_FOUND, "no vehicle is in the group \"%.80s\"", group);
}

history *report_history(request *call, const report_vehicles *vehicles)
{
    stream *source = request_services(call)->stream;
    error err;
    history *store = vehicles->count == 1 ? stream_history(source, vehicles->items->id, &err)
                                          : stream_fleet_history(source, &err);
    if (!store)
        reply_error(call, HTTP_UNAVAILABLE, "%s", err.text);
    return store;
}
