/* The server's state, for people. */
#include "common/version.h"
#include "server/api/fleet/config_state.h"
#include "server/api/routes.h"
#include "server/cluster/calls/survey.h"
#include "server/monitor/monitor.h"
#include "server/monitor/picture.h"
#include "server/sink/watch.h"
#include "server/store/registry/orders.h"
#include "server/text/json_values.h"

#include <math.h>

enum { MAX_WARNINGS = 20, FEW_DAYS = 14 };

void route_health(request *call)
{
    reply_json(call, HTTP_OK, json_pack("{ss}", "status", "ok"));
}

/* Takes `text`. */
static void warn(json_t *warnings, json_t *text)
{
    size_t count = json_array_size(warnings);
    if (count < MAX_WARNINGS)
        json_array_append(warnings, text);
    else if (count == MAX_WARNINGS)
        json_array_append_new(warnings, json_string("and more; see \"caravan status --vehicles\""));
    json_decref(text);
}

static void warn_of_shared_keys(const services *parts, const json_t *ids, json_t *warnings)
{
    vehicle_info vehicle;
    for (size_t i = 0; i < json_array_size(ids); i++)
        if (registry_get_vehicle(parts->registry,
                                 (uint32_t)json_integer_value(json_array_get(ids, i)), &vehicle,
                                 &(error){0}) == REGISTRY_OK &&
            vehicle.key_generation)
            warn(warnings,
                 json_sprintf("%s: its key was in use on two units; give it a new one with "
                              "\"caravan enroll --replace\", and enrol the other unit",
                              vehicle.name));
}

static void warn_of_config(const services *parts, const vehicle_info *vehicle, json_t *warnings)
{
    config_state config = config_state_of(parts->registry, vehicle->id);
    if (config.kind == STATE_REFUSED || config.kind == STATE_ROLLED_BACK)
        warn(warnings, json_sprintf("%s: %s config %u: %s", vehicle->name,
                                    CONFIG_STATE_NAMES[config.kind], config.wanted, config.reason));
}

typedef struct {
    const services *parts;
    json_t *warnings;
    vehicle_set refusers;
    int enrolled, revoked, rotating;
} fleet_survey;

static void survey_vehicle(void *context, const vehicle_info *vehicle)
{
    fleet_survey *self = context;
    self->enrolled++;
    self->revoked += !vehicle->key_generation;
    self->rotating += vehicle->next_key_generation != 0;
    if (vehicle->key_generation && vehicle_set_has(&self->refusers, vehicle->id))
        warn_of_config(self->parts, vehicle, self->warnings);
}

static json_t *survey_fleet(const services *parts, json_t *warnings)
{
    fleet_survey found = {parts, warnings};
    error err;
    if (registry_list_refusers(parts->registry, &found.refusers, &err) != REGISTRY_OK ||
        registry_walk_vehicles(parts->registry, survey_vehicle, &found, &err) != REGISTRY_OK)
        warn(warnings, json_sprintf("the fleet cannot be counted: %s", err.text));
    free(found.refusers.items);
    return json_pack("{si si si}", "vehicles", found.enrolled, "revoked", found.revoked, "rotating",
                     found.rotating);
}

static json_t *disk_json(const stream_status *status)
{
    double days = fmin(status->disk_days_left, 1e9);
    return json_pack("{sI sI sI so}", "history_bytes", (json_int_t)status->history_bytes,
                     "feed_bytes", (json_int_t)status->feed_bytes, "free_bytes",
                     (json_int_t)status->disk_free_bytes, "days_left",
                     days < 0 ? json_null() : json_integer((json_int_t)days));
}

void route_status(request *call)
{
    const services *parts = request_services(call);
    json_t *totals = survey_totals(parts), *uplink = json_object_get(totals, "ingest");
    stream_status history = stream_get_status(parts->stream);
    json_t *warnings = json_array();
    assessment *seen = monitor_assessment(parts->monitor);
    monitor_put_warnings(seen, warnings);
    free(seen);
    bool is_holding = json_is_true(json_object_get(uplink, "holding"));
    if (is_holding && parts->cluster)
        warn(warnings, json_string("a gateway cannot write to PostgreSQL, and vehicles keep their "
                                   "data in their spools"));
    else if (is_holding || stream_disk_is_full(parts->stream))
        warn(warnings,
             json_string("the disk is nearly full or failing: nothing more is stored, and "
                         "vehicles keep their data in their spools"));
    else if (history.disk_days_left >= 0 && history.disk_days_left < FEW_DAYS)
        warn(warnings, json_sprintf("at this rate the disk is full within %d days", FEW_DAYS));
    sinks_put_warnings(parts->sinks, warnings);
    warn_of_shared_keys(parts, json_object_get(totals, "shared_keys"), warnings);
    /* clang-format off */
    reply_json(call, HTTP_OK, json_pack("{ss so so so so sO sO so}",
        "version", CARAVAN_VERSION,
        "started", json_time(parts->started_us),
        "public_address", json_text(parts->public_url),
        "fleet", survey_fleet(parts, warnings),
        "disk", disk_json(&history),
        "ingest", uplink,
        "stream", json_object_get(totals, "stream"),
        "warnings", warnings));
    /* clang-format on */
    json_decref(totals);
}
