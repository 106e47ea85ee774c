/* Everything between the journal and the user: a pipeline for each vehicle, the live feed, history,
 * and its upkeep. It runs threads of its own; every call here is safe from any thread.
 */
#pragma once

#include "common/base/hash.h"
#include "common/base/pulse.h"
#include "server/apps/environment.h"
#include "server/journal/journal.h"
#include "server/stream/settings.h"
#include "server/stream/totals.h"

typedef struct stream stream;
typedef struct query_book query_book;

/* All but the settings are borrowed. */
typedef struct {
    const char *location; /* of history; see server/store/location.h */
    const char *folder;   /* this server's own */
    const stream_settings *settings;
    journal *journal;
    query_book *queries;
    struct registry *vehicles;
    const app_environment *apps;
    const struct stream_peers *peers; /* NULL unless it is a cluster's node; see peers.h */
} stream_parts;

/* Goes on in the journal from where it was. Stop it before the journal is closed, and after the
 * last call to it. */
stream *stream_start(const stream_parts *parts, error *err);
void stream_stop(stream *self);

typedef struct {
    int64_t lag_us;
    uint64_t queued_bytes; /* of vehicles' records; 0 while a restart's replay goes on */
} stream_backlog;

/* What the pipelines have yet to take from the journal. Waits for nothing. */
stream_backlog stream_get_backlog(stream *self);

/* Under overload. Deferred applications later catch up from history. Neither waits. */
void stream_defer_applications(stream *self, bool defer);
bool stream_defers_applications(stream *self);

/* Neither waits for the pipelines. While the disk is nearly full, nothing more may be journaled. */
bool stream_has_catalog(stream *self, const content_hash *hash);
bool stream_disk_is_full(stream *self);

typedef struct {
    stream_counters counters;
    int64_t groups_behind; /* in the journal, and not yet processed */
    int64_t history_bytes, feed_bytes, disk_free_bytes;
    double disk_days_left; /* negative while history does not grow */
} stream_status;

/* While the pipelines hang, the counters are those of the last call. */
stream_status stream_get_status(stream *self);

typedef struct {
    pulse pipelines, checkpoints; /* of all threads together */
    const pulse *archive;
    int64_t groups_behind;
    int64_t failed_us; /* by clock_boot_us, when history last could not be written; or 0 */
} stream_pulses;

/* For the monitor: waits for nothing. */
stream_pulses stream_get_pulses(stream *self);

/* All zero for a vehicle that has sent nothing. End it with vehicle_status_free. */
vehicle_status stream_vehicle_status(stream *self, uint32_t vehicle);
