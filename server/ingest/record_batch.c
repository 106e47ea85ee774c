#include "server/ingest/record_batch.h"

#include <string.h>

void record_batch_free(record_batch *self)
{
    free(self->entries.items);
    arena_free(&self->payloads);
    arena_free(&self->scratch);
}

void record_batch_clear(record_batch *self)
{
    self->entries.count = self->size = 0;
    arena_clear(&self->payloads);
}

static bytes keep(record_batch *self, bytes payload)
{
    return (bytes){memcpy(arena_take(&self->payloads, payload.size), payload.data, payload.size),
                   payload.size};
}

/* The Absent for one part of its run. Only the first part has the count of items. */
static bytes cut_absent(record_batch *self, Wire__Record *record, number_run part)
{
    record->number = part.first;
    record->absent->count = part.last - part.first + 1;
    uint8_t *data = arena_take(&self->payloads, wire__record__get_packed_size(record));
    bytes cut = {data, wire__record__pack(record, data)};
    record->absent->items = 0;
    return cut;
}

record_outcome record_batch_add(record_batch *self, journal_entry entry, uint32_t refused_lanes,
                                uint32_t *lanes)
{
    if (entry.payload.size > RECORD_MAX_SIZE)
        return RECORD_MALFORMED;
    arena_clear(&self->scratch);
    ProtobufCAllocator allocator = arena_allocator(&self->scratch);
    Wire__Record *record = wire__record__unpack(&allocator, entry.payload.size, entry.payload.data);
    number_run numbers, missing;
    if (!record || !record_numbers(record, &numbers))
        return RECORD_MALFORMED;
    *lanes |= 1u << record->lane;
    if (refused_lanes >> record->lane & 1)
        return RECORD_THROTTLED;
    const lane_mark *marks = mark_table_find(self->marks, entry.vehicle, entry.epoch);
    if (!marks)
        return RECORD_DEFERRED;

    record_outcome outcome = RECORD_DUPLICATE;
    while (mark_find_missing(&marks[record->lane], numbers, &missing)) {
        if (!mark_table_add(self->marks, entry.vehicle, entry.epoch, record->lane, missing))
            return RECORD_DEFERRED;
        bool is_whole = missing.first == numbers.first && missing.last == numbers.last;
        entry.payload = is_whole ? keep(self, entry.payload) : cut_absent(self, record, missing);
        array_push(&self->entries, entry);
        self->size += entry.payload.size;
        outcome = RECORD_ADDED;
    }
    return outcome;
}
