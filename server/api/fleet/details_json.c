#include "server/api/fleet/details_json.h"

#include <string.h>

static bool read_groups(const json_t *groups, vehicle_details *details, error *err)
{
    details->has_groups = true;
    details->group_count = json_array_size(groups);
    if (details->group_count > VEHICLE_MAX_GROUPS)
        return error_set(err, "groups: more than the limit of %d", VEHICLE_MAX_GROUPS);
    bool ok = json_is_array(groups);
    for (size_t i = 0; ok && i < details->group_count; i++) {
        details->groups[i] = json_string_value(json_array_get(groups, i));
        ok = details->groups[i] != NULL;
    }
    return ok || error_set(err, "groups: expected a list of names");
}

static const char **text_field(vehicle_details *details, const char *key)
{
    return strcmp(key, "name") == 0    ? &details->name
           : strcmp(key, "plate") == 0 ? &details->plate
           : strcmp(key, "vin") == 0   ? &details->vin
           : strcmp(key, "model") == 0 ? &details->model
                                       : NULL;
}

static bool read_field(const char *key, const json_t *value, vehicle_details *details, error *err)
{
    if (strcmp(key, "groups") == 0)
        return read_groups(value, details, err);
    const char **field = text_field(details, key);
    if (!field)
        return error_set(err, "expected name, plate, vin, model or groups, got \"%s\"", key);
    *field = json_string_value(value);
    return *field || error_set(err, "%s: expected a string", key);
}

bool details_from_json(json_t *object, vehicle_details *details, error *err)
{
    *details = (vehicle_details){0};
    if (!json_is_object(object))
        return error_set(err, "expected an object such as {\"name\": \"van-17\"}");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (object, key, value)
        if (!read_field(key, value, details, err))
            return false;
    return true;
}
