#include "server/api/data/audience.h"

#include "server/text/json_values.h"
#include "server/text/spelling.h"

#include <strings.h>

static bool read_vehicles(audience *self, request *call)
{
    text_list names = {0};
    bool has_read = query_texts(call, "vehicle", &names);
    for (size_t i = 0; has_read && i < names.count; i++) {
        vehicle_info vehicle;
        has_read = request_vehicle(call, names.items[i], &vehicle);
        if (has_read)
            array_push(&self->vehicles, vehicle.id);
    }
    text_list_free(&names);
    return has_read;
}

bool audience_read(audience *self, request *call)
{
    self->registry = request_services(call)->registry;
    self->token = request_token(call);
    return read_vehicles(self, call) && query_texts(call, "group", &self->groups);
}

static void forget_names(audience *self)
{
    for (size_t i = 0; i < self->names.count; i++)
        buffer_free(&self->names.items[i]);
    self->names.count = 0;
}

void audience_free(audience *self)
{
    forget_names(self);
    free(self->names.items);
    free(self->vehicles.items);
    text_list_free(&self->groups);
}

void audience_refresh(audience *self)
{
    uint64_t revision = registry_revision(self->registry);
    if (revision != self->revision)
        forget_names(self);
    self->revision = revision;
}

static bool is_named(const audience *self, uint32_t vehicle)
{
    for (size_t i = 0; i < self->vehicles.count; i++)
        if (self->vehicles.items[i] == vehicle)
            return true;
    return self->vehicles.count == 0 && self->groups.count == 0;
}

static bool is_in_group(const audience *self, const vehicle_info *vehicle)
{
    for (size_t i = 0; i < self->groups.count; i++)
        for (size_t j = 0; j < vehicle->group_count; j++)
            if (strcasecmp(self->groups.items[i], vehicle->groups[j]) == 0)
                return true;
    return false;
}

const char *audience_name(audience *self, uint32_t vehicle, error *err)
{
    while (self->names.count <= vehicle)
        array_push(&self->names, (buffer){0});
    buffer *name = &self->names.items[vehicle];
    if (name->size > 0)
        return buffer_text(name);
    bool named = is_named(self, vehicle);
    vehicle_info info;
    registry_result result = named || self->groups.count > 0
                                 ? registry_get_vehicle(self->registry, vehicle, &info, err)
                                 : REGISTRY_NOT_FOUND;
    if (result == REGISTRY_FAILED)
        return NULL;
    if (result == REGISTRY_OK && (named || is_in_group(self, &info)) &&
        (!self->token || token_reaches(self->token, &info)))
        put_json(name, json_text(info.name));
    else
        buffer_append(name, "", 1);
    return buffer_text(name);
}
