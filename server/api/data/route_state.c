/* A vehicle's latest samples, and the erasure of its data. */
#include "server/api/routes.h"

#include "common/base/log.h"
#include "server/api/data/erase_copies.h"
#include "server/api/data/query.h"
#include "server/stream/archive/segment.h"
#include "server/text/json_values.h"
#include "server/text/spelling.h"

#include <string.h>

static const signal_def *signal_of(const latest_sample *latest)
{
    return &latest->catalog->signals->items[latest->sample.signal];
}

static int by_name(const void *a, const void *b)
{
    const latest_sample *left = a, *right = b;
    int order = strcmp(signal_of(left)->name, signal_of(right)->name);
    order = order ? order : strcmp(signal_of(left)->interface, signal_of(right)->interface);
    return order ? order : left->sample.sender - right->sample.sender;
}

static void put_latest(buffer *out, latest_list *latest, name_patterns patterns)
{
    if (latest->count > 0)
        qsort(latest->items, latest->count, sizeof *latest->items, by_name);
    selection signals = {patterns};
    spelling_list spellings = {0};
    size_t written = 0;
    for (size_t i = 0; i < latest->count; i++) {
        const uint32_t *numbers = selection_numbers(&signals, latest->items[i].catalog);
        sample item = latest->items[i].sample;
        item.signal = numbers ? numbers[item.signal] : SIGNAL_UNWANTED;
        if (item.signal == SIGNAL_UNWANTED)
            continue;
        put_text(out, written++ ? ",\n{" : "\n{");
        put_sample_members(out, &spellings, &signals, &item, false);
        const signal_def *signal = signal_of(&latest->items[i]);
        int64_t beat_us = MAX(signal->period_us, signal->longest_silence_us);
        if (beat_us)
            buffer_printf(out, ",\"beat_s\":%g", (double)beat_us / SECOND_US);
        put_text(out, "}");
    }
    spelling_list_free(&spellings);
    selection_free(&signals);
}

static void reply_latest(request *call, uint32_t vehicle, name_patterns patterns)
{
    latest_list latest = {0};
    error err;
    if (!stream_latest(request_services(call)->stream, vehicle, &latest, &err)) {
        reply_error(call, HTTP_UNAVAILABLE, "%s", err.text);
        return;
    }
    buffer body = {0};
    put_text(&body, "{\"samples\":[");
    put_latest(&body, &latest, patterns);
    put_text(&body, "\n]}\n");
    reply_bytes(call, HTTP_OK, "application/json", buffer_bytes(&body));
    buffer_free(&body);
    for (size_t i = 0; i < latest.count; i++)
        shelf_return(latest.items[i].catalog);
    free(latest.items);
}

void route_latest(request *call)
{
    vehicle_info vehicle;
    text_list patterns = {0};
    if (request_vehicle(call, request_path(call, "name"), &vehicle) &&
        query_texts(call, "signal", &patterns))
        reply_latest(call, vehicle.id, patterns_of(&patterns));
    text_list_free(&patterns);
}

void route_erase(request *call)
{
    vehicle_info vehicle;
    error err;
    if (!request_vehicle(call, request_path(call, "name"), &vehicle))
        return;
    if (!stream_erase(request_services(call)->stream, vehicle.id, &err) ||
        !erase_copies(request_services(call), vehicle.id, &err)) {
        reply_error(call, HTTP_UNAVAILABLE, "the erasure is not complete; repeat it: %s", err.text);
        return;
    }
    log_info("%s: its data was erased, with the token %s", vehicle.name, request_token(call)->name);
    reply_json(call, HTTP_OK,
               json_pack("{so sb}", "name", json_text(vehicle.name), "erased", true));
}
