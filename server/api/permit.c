/* What a token may do: its role, and the vehicles that it reaches. */
#include "server/api/request_state.h"

#include <string.h>

#define VEHICLE_PATH "/api/v1/vehicles/{name}"

bool request_has_role(request *self, token_role needed, const char *what)
{
    return role_includes(self->token.role, needed) ||
           reply_error(self, HTTP_FORBIDDEN, "%s needs the role %s, and the token \"%s\" has %s",
                       what, ROLE_NAMES[needed], self->token.name, ROLE_NAMES[self->token.role]);
}

bool request_spans_fleet(request *self, const char *what)
{
    return !token_is_limited(&self->token) ||
           reply_error(self, HTTP_FORBIDDEN,
                       "%s is about the whole fleet, and the token \"%s\" is limited to %s", what,
                       self->token.name, self->token.vehicle ? "one vehicle" : "groups");
}

bool request_permit(request *self)
{
    if (!request_has_role(self, self->route->role, "this"))
        return false;
    vehicle_info vehicle;
    if (token_is_limited(&self->token) &&
        strncmp(self->route->path, VEHICLE_PATH, strlen(VEHICLE_PATH)) == 0)
        return request_vehicle(self, request_path(self, "name"), &vehicle);
    return self->route->is_for_groups || request_spans_fleet(self, "this");
}

/* One that is out of reach does not exist, so that names cannot be tried out. */
bool request_vehicle(request *self, const char *name, vehicle_info *vehicle)
{
    error err;
    registry_result result = registry_find_vehicle(self->services->registry, name, vehicle, &err);
    if (result == REGISTRY_NOT_FOUND ||
        (result == REGISTRY_OK && !token_reaches(&self->token, vehicle)))
        return reply_error(self, HTTP_NOT_FOUND,
                           "no vehicle is called \"%.200s\"; \"caravan vehicles\" lists them",
                           name);
    return reply_unless_ok(self, result, &err);
}

bool request_may_see(request *self, uint32_t vehicle)
{
    if (!token_is_limited(&self->token))
        return true;
    uint64_t revision = registry_revision(self->services->registry) + 1;
    if (self->reach_revision != revision) {
        self->reach_revision = revision;
        self->reach.count = 0;
        registry_token_reach(self->services->registry, &self->token, &self->reach, &(error){0});
    }
    return vehicle_set_has(&self->reach, vehicle);
}

registry_result request_next_vehicle(request *self, const char *after, const char *group,
                                     vehicle_info *vehicle, error *err)
{
    registry *fleet = self->services->registry;
    if (!group && self->token.group_count == 1)
        group = self->token.groups[0];
    registry_result result = registry_next_vehicle(fleet, after, group, vehicle, err);
    while (result == REGISTRY_OK && !token_reaches(&self->token, vehicle))
        result = registry_next_vehicle(fleet, vehicle->name, group, vehicle, err);
    return result;
}

bool request_knows_group(request *self, const char *group)
{
    error err;
    registry_result result =
        group ? request_next_vehicle(self, "", group, &(vehicle_info){0}, &err) : REGISTRY_OK;
    if (result == REGISTRY_NOT_FOUND)
        return reply_error(self, HTTP_NOT_FOUND, "no vehicle is in the group \"%.80s\"", group);
    return reply_unless_ok(self, result, &err);
}
