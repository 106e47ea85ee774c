#include "server/api/fleet/target.h"

#include <stdio.h>
#include <string.h>

bool request_target(request *call, const target_fields *fields, config_target *target)
{
    *target = (config_target){0};
    if ((fields->vehicle != NULL) + (fields->group != NULL) + (fields->all != 0) != 1)
        return reply_error(call, HTTP_BAD_REQUEST, "expected one of vehicle, group and all");
    if (fields->group) {
        snprintf(target->group, sizeof target->group, "%s", fields->group);
        return (*fields->group && strlen(fields->group) < sizeof target->group) ||
               reply_error(call, HTTP_BAD_REQUEST, "group: expected a name of 1 to %d bytes",
                           VEHICLE_NAME_MAX_LENGTH);
    }
    vehicle_info vehicle = {0};
    bool ok = fields->all || request_vehicle(call, fields->vehicle, &vehicle);
    target->vehicle = vehicle.id;
    return ok;
}

static bool add_one(request *call, uint32_t id, id_list *vehicles)
{
    vehicle_info vehicle;
    error err;
    if (!reply_unless_ok(
            call, registry_get_vehicle(request_services(call)->registry, id, &vehicle, &err), &err))
        return false;
    array_push(vehicles, id);
    return vehicle.key_generation ||
           reply_error(call, HTTP_CONFLICT, "%s is revoked", vehicle.name);
}

bool request_target_vehicles(request *call, const config_target *target, id_list *vehicles)
{
    if (target->vehicle)
        return add_one(call, target->vehicle, vehicles);
    const char *group = *target->group ? target->group : NULL;
    vehicle_info vehicle = {0};
    error err;
    registry_result result = REGISTRY_OK;
    while ((result = registry_next_vehicle(request_services(call)->registry, vehicle.name, group,
                                           &vehicle, &err)) == REGISTRY_OK)
        if (vehicle.key_generation)
            array_push(vehicles, vehicle.id);
    if (result != REGISTRY_NOT_FOUND)
        return reply_unless_ok(call, result, &err);
    if (!vehicles->count && group)
        return reply_error(call, HTTP_NOT_FOUND, "no vehicle with a key is in the group \"%s\"",
                           group);
    return vehicles->count || reply_error(call, HTTP_NOT_FOUND, "no vehicle has a key yet");
}
