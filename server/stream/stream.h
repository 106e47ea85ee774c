/* Everything between the journal and the user: a pipeline for each vehicle, the live feed, history,
 * and its upkeep. It runs two threads of its own; every call here is safe from any thread.
 */
#pragma once

#include "common/base/hash.h"
#include "server/journal/journal.h"
#include "server/stream/pipeline/pipeline.h"

typedef struct stream stream;

/* Opens FOLDER/history.db, and goes on in the journal from where it was. Stop it before the
 * journal is closed, and after the last call to it. */
stream *stream_start(const char *folder, const stream_settings *settings, journal *source,
                     error *err);
void stream_stop(stream *self);

/* Neither waits for the pipelines. While the disk is nearly full, nothing more may be journaled. */
bool stream_has_catalog(stream *self, const content_hash *hash);
bool stream_disk_is_full(stream *self);

typedef struct {
    stream_counters counters;
    int64_t groups_behind; /* in the journal, and not yet processed */
    int64_t history_bytes, feed_bytes, disk_free_bytes;
    double disk_days_left; /* negative while history does not grow */
} stream_status;

stream_status stream_get_status(stream *self);

/* All zero for a vehicle that has sent nothing. End it with vehicle_status_free. */
vehicle_status stream_vehicle_status(stream *self, uint32_t vehicle);

/* These three first wait until all that is in the journal now has been processed, and fail, saying
 * how far behind that is, after a minute. */

bool stream_latest(stream *self, uint32_t vehicle, latest_list *latest, error *err);
/* A connection to history, in which the vehicle is saved up to now. Close it before the stream. */
history *stream_history(stream *self, uint32_t vehicle, error *err);
/* Deletes the vehicle's samples, captures, events and state from every file and from the feed. */
bool stream_erase(stream *self, uint32_t vehicle, error *err);

const stream_settings *stream_get_settings(const stream *self);
shelf *stream_catalogs(stream *self);
feed *stream_feed(stream *self);
/* For decoding what the feed holds: history as it is, with no wait. */
history *stream_connect(stream *self, error *err);
void stream_count_expired_cursor(stream *self);
