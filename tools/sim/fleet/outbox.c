#include "tools/sim/fleet/outbox.h"

#include "common/record/event_record.h"
#include "common/record/message.h"

#include <string.h>

static void let_go(outbox_entry *entries, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (--entries[i].encoded->holders == 0)
            free(entries[i].encoded);
}

void outbox_free(outbox *self)
{
    let_go(self->entries.items, self->entries.count);
    free(self->entries.items);
}

static void take(void *context, const written_record *record)
{
    outbox *self = context;
    shared_record *copy = memory_resize(NULL, 1, sizeof *copy + record->encoded.size);
    copy->holders = 1;
    memcpy(copy->data, record->encoded.data, record->encoded.size);
    array_push(&self->entries,
               (outbox_entry){copy, record->chain, (uint32_t)record->encoded.size, record->items});
}

record_sink outbox_sink(outbox *self)
{
    return (record_sink){take, self};
}

void outbox_add(outbox *self, Wire__Record record)
{
    record.lane = self->lane;
    record.number = outbox_last(self) + 1;
    buffer encoded = {0};
    message_append(&record.base, &encoded);
    take(self, &(written_record){.chain = record.number, .encoded = buffer_bytes(&encoded)});
    buffer_free(&encoded);
}

void outbox_add_event(outbox *self, const vehicle_event *event)
{
    Wire__Record head = WIRE__RECORD__INIT;
    head.lane = self->lane;
    head.number = outbox_last(self) + 1;
    head.time_us = event->time_us;
    buffer encoded = {0};
    event_record_append(head, event, &encoded);
    take(self, &(written_record){.chain = head.number, .encoded = buffer_bytes(&encoded)});
    buffer_free(&encoded);
}

static outbox_entry *entry_of(const outbox *self, uint64_t number)
{
    return &self->entries.items[number - self->deleted - 1];
}

void outbox_copy(outbox *self, outbox *source, uint32_t takers)
{
    for (uint64_t number = outbox_last(self) + 1; number <= outbox_last(source); number++) {
        outbox_entry *next = entry_of(source, number);
        next->encoded->holders++;
        array_push(&self->entries, *next);
        if (++next->copies == takers)
            outbox_mark(source, number);
    }
}

uint64_t outbox_load(const outbox *self, uint64_t number, buffer *record)
{
    if (number > self->deleted) {
        const outbox_entry *kept = entry_of(self, number);
        buffer_append(record, kept->encoded->data, kept->size);
        return number;
    }
    Wire__Absent absent = WIRE__ABSENT__INIT;
    absent.count = self->deleted - number + 1;
    absent.reason = WIRE__ABSENT__REASON__DELIVERED;
    Wire__Record stand_in = WIRE__RECORD__INIT;
    stand_in.number = number;
    stand_in.lane = self->lane;
    stand_in.body_case = WIRE__RECORD__BODY_ABSENT;
    stand_in.absent = &absent;
    message_append(&stand_in.base, record);
    return self->deleted;
}

static uint64_t items_through(const outbox *self, uint64_t through)
{
    uint64_t items = 0;
    for (uint64_t number = self->deleted + 1; number <= through; number++)
        items += entry_of(self, number)->items;
    return items;
}

void outbox_mark(outbox *self, uint64_t through)
{
    self->durable_items += items_through(self, through) - items_through(self, self->mark);
    self->mark = through;
    if (through <= self->deleted)
        return;

    /* The last chain stays, since it may still grow. */
    uint64_t first_kept = entry_of(self, MIN(through + 1, outbox_last(self)))->chain;
    size_t count = (size_t)(first_kept - self->deleted - 1);
    let_go(self->entries.items, count);
    self->deleted += count;
    self->entries.count -= count;
    memmove(self->entries.items, self->entries.items + count,
            self->entries.count * sizeof *self->entries.items);
}
