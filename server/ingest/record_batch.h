/* The records that wait for the next commit. Each new one is added to the marks at once, which is
 * how a duplicate is known; the commit's outcome then makes the marks stand or go back. */
#pragma once

#include "common/record/arena.h"
#include "server/journal/group.h"
#include "server/journal/mark_table.h"

/* Starts zeroed but for `marks`. */
typedef struct {
    mark_table *marks;
    entry_list entries;
    size_t size; /* of their payloads */
    arena payloads, scratch;
} record_batch;

typedef enum {
    RECORD_ADDED,
    RECORD_DUPLICATE,
    RECORD_DEFERRED,
    RECORD_THROTTLED,
    RECORD_MALFORMED,
} record_outcome;

void record_batch_free(record_batch *self);
void record_batch_clear(record_batch *self);

/* Copies the payload, if it is new and its lane is not refused. Sets that lane's bit in `lanes`. */
record_outcome record_batch_add(record_batch *self, journal_entry entry, uint32_t refused_lanes,
                                uint32_t *lanes);
