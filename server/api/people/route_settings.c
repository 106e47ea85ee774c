/* Shows and changes the settings of vehicles, groups and the fleet. */
#include "common/config/suggest.h"
#include "server/api/fleet/target.h"
#include "server/api/people/changes.h"
#include "server/api/routes.h"
#include "server/people/directory.h"
#include "server/stream/recompute.h"
#include "server/text/json_values.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static json_t *json_amount(double value)
{
    return value == trunc(value) && fabs(value) < 1e15 ? json_integer((json_int_t)value)
                                                       : json_real(value);
}

static void add_value(request *call, json_t *values, const setting_row *row)
{
    const config_target *target = &row->target;
    vehicle_info vehicle;
    if (target->vehicle && (!request_may_see(call, target->vehicle) ||
                            registry_get_vehicle(request_services(call)->registry, target->vehicle,
                                                 &vehicle, &(error){0}) != REGISTRY_OK))
        return;
    if (*target->group && token_is_limited(request_token(call)) &&
        request_next_vehicle(call, "", target->group, &vehicle, &(error){0}) != REGISTRY_OK)
        return;
    json_array_append_new(
        values,
        json_pack("{so? so? so so}", "vehicle", target->vehicle ? json_text(vehicle.name) : NULL,
                  "group", *target->group ? json_text(target->group) : NULL, "from",
                  people_time_json(row->from_us), "value", json_amount(row->value)));
}

static json_t *setting_json(request *call, const app_setting *setting, const setting_rows *rows,
                            uint32_t vehicle)
{
    json_t *values = json_array();
    setting_row held;
    if (vehicle && directory_find(request_services(call)->people, vehicle, clock_utc_us(),
                                  setting->name, &held))
        add_value(call, values, &held);
    for (size_t i = 0; i < rows->count; i++)
        if (strcmp(rows->items[i].name, setting->name) == 0)
            add_value(call, values, &rows->items[i]);
    return json_pack("{ss ss ss so so so so}", "name", setting->name, "unit", setting->unit,
                     "about", setting->about, "default", json_amount(setting->fallback), "minimum",
                     json_amount(setting->minimum), "maximum", json_amount(setting->maximum),
                     "values", values);
}

void route_list_settings(request *call)
{
    const char *name = request_query(call, "vehicle");
    vehicle_info vehicle = {0};
    setting_rows rows = {0};
    error err;
    if (name ? request_vehicle(call, name, &vehicle)
             : reply_unless_ok(
                   call, registry_list_settings(request_services(call)->registry, &rows, &err),
                   &err)) {
        json_t *list = json_array();
        for (size_t i = 0; directory_setting_at(i); i++)
            json_array_append_new(list,
                                  setting_json(call, directory_setting_at(i), &rows, vehicle.id));
        reply_json(call, HTTP_OK, json_pack("{so}", "settings", list));
    }
    free(rows.items);
}

static bool read_value(request *call, const char *name, const json_t *value, setting_row *row)
{
    suggestion nearest = {.typed = name};
    const app_setting *setting;
    for (size_t i = 0; (setting = directory_setting_at(i)) && strcmp(setting->name, name) != 0; i++)
        suggestion_offer(&nearest, setting->name);
    if (!setting)
        return reply_error(call, HTTP_BAD_REQUEST,
                           "there is no setting \"%.100s\"; did you mean %s?", name, nearest.best);
    snprintf(row->name, sizeof row->name, "%s", name);
    row->value = json_is_number(value)    ? json_number_value(value)
                 : json_is_boolean(value) ? json_is_true(value)
                                          : NAN;
    if (!json_is_null(value) && !(row->value >= setting->minimum && row->value <= setting->maximum))
        return reply_error(call, HTTP_BAD_REQUEST, "%s: expected a number from %g to %g %s", name,
                           setting->minimum, setting->maximum, setting->unit);
    if (setting == &WITHHOLD_OFF_DUTY && row->value != 1 &&
        !request_has_role(call, ROLE_ADMIN, "showing off-duty positions again"))
        return false;
    return true;
}

/* A first value mends the past too, as a tank's size should. A new price must not. */
static bool read_rows(request *call, const config_target *target, json_t *values,
                      const json_t *from, setting_rows *rows)
{
    const char *name;
    json_t *value;
    error err;
    json_object_foreach (values, name, value) {
        setting_row row = {.target = *target, .from_us = SINCE_EVER_US};
        if (!read_value(call, name, value, &row))
            return false;
        if (!isnan(row.value) && strcmp(name, WITHHOLD_OFF_DUTY.name) != 0) {
            if (directory_has(request_services(call)->people, target, name))
                row.from_us = time_floor(clock_utc_us(), SECOND_US);
            if (!people_read_time(from, &row.from_us, &err))
                return reply_error(call, HTTP_BAD_REQUEST, "from: %s", err.text);
        }
        array_push(rows, row);
    }
    return rows->count || reply_error(call, HTTP_BAD_REQUEST,
                                      "values: expected an object such as {\"tank_l\": 60}");
}

/* Revoked vehicles too: they have a history. */
static bool list_vehicles(request *call, const config_target *target, id_list *vehicles)
{
    registry *fleet = request_services(call)->registry;
    vehicle_set members = {0};
    error err;
    bool is_read =
        !*target->group ||
        reply_unless_ok(call, registry_add_members(fleet, target->group, &members, &err), &err);
    for (uint32_t id = 1, count = registry_count_vehicles(fleet); is_read && id <= count; id++)
        if (target->vehicle ? id == target->vehicle
                            : !*target->group || vehicle_set_has(&members, id))
            array_push(vehicles, id);
    free(members.items);
    return is_read;
}

static bool store_rows(request *call, const config_target *target, const setting_rows *rows,
                       const id_list *vehicles)
{
    const services *parts = request_services(call);
    int64_t from_us = INT64_MAX;
    for (const setting_row *row = rows->items; row < rows->items + rows->count; row++) {
        if (*target->group && !vehicles->count && !isnan(row->value))
            return reply_error(call, HTTP_NOT_FOUND, "no vehicle is in the group \"%s\"",
                               target->group);
        if (strcmp(row->name, WITHHOLD_OFF_DUTY.name) != 0)
            from_us = MIN(from_us, row->from_us);
    }
    error err;
    return reply_unless_ok(call,
                           registry_put_settings(parts->registry, rows->items, rows->count, &err),
                           &err) &&
           people_refresh(call) &&
           (from_us == INT64_MAX ||
            recompute_vehicles(parts->journal, vehicles->items, vehicles->count, from_us, INT64_MAX,
                               &err) ||
            reply_error(call, HTTP_INTERNAL_ERROR, "results are not recomputed; repeat it: %s",
                        err.text));
}

static bool may_set(request *call, const config_target *target)
{
    const token_info *token = request_token(call);
    for (size_t i = 0; i < token->group_count; i++)
        if (strcasecmp(token->groups[i], target->group) == 0)
            return true;
    return target->vehicle || request_spans_fleet(call, "a setting beyond your own groups");
}

void route_put_settings(request *call)
{
    target_fields fields = {0};
    config_target target;
    json_t *values = NULL, *from = NULL;
    setting_rows rows = {0};
    id_list vehicles = {0};
    if (request_unpack(call, "{s?s s?s s?b so s?o !}", "vehicle", &fields.vehicle, "group",
                       &fields.group, "all", &fields.all, "values", &values, "from", &from) &&
        request_target(call, &fields, &target) && may_set(call, &target) &&
        read_rows(call, &target, values, from, &rows) && list_vehicles(call, &target, &vehicles) &&
        store_rows(call, &target, &rows, &vehicles))
        reply_json(call, HTTP_OK, json_object());
    free(rows.items);
    free(vehicles.items);
}
