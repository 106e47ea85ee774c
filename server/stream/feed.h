/* The feed: a log on disk of all that pipelines publish, bounded by age and size.
 *
 * Publishing never waits for a reader. Each one holds only a place in the log, and is told when
 * that has expired. Places outlive a crash: the log is synced before each checkpoint, so whatever a
 * crash takes from it is published again from the journal. Safe from any thread.
 */
#pragma once

#include "server/stream/feed_entry.h"

typedef struct feed feed;

feed *feed_open(const char *folder, int64_t max_age_us, int64_t max_size, error *err);
/* Takes NULL. */
void feed_close(feed *self);

/* A second log, with a copy of all but the samples. Whoever wants only events reads little, and can
 * be far behind without keeping samples on disk. It is fed, synced and erased along with `self`. */
feed *feed_notes(feed *self);

/* Readers are woken only by feed_flush, which also drops what is too old. */
void feed_append(feed *self, const feed_entry *entry);
void feed_flush(feed *self, int64_t now_us);
/* Fails if anything appended since the call before may be lost: publish it again. */
bool feed_sync(feed *self, error *err);

typedef struct {
    uint64_t log;    /* random, so that a place in another log is never taken for one in this */
    uint64_t offset; /* of an entry */
} feed_place;

feed_place feed_start(feed *self);
feed_place feed_end(feed *self);

/* Replaces `entries` with some of those from `place` on, waiting up to `wait_us` for the first.
 * Offsets grow by the bytes taken from them. `place` may be moved over a restart's seam. False if
 * there is no such place, or no longer: it is then moved to where reading can go on. */
bool feed_read(feed *self, feed_place *place, int64_t wait_us, buffer *entries);

int64_t feed_size(feed *self);
int64_t feed_size_from(feed *self, feed_place place);

#define FEED_NO_HOLD UINT64_MAX

/* Lets a hold reach back this far, and until feed_hold is called holds everything. Call it before
 * the first flush. */
void feed_allow_holds(feed *self, int64_t max_age_us, int64_t max_size);
/* Keeps all from `offset` on, past the limits of feed_open. */
void feed_hold(feed *self, uint64_t offset);

/* Blanks the vehicle's entries, in the files too. Publishing goes on meanwhile. */
bool feed_erase(feed *self, uint32_t vehicle, error *err);
