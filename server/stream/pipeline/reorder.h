/* Puts one lane's decoded records back in order.
 *
 * A batch is released once every record before it has come, or when it has waited its time. One
 * that comes after its turn is released at once. Does no I/O and reads no clock.
 */
#pragma once

#include "server/journal/mark.h"
#include "server/stream/shelf.h"

enum { REORDER_MAX_SAMPLES = 65536 }; /* beyond these, the first batch waits no longer */

typedef struct {
    uint64_t number;
    uint64_t epoch;
    bool is_imported;
    int64_t received_us;
    const shelved *catalog;
    sample *samples;
    size_t count;
} batch;

typedef struct {
    batch batch;
    int64_t since_us;
} waiting_batch;

/* Starts zeroed. */
typedef struct {
    uint64_t released; /* nothing waits for a number up to this */
    ARRAY(waiting_batch) waiting;
    size_t sample_count;
} reorder;

void reorder_free(reorder *self);

/* True if the batch can go at once, as nearly all can. Else it keeps a copy. `seen` is the numbers
 * that have come. */
bool reorder_pass(reorder *self, const batch *next, const lane_mark *seen, int64_t now_us);

/* The next batch that is due; end it with batch_free. */
bool reorder_pop(reorder *self, const lane_mark *seen, int64_t now_us, int64_t wait_us, batch *due);
void batch_free(batch *self);
