#include "server/cluster/calls/survey.h"

#include "server/cluster/state.h"
#include "server/text/json_values.h"

enum { MAX_SHARED_KEYS = 100 };

call_result survey_serve_link(void *context, bytes request, buffer *reply, error *err)
{
    (void)err;
    const services *parts = ((cluster *)context)->parts;
    link_status link = {0};
    if (parts->ingest)
        ingest_link_status(parts->ingest, (uint32_t)take_number(&request), &link);
    put_number(reply, (int64_t)link.handshakes);
    put_number(reply, (int64_t)link.bytes_received);
    put_number(reply, (int64_t)link.bytes_sent);
    put_number(reply, link.shared_key_us);
    put_number(reply, link.last_heard_us);
    put_number(reply, link.connected);
    put_number(reply, link.generation);
    put_bytes(reply, bytes_of_text(link.address));
    put_bytes(reply, bytes_of_text(link.version));
    return CALL_DONE;
}

static void add_link(void *context, bytes rest)
{
    link_status *link = context;
    link->handshakes += (uint64_t)take_number(&rest);
    link->bytes_received += (uint64_t)take_number(&rest);
    link->bytes_sent += (uint64_t)take_number(&rest);
    int64_t shared_key_us = take_number(&rest), heard_us = take_number(&rest);
    link->shared_key_us = MAX(link->shared_key_us, shared_key_us);
    if (heard_us <= link->last_heard_us)
        return;
    link->last_heard_us = heard_us;
    link->connected = take_number(&rest);
    link->generation = (uint32_t)take_number(&rest);
    take_text(&rest, link->address, sizeof link->address);
    take_text(&rest, link->version, sizeof link->version);
}

link_status survey_link(const services *parts, uint32_t vehicle)
{
    link_status link = {0};
    if (!parts->cluster) {
        ingest_link_status(parts->ingest, vehicle, &link);
        return link;
    }
    buffer request = {0};
    put_number(&request, vehicle);
    members_ask_all(parts->cluster->members, NODE_GATEWAY, CALL_LINK, buffer_bytes(&request),
                    add_link, &link);
    buffer_free(&request);
    return link;
}

static json_t *ingest_json(const ingest_totals *totals)
{
    json_t *object = json_pack("{so so sb}", "connections", json_count(totals->connections),
                               "pending_handshakes", json_count(totals->pending_handshakes),
                               "holding", totals->holding);
#define ADD_COUNTER(name, help)                                                                    \
    json_object_set_new(object, #name, json_count(totals->counters.name));
    INGEST_COUNTERS(ADD_COUNTER)
    return object;
}

static json_t *stream_json(const stream_status *totals)
{
    json_t *object = json_pack("{sI}", "groups_behind", (json_int_t)totals->groups_behind);
    STREAM_COUNTERS(ADD_COUNTER)
    return object;
}

static json_t *shared_keys_json(const services *parts)
{
    json_t *vehicles = json_array();
    uint32_t count = parts->ingest ? registry_count_vehicles(parts->registry) : 0;
    for (uint32_t id = 1; id <= count && json_array_size(vehicles) < MAX_SHARED_KEYS; id++) {
        link_status link;
        if (ingest_link_status(parts->ingest, id, &link) && link.shared_key_us)
            json_array_append_new(vehicles, json_count(id));
    }
    return vehicles;
}

static json_t *own_totals(const services *parts)
{
    ingest_totals uplink = parts->ingest ? ingest_count(parts->ingest) : (ingest_totals){0};
    stream_status processing = stream_get_status(parts->stream);
    return json_pack("{so so so}", "ingest", ingest_json(&uplink), "stream",
                     stream_json(&processing), "shared_keys", shared_keys_json(parts));
}

call_result survey_serve_totals(void *context, bytes request, buffer *reply, error *err)
{
    (void)request, (void)err;
    json_t *totals = own_totals(((cluster *)context)->parts);
    put_document(reply, totals);
    json_decref(totals);
    return CALL_DONE;
}

static void add_figures(json_t *sums, json_t *figures)
{
    const char *name;
    json_t *figure;
    json_object_foreach (figures, name, figure) {
        json_t *sum = json_object_get(sums, name);
        if (json_is_true(figure))
            json_object_set(sums, name, figure);
        else if (json_is_integer(sum))
            json_integer_set(sum, json_integer_value(sum) + json_integer_value(figure));
    }
}

static void add_totals(void *sums, bytes rest)
{
    json_t *totals = take_document(&rest);
    add_figures(json_object_get(sums, "ingest"), json_object_get(totals, "ingest"));
    add_figures(json_object_get(sums, "stream"), json_object_get(totals, "stream"));
    json_array_extend(json_object_get(sums, "shared_keys"), json_object_get(totals, "shared_keys"));
    json_decref(totals);
}

json_t *survey_totals(const services *parts)
{
    if (!parts->cluster)
        return own_totals(parts);
    json_t *sums = json_pack("{so so s[]}", "ingest", ingest_json(&(ingest_totals){0}), "stream",
                             stream_json(&(stream_status){0}), "shared_keys");
    members_ask_all(parts->cluster->members, NODE_GATEWAY | NODE_WORKER, CALL_TOTALS, (bytes){0},
                    add_totals, sums);
    return sums;
}
