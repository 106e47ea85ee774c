/* One lane's records, in memory until a mark covers their chain: a simulated vehicle's spool. */
#pragma once

#include "common/record/chain_writer.h"
#include "common/signal/event.h"

/* Twins share their records. */
typedef struct {
    uint32_t holders;
    uint8_t data[];
} shared_record;

typedef struct {
    shared_record *encoded;
    uint64_t chain;
    uint32_t size, items;
    uint32_t copies; /* that outbox_copy has made */
} outbox_entry;

/* Starts zeroed, but for `lane`. */
typedef struct {
    Wire__Lane lane;
    ARRAY(outbox_entry) entries; /* numbered from `deleted` + 1 */
    uint64_t deleted, mark;
    uint64_t durable_items; /* in the records up to `mark` */
} outbox;

void outbox_free(outbox *self);

static inline uint64_t outbox_last(const outbox *self)
{
    return self->deleted + self->entries.count;
}

/* Copies each record that it takes. They must come in order. */
record_sink outbox_sink(outbox *self);
/* Gives the lane's next number to a record that is a chain of one. */
void outbox_add(outbox *self, Wire__Record record);
void outbox_add_event(outbox *self, const vehicle_event *event);

/* Adds what `source` has beyond this one's last. `source` keeps a record for so many `takers`. */
void outbox_copy(outbox *self, outbox *source, uint32_t takers);

/* As record_store's `load` and `marked`. */
uint64_t outbox_load(const outbox *self, uint64_t number, buffer *record);
void outbox_mark(outbox *self, uint64_t through);
