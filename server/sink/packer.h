/* Reads the feed for one sink, and packs what its filters let through into messages.
 *
 * Samples and the other kinds come from two logs, each with its own cursor, so that an event never
 * queues behind a backlog of samples.
 */
#pragma once

#include "server/sink/target.h"
#include "server/stream/feed.h"

typedef enum { LOG_NOTES, LOG_SAMPLES, LOG_COUNT } sink_log;

feed *sink_log_of(const services *parts, sink_log log);
bool sink_reads_log(const sink_settings *settings, sink_log log);

typedef struct {
    feed_place place;
    uint64_t passed; /* items of the entry there */
} sink_cursor;

typedef struct {
    ARRAY(sink_message) messages;
    sink_cursor next[LOG_COUNT]; /* just after them */
    unsigned gaps;               /* of the messages, those that are gap notices */
    bool has_more;
} sink_batch;

typedef struct item_packer item_packer;

/* Borrows both. */
item_packer *item_packer_new(const services *parts, const sink_settings *settings);
void item_packer_free(item_packer *self);

/* Never waits. The batch may be empty, and is valid until the next call. NULL on failure. */
const sink_batch *item_packer_read(item_packer *self, const sink_cursor from[LOG_COUNT],
                                   error *err);
