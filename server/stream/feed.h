/* The live feed: a log in memory of all that pipelines publish, bounded by age and size.
 *
 * Publishing never waits for a subscriber. Each one holds only a place in the log, and is told when
 * that has expired. Safe from any thread.
 */
#pragma once

#include "common/base/buffer.h"

typedef struct feed feed;

/* Takes over the log that feed_close left at `path`, so that cursors outlive a clean restart. */
feed *feed_open(const char *path, int64_t max_age_us, int64_t max_size);
void feed_close(feed *self);

typedef struct {
    uint8_t kind; /* a feed_kind; 0 once erased */
    uint32_t vehicle;
    bytes payload;
} feed_entry;

/* Subscribers are woken only by feed_flush, which also drops what is too old. */
void feed_append(feed *self, const feed_entry *entry);
void feed_flush(feed *self, int64_t now_us);

void feed_erase(feed *self, uint32_t vehicle);
int64_t feed_size(feed *self);

typedef struct {
    uint64_t log;    /* random, so that a place in another log is never taken for one in this */
    uint64_t offset; /* of an entry */
} feed_place;

feed_place feed_start(feed *self);
feed_place feed_end(feed *self);

/* Replaces `entries` with some of those from `place` on, waiting up to `wait_us` for the first.
 * False if there is no such place, or no longer. */
bool feed_read(feed *self, feed_place place, int64_t wait_us, buffer *entries);
/* Takes the next of what feed_read gave. Offsets grow by the bytes taken. */
bool feed_take_entry(bytes *entries, feed_entry *entry);
