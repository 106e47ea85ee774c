/* Gives vehicles their keys, and takes them away. */
#include "server/api/fleet/details_json.h"
#include "server/api/fleet/vehicle_json.h"
#include "server/api/people/changes.h"
#include "server/api/routes.h"
#include "server/news.h"
#include "server/store/registry/keys.h"
#include "server/text/json_values.h"

#include <string.h>

enum { MAX_ENROLMENTS = 50000 };

static const char *const OUTCOMES[] = {
    [ENROLLED_CREATED] = "created",
    [ENROLLED_UPDATED] = "updated",
    [ENROLLED_UNCHANGED] = "unchanged",
};

static json_t *agent_config_json(const vehicle_info *vehicle, const key_info *key,
                                 const char *secret, const char *server)
{
    buffer text = {0};
    buffer_printf(&text, "; For caravan-agent on %s. It holds the key: keep it private.\n",
                  vehicle->name);
    buffer_printf(&text, "[vehicle]\n");
    if (strcmp(key->name, vehicle->name) != 0)
        buffer_printf(&text, "; The name that the key was issued under. Leave it as it is.\n");
    buffer_printf(&text, "name = %s\n\n[uplink]\nserver = %s\nkey = %s\n", key->name, server,
                  secret);
    if (key->generation != 1)
        buffer_printf(&text, "key_generation = %u\n", key->generation);
    json_t *value = json_text(buffer_text(&text));
    buffer_free(&text);
    return value;
}

/* NULL if the register fails. */
static json_t *credentials_json(const services *parts, uint32_t id, const char *outcome, error *err)
{
    vehicle_info vehicle;
    if (registry_get_vehicle(parts->registry, id, &vehicle, err) != REGISTRY_OK)
        return NULL;
    key_info key;
    registry_result result = registry_current_key(parts->registry, id, &key, err);
    if (result == REGISTRY_NOT_FOUND)
        return json_pack("{so so ss}", "id", json_count(id), "name", json_text(vehicle.name),
                         "outcome", "revoked");
    if (result != REGISTRY_OK)
        return NULL;
    char secret[2 * KEY_MAX_SIZE + 1];
    hex_format((bytes){key.secret, key.size}, secret);
    /* clang-format off */
    return json_pack("{so so ss so so ss so so}",
        "id", json_count(id),
        "name", json_text(vehicle.name),
        "outcome", outcome,
        "key_name", json_text(key.name),
        "key_generation", json_count(key.generation),
        "key", secret,
        "server", json_text(parts->public_url),
        "config", agent_config_json(&vehicle, &key, secret, parts->public_url));
    /* clang-format on */
}

/* Takes `vehicles`. */
static void reply_credentials(request *call, json_t *vehicles)
{
    const char *warning = NULL;
    if (request_services(call)->public_url_is_guess)
        warning = "the server has no public_address, so the config names its loopback address, "
                  "which works only on its own machine";
    reply_json(call, HTTP_OK, json_pack("{so ss*}", "vehicles", vehicles, "warning", warning));
}

static bool read_entry(json_t *entry, enrolment *to, error *err)
{
    return details_from_json(entry, &to->details, err) &&
           (to->details.name || error_set(err, "name: is missing"));
}

/* The index lets a client point at the row of its own file. */
static bool refuse_entry(request *call, size_t index, const error *err)
{
    return reply_error(call, HTTP_BAD_REQUEST, "vehicles[%zu]: %s", index, err->text);
}

static bool enrol_all(request *call, const json_t *entries, enrolment *list, size_t count)
{
    registry *fleet = request_services(call)->registry;
    bool must_be_new = false;
    if (!request_query_switch(call, "new", &must_be_new))
        return false;
    error err;
    for (size_t i = 0; i < count; i++) {
        if (!read_entry(json_array_get(entries, i), &list[i], &err))
            return refuse_entry(call, i, &err);
        vehicle_info known;
        if (must_be_new &&
            registry_find_vehicle(fleet, list[i].details.name, &known, &err) == REGISTRY_OK)
            return reply_error(call, HTTP_CONFLICT, "a vehicle is called \"%s\" already",
                               known.name);
    }
    size_t refused = 0;
    registry_result result = registry_enrol(fleet, list, count, clock_utc_us(), &refused, &err);
    return result == REGISTRY_INVALID ? refuse_entry(call, refused, &err)
                                      : reply_unless_ok(call, result, &err);
}

static void report_enrolments(request *call, const enrolment *list, size_t count)
{
    const services *parts = request_services(call);
    json_t *vehicles = json_array();
    error err;
    bool ok = true, any_updated = false;
    for (size_t i = 0; i < count; i++) {
        any_updated |= list[i].outcome == ENROLLED_UPDATED;
        ok = ok && json_array_append_new(
                       vehicles,
                       credentials_json(parts, list[i].id, OUTCOMES[list[i].outcome], &err)) == 0;
    }
    if (any_updated) /* another group may mean another config */
        news_announce_orders(parts, EVERY_VEHICLE);
    if (ok)
        reply_credentials(call, json_incref(vehicles));
    else
        reply_error(call, HTTP_INTERNAL_ERROR, "%s", err.text);
    json_decref(vehicles);
}

void route_enrol(request *call)
{
    json_t *entries = NULL;
    if (!request_unpack(call, "{so !}", "vehicles", &entries))
        return;
    size_t count = json_array_size(entries);
    if (count < 1 || count > MAX_ENROLMENTS) {
        reply_error(call, HTTP_BAD_REQUEST, "vehicles: expected a list of 1 to %d", MAX_ENROLMENTS);
        return;
    }
    enrolment *list = memory_new(count, sizeof *list);
    if (enrol_all(call, entries, list, count) && people_refresh(call))
        report_enrolments(call, list, count);
    free(list);
}

void route_replace_key(request *call)
{
    const services *parts = request_services(call);
    vehicle_info vehicle;
    error err;
    if (!request_vehicle(call, request_path(call, "name"), &vehicle) ||
        !reply_unless_ok(call, registry_replace_key(parts->registry, &vehicle, &err), &err))
        return;
    news_announce_orders(parts, vehicle.id);
    json_t *credentials = credentials_json(parts, vehicle.id, "replaced", &err);
    if (credentials)
        reply_credentials(call, json_pack("[o]", credentials));
    else
        reply_error(call, HTTP_INTERNAL_ERROR, "%s", err.text);
}

void route_revoke_key(request *call)
{
    const services *parts = request_services(call);
    vehicle_info vehicle;
    error err;
    if (!request_vehicle(call, request_path(call, "name"), &vehicle) ||
        !reply_unless_ok(call, registry_revoke(parts->registry, vehicle.id, &err), &err))
        return;
    news_announce_orders(parts, vehicle.id);
    vehicle.key_generation = 0;
    reply_json(call, HTTP_OK, vehicle_json(parts, &vehicle));
}
