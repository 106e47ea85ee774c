/* What the stream counts. Each table has a row for each figure: its name, and what it means. */
#pragma once

#include "proto/record.pb-c.h"

/* clang-format off */

/* For one vehicle, since it was enrolled or erased; exact across crashes. Checkpoints keep them in
 * this order, so a new one goes last. */
#define VEHICLE_TOTALS(ROW) \
    ROW(samples_stored, "Samples that came and were decoded, of any quality") \
    ROW(samples_outlier, "Of those, outliers") \
    ROW(samples_invalid, "Of those, invalid ones") \
    ROW(samples_imported, "Of those, imported ones") \
    ROW(samples_shed, "Samples that the vehicle shed from a full spool") \
    ROW(frames_shed, "Captured frames that it shed") \
    ROW(events_shed, "Events that it shed") \
    ROW(events_stored, "Events that came") \
    ROW(gaps, "Runs of records that the vehicle no longer had") \
    ROW(records_absent, "Records in those runs") \
    ROW(records_waiting, "Records that wait for an earlier one, a catalog or a clock") \
    ROW(records_undecodable, "Records that are kept, but cannot be decoded") \
    ROW(records_unknown, "Records that are kept, but of a kind that this server does not know")

/* For the whole server, since it started. */
#define STREAM_COUNTERS(ROW) \
    ROW(records, "Records read from the journal") \
    ROW(records_malformed, "Journal entries dropped because they are no record") \
    ROW(records_repeated, "Records dropped because history has them") \
    ROW(records_undecodable, "Records that cannot be decoded") \
    ROW(records_unknown, "Records of an unknown kind") \
    ROW(catalogs_refused, "Catalogs, or pieces of one, that were not valid") \
    ROW(samples, "Samples published") \
    ROW(samples_late, "Samples published after their turn") \
    ROW(samples_future, "Samples dated in the future") \
    ROW(samples_untracked, "Samples left out of latest state, for too many signals") \
    ROW(samples_flawed, "Samples published as outliers by the server's own verdict") \
    ROW(repair_restarts, "Times that repair took its state from history, after late data") \
    ROW(samples_filled, "Filled samples published") \
    ROW(samples_retracted, "Filled samples taken back") \
    ROW(events, "Events published") \
    ROW(events_retracted, "Events taken back after late data") \
    ROW(query_evaluations, "Evaluations of a query on samples that came in order") \
    ROW(query_reruns, "Stretches of history that queries were run on again") \
    ROW(quality_recounts, "Saves at which quality windows were counted again from history") \
    ROW(views, "Views that applications were given as data came in order") \
    ROW(application_reruns, "Stretches of history that applications were run on again") \
    ROW(deferrals, "Times that applications were deferred, for overload") \
    ROW(cursors_expired, "Gap notices given to subscribers") \
    ROW(checkpoints, "Vehicle checkpoints written") \
    ROW(samples_archived, "Samples compacted into columns") \
    ROW(rows_expired, "Chains, segments and events deleted by retention") \
    ROW(store_failures, "Times that history could not be read or written")

/* clang-format on */

#define TOTAL_FIELD(name, meaning) uint64_t name;

typedef struct {
    VEHICLE_TOTALS(TOTAL_FIELD)
} vehicle_totals;

typedef struct {
    STREAM_COUNTERS(TOTAL_FIELD)
} stream_counters;

void stream_counters_add(stream_counters *sum, const stream_counters *more);

typedef struct {
    vehicle_totals totals;
    Wire__Counters reported; /* the vehicle's own counters, summed over its epochs */
    Wire__Health *health;    /* the latest report, or NULL */
    int64_t health_us;       /* its time */
    int64_t received_us;     /* when the last record came; 0 for never */
    int64_t newest_us;       /* the time of the newest sample that is not in the future, or 0 */
} vehicle_status;

void vehicle_status_free(vehicle_status *self);
/* Takes NULL. */
Wire__Health *health_copy(const Wire__Health *source);
