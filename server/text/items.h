/* The feed's entries as the items that subscribers and sinks get, and their JSON. */
#pragma once

#include "server/stream/access.h"
#include "server/stream/feed_items.h"
#include "server/text/spelling.h"

/* In the order of feed_kind, from 1; ends with NULL. */
extern const char *const ITEM_KIND_NAMES[];

static inline const char *item_kind_name(feed_kind kind)
{
    return ITEM_KIND_NAMES[kind - 1];
}

/* Borrows from the entry and from the reader. */
typedef struct {
    feed_kind kind;
    uint64_t id;
    uint32_t revision;
    bool is_retracted;
    int64_t time_us;
    uint64_t count; /* of its entry's items, up to and with this one */

    const signal_def *signal; /* NULL but for a sample */
    sample sample;
    sample_standing standing;
    feed_note note; /* for the other kinds */
} stream_item;

/* Starts with the first three, which it borrows, and the rest zeroed. */
typedef struct {
    stream *stream;
    selection signals;     /* with its patterns alone */
    const json_t *renames; /* from a signal's name to the one that items give; may be NULL */

    history *store;                   /* opened when it is first needed */
    bool is_at_work, is_any_withheld; /* since the last rest */
    spelling_list spellings;
    ARRAY(signal_def *) renamed;
} item_reader;

void item_reader_free(item_reader *self);

/* NULL on failure. Valid until the next rest. */
history *item_reader_store(item_reader *self, error *err);
/* After each batch of entries. PostgreSQL has too few connections for one to each subscriber. */
void item_reader_rest(item_reader *self);

typedef void item_taker(void *context, const stream_item *item);

/* Gives `take` each of the entry's items, but for samples of signals that are not chosen. */
bool item_reader_read(item_reader *self, feed_entry entry, item_taker *take, void *context,
                      error *err);

/* All its members, without braces. `vehicle` is the name as JSON. */
void put_item_members(buffer *out, item_reader *from, const stream_item *item, const char *vehicle);
