#include "server/api/fleet/vehicle_json.h"

#include "server/api/fleet/config_state.h"
#include "server/cluster/calls/survey.h"
#include "server/text/health_json.h"
#include "server/text/json_values.h"

static json_t *key_json(const vehicle_info *vehicle)
{
    if (!vehicle->key_generation)
        return json_pack("{ss sn}", "state", "revoked", "generation");
    return json_pack("{ss so}", "state", vehicle->next_key_generation ? "rotating" : "active",
                     "generation", json_count(vehicle->key_generation));
}

static json_t *text_or_null(const char *text)
{
    return *text ? json_text(text) : json_null();
}

static json_t *link_json(const services *parts, uint32_t vehicle, const vehicle_status *stored)
{
    link_status link = survey_link(parts, vehicle);
    const char *version = !*link.version && stored->health ? stored->health->version : link.version;
    /* clang-format off */
    return json_pack("{sb so so so so so so so}",
        "connected", link.connected,
        "last_heard", json_time(link.last_heard_us ? link.last_heard_us : stored->received_us),
        "address", text_or_null(link.address),
        "agent_version", text_or_null(version),
        "handshakes", json_count(link.handshakes),
        "bytes_received", json_count(link.bytes_received),
        "bytes_sent", json_count(link.bytes_sent),
        "key_on_two_units", json_time(link.shared_key_us));
}

static json_t *basics_json(const services *parts, const vehicle_info *vehicle,
                           const vehicle_status *stored)
{
    json_t *groups = json_array();
    for (size_t i = 0; i < vehicle->group_count; i++)
        json_array_append_new(groups, json_text(vehicle->groups[i]));
    return json_pack("{so so so so so so so so so}",
        "id", json_count(vehicle->id),
        "name", json_text(vehicle->name),
        "plate", json_text(vehicle->plate),
        "vin", json_text(vehicle->vin),
        "model", json_text(vehicle->model),
        "groups", groups,
        "enrolled", json_time(vehicle->enrolled_us),
        "key", key_json(vehicle),
        "link", link_json(parts, vehicle->id, stored));
    /* clang-format on */
}

json_t *vehicle_json(const services *parts, const vehicle_info *vehicle)
{
    vehicle_status stored = stream_vehicle_status(parts->stream, vehicle->id);
    json_t *object = basics_json(parts, vehicle, &stored);
    vehicle_status_free(&stored);
    return object;
}

static json_t *version_json(uint32_t version)
{
    return version ? json_count(version) : json_string("local");
}

static json_t *config_json(registry *fleet, uint32_t vehicle)
{
    config_state state = config_state_of(fleet, vehicle);
    json_t *running = !state.has_reported  ? json_null()
                      : state.runs_foreign ? json_string("foreign")
                                           : version_json(state.running);
    return json_pack("{ss so so so so}", "state", CONFIG_STATE_NAMES[state.kind], "wanted",
                     version_json(state.wanted), "running", running, "reason",
                     text_or_null(state.reason), "since", json_time(state.since_us));
}

static json_t *capture_json(registry *fleet, uint32_t vehicle)
{
    capture_order order;
    error ignored;
    if (registry_last_capture(fleet, vehicle, &order, &ignored) != REGISTRY_OK)
        return json_null();
    bool over = order.taken_us + order.duration_s * SECOND_US <= clock_utc_us();
    const char *state = !order.taken_us ? "pending" : over ? "done" : "capturing";
    return json_pack("{ss so so so so}", "state", state, "duration_s", json_count(order.duration_s),
                     "ids", json_text(*order.ids ? order.ids : "all"), "ordered",
                     json_time(order.ordered_us), "taken", json_time(order.taken_us));
}

static json_t *totals_json(const vehicle_totals *totals)
{
    json_t *object = json_object();
#define ADD_TOTAL(name, meaning) json_object_set_new(object, #name, json_count(totals->name));
    VEHICLE_TOTALS(ADD_TOTAL)
    return object;
}

/* By the schema, so that no counter can be left out. */
static json_t *counters_json(const Wire__Counters *counters)
{
    json_t *object = json_object();
    for (unsigned i = 0; i < wire__counters__descriptor.n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &wire__counters__descriptor.fields[i];
        const void *value = (const char *)counters + field->offset;
        if (field->type == PROTOBUF_C_TYPE_UINT64)
            json_object_set_new(object, field->name, json_count(*(const uint64_t *)value));
    }
    return object;
}

json_t *vehicle_status_json(const services *parts, const vehicle_info *vehicle)
{
    vehicle_status stored = stream_vehicle_status(parts->stream, vehicle->id);
    json_t *object = basics_json(parts, vehicle, &stored);
    json_object_set_new(object, "newest_sample", json_time(stored.newest_us));
    json_object_set_new(object, "samples_lost", json_count(stored.totals.samples_shed));
    json_object_set_new(object, "frames_lost",
                        json_count(stored.reported.frames_dropped_by_kernel +
                                   stored.reported.frames_dropped_by_queue));
    json_object_set_new(object, "config", config_json(parts->registry, vehicle->id));
    json_object_set_new(object, "capture", capture_json(parts->registry, vehicle->id));
    json_object_set_new(object, "health", health_json(stored.health, stored.health_us));
    json_object_set_new(object, "agent", counters_json(&stored.reported));
    json_object_set_new(object, "stored", totals_json(&stored.totals));
    vehicle_status_free(&stored);
    return object;
}
