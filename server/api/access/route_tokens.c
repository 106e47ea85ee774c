/* Lists, creates and revokes tokens. */
#include "common/config/quantity.h"
#include "common/signal/text.h"
#include "server/api/access/token_json.h"
#include "server/api/routes.h"
#include "server/text/json_values.h"

#include <stdio.h>
#include <string.h>

json_t *token_json(registry *fleet, const token_info *token)
{
    json_t *groups = json_array();
    for (size_t i = 0; i < token->group_count; i++)
        json_array_append_new(groups, json_text(token->groups[i]));
    vehicle_info vehicle;
    bool has_vehicle = token->vehicle && registry_get_vehicle(fleet, token->vehicle, &vehicle,
                                                              &(error){0}) == REGISTRY_OK;
    return json_pack("{so so ss so so so so}", "name", json_text(token->name), "person",
                     json_text(token->person), "role", ROLE_NAMES[token->role], "groups", groups,
                     "vehicle", has_vehicle ? json_text(vehicle.name) : json_null(), "created",
                     json_time(token->created_us), "expires", json_time(token->expires_us));
}

void route_list_tokens(request *call)
{
    registry *fleet = request_services(call)->registry;
    token_list tokens = {0};
    error err;
    if (reply_unless_ok(call, registry_list_tokens(fleet, &tokens, &err), &err)) {
        json_t *list = json_array();
        for (size_t i = 0; i < tokens.count; i++)
            json_array_append_new(list, token_json(fleet, &tokens.items[i]));
        reply_json(call, HTTP_OK, json_pack("{so}", "tokens", list));
    }
    free(tokens.items);
}

static bool copy_name(request *call, const char *what, const char *text, char name[NAME_SIZE])
{
    if (!text || strlen(text) >= NAME_SIZE)
        return reply_error(call, HTTP_BAD_REQUEST, "%s: expected a name of up to %d bytes", what,
                           NAME_SIZE - 1);
    snprintf(name, NAME_SIZE, "%s", text);
    return true;
}

static bool read_expiry(request *call, const json_t *value, token_info *token)
{
    const char *text = json_string_value(value);
    int64_t life_us;
    error err;
    if (!value || json_is_null(value))
        return true;
    if (json_is_number(value))
        token->expires_us = (int64_t)(CLAMP(json_number_value(value), 0, 1e11) * SECOND_US);
    else if (text && parse_duration(text, &life_us, &err))
        token->expires_us = token->created_us + life_us;
    else if (!text || !parse_time(text, &token->expires_us, &err))
        return reply_error(
            call, HTTP_BAD_REQUEST,
            "expires: expected a time such as 2030-01-31, or a duration such as 90d");
    return token->expires_us > token->created_us ||
           reply_error(call, HTTP_BAD_REQUEST, "expires: that time has passed");
}

static bool read_limits(request *call, const json_t *groups, const char *vehicle_name,
                        token_info *token)
{
    token->group_count = json_array_size(groups);
    if (groups && (!json_is_array(groups) || token->group_count > VEHICLE_MAX_GROUPS))
        return reply_error(call, HTTP_BAD_REQUEST, "groups: expected a list of up to %d names",
                           VEHICLE_MAX_GROUPS);
    for (size_t i = 0; i < token->group_count; i++)
        if (!copy_name(call, "groups", json_string_value(json_array_get(groups, i)),
                       token->groups[i]))
            return false;
    vehicle_info vehicle = {0};
    if (vehicle_name && !request_vehicle(call, vehicle_name, &vehicle))
        return false;
    token->vehicle = vehicle.id;
    return !vehicle_name || !token->group_count ||
           reply_error(call, HTTP_BAD_REQUEST, "expected groups or a vehicle, not both");
}

void route_create_token(request *call)
{
    const char *name = NULL, *person = NULL, *role = ROLE_NAMES[ROLE_READ], *vehicle = NULL;
    json_t *groups = NULL, *expires = NULL;
    token_info token = {.created_us = clock_utc_us()};
    if (!request_unpack(call, "{ss s?s s?s s?o s?s s?o !}", "name", &name, "person", &person,
                        "role", &role, "groups", &groups, "vehicle", &vehicle, "expires",
                        &expires) ||
        !copy_name(call, "name", name, token.name) ||
        !copy_name(call, "person", person ? person : name, token.person) ||
        !read_expiry(call, expires, &token) || !read_limits(call, groups, vehicle, &token))
        return;
    int choice = 0;
    error err;
    if (!parse_choice(role, &ROLE_NAMES[ROLE_DRIVER], &choice, &err)) {
        reply_error(call, HTTP_BAD_REQUEST, "role: %s", err.text);
        return;
    }
    token.role = (token_role)(ROLE_DRIVER + choice);
    registry *fleet = request_services(call)->registry;
    token_secret secret;
    if (!reply_unless_ok(
            call, registry_create_token(fleet, &token, TOKEN_MUST_BE_NEW, &secret, &err), &err))
        return;
    json_t *made = token_json(fleet, &token);
    json_object_set_new(made, "token", json_string(secret.text));
    reply_json(call, HTTP_CREATED, made);
}

void route_revoke_token(request *call)
{
    error err;
    registry_result result =
        registry_revoke_token(request_services(call)->registry, request_path(call, "name"), &err);
    if (reply_unless_ok(call, result, &err))
        reply_json(call, HTTP_OK, json_object());
}
