/* Takes the records of an import into the journal; see server/stream/import.h. */
#include "common/base/clock.h"
#include "common/record/arena.h"
#include "common/record/message.h"
#include "proto/exchange.pb-c.h"
#include "server/api/routes.h"
#include "server/journal/group.h"
#include "server/journal/mark.h"
#include "server/stream/access.h"
#include "server/stream/import.h"

#include <string.h>

static bool is_importable(bytes encoded, arena *memory)
{
    if (encoded.size > RECORD_MAX_SIZE)
        return false;
    ProtobufCAllocator allocator = arena_allocator(memory);
    const Wire__Record *record = wire__record__unpack(&allocator, encoded.size, encoded.data);
    number_run numbers;
    if (!record || !record_numbers(record, &numbers) || record->boot != 0)
        return false;
    if (record->lane == WIRE__LANE__EVENTS)
        return record->body_case == WIRE__RECORD__BODY_EVENT ||
               record->body_case == WIRE__RECORD__BODY_CATALOG_PIECE;
    return record->lane == WIRE__LANE__BACKLOG &&
           (record->body_case == WIRE__RECORD__BODY_SAMPLES ||
            record->body_case == WIRE__RECORD__BODY__NOT_SET);
}

static bytes with_action(import_action action, bytes content, arena *memory)
{
    uint8_t *payload = arena_take(memory, 1 + content.size);
    payload[0] = (uint8_t)action;
    if (content.size > 0)
        memcpy(payload + 1, content.data, content.size);
    return (bytes){payload, 1 + content.size};
}

static bool read_entries(request *call, uint32_t vehicle, arena *memory, entry_list *entries)
{
    bool replace = false;
    if (!request_query_switch(call, "replace", &replace))
        return false;
    bytes body = request_body(call);
    ProtobufCAllocator allocator = arena_allocator(memory);
    const Wire__Upload *upload = wire__upload__unpack(&allocator, body.size, body.data);
    if (!upload || upload->epoch == 0)
        return reply_error(call, HTTP_BAD_REQUEST, "expected a protobuf Upload with an epoch");
    journal_entry entry = {ENTRY_IMPORT, vehicle, upload->epoch, clock_utc_us(),
                           with_action(IMPORT_REMOVE, (bytes){0}, memory)};
    if (replace)
        array_push(entries, entry);
    for (size_t i = 0; i < upload->n_records; i++) {
        bytes record = from_binary(upload->records[i]);
        if (!is_importable(record, memory))
            return reply_error(call, HTTP_BAD_REQUEST,
                               "record %zu: expected samples in the backlog lane, or an event or a "
                               "catalog's piece in the events lane, numbered and in UTC",
                               i + 1);
        entry.payload = with_action(IMPORT_RECORD, record, memory);
        array_push(entries, entry);
    }
    return true;
}

/* So that live data never queues behind more than one request of an import. */
static bool wait_for_turn(request *call, uint32_t vehicle)
{
    error err;
    return stream_catch_up(request_services(call)->stream, vehicle, &err) ||
           reply_error(call, HTTP_UNAVAILABLE, "%s", err.text);
}

static void store(request *call, const entry_list *entries)
{
    const services *parts = request_services(call);
    error err;
    if (stream_disk_is_full(parts->stream))
        reply_error(call, HTTP_DISK_FULL, "the server's disk is nearly full");
    else if (!journal_append(parts->journal, entries->items, entries->count, &err))
        reply_error(call, HTTP_INTERNAL_ERROR, "%s", err.text);
    else
        reply_json(call, HTTP_OK, json_object());
}

void route_import(request *call)
{
    vehicle_info vehicle;
    arena memory = {0};
    entry_list entries = {0};
    if (request_vehicle(call, request_path(call, "name"), &vehicle) &&
        read_entries(call, vehicle.id, &memory, &entries) && wait_for_turn(call, vehicle.id))
        store(call, &entries);
    free(entries.items);
    arena_free(&memory);
}
