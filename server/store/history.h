/* History: all that the server keeps of what vehicles said. Nothing here shows which database is
 * behind it, and nothing behind it reads the blobs.
 *
 * A connection is for one thread at a time; open as many as there are threads. The first failure
 * sticks: later reads find nothing, until history_check or history_commit reports it.
 */
#pragma once

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "common/record/limits.h"
#include "server/journal/partition.h"

typedef struct history history;

/* See location.h. */
history *history_open(const char *location, error *err);
void history_close(history *self);

void history_begin(history *self);
/* For what can be done again. A power cut may undo it, whole, until a later commit is synced. */
void history_begin_unsynced(history *self);
/* One snapshot for several reads. Keep it short: never wait for a client inside one. */
void history_begin_read(history *self);
/* Ends either; a write is synced. Rolls back on failure. */
bool history_commit(history *self, error *err);
void history_rollback(history *self);
bool history_check(history *self, error *err);
bool history_in_transaction(history *self);
/* Leaves the failure in place. */
bool history_has_failed(history *self);
/* For a blob that does not decode: makes that the failure. */
void history_report_damage(history *self, const char *what);

/* In a cluster. From now on each history_begin checks that caravan_cluster.leases has that lease at
 * that generation, and keeps it so until the transaction ends; if not, the transaction fails. Costs
 * no round trip. */
void history_fence(history *self, unsigned lease, int64_t generation);

/* Several transactions may write at once. Each takes these before it reads what it will change, in
 * this order, and holds them to its end:
 * - A vehicle, for its rows. Only the vehicles' pipelines lock more than one.
 * - The learners, for their states.
 * - The fleet's rows, for all that vehicles share: catalogs, labels, roll-ups and alerts. Adding or
 *   changing any but a roll-up takes it by itself. It is seldom needed, since...
 * - ...a transaction's last step may instead lock the cohorts whose roll-ups it changes, in rising
 *   order of `cohort_lock_order`.
 * Retention takes none, and passes over rows that are in use. */
bool history_has_many_writers(history *self);
void history_lock_vehicle(history *self, uint32_t vehicle);
void history_lock_learners(history *self);
void history_lock_fleet_rows(history *self);
void history_lock_cohort(history *self, uint64_t cohort);
/* Begins a transaction that has the vehicle and the fleet's rows, for others than its pipeline. It
 * never waits for one while it holds the other, since the pipeline may take them either way. */
void history_begin_with_fleet_rows(history *self, uint32_t vehicle);

static inline int32_t cohort_lock_order(uint64_t cohort)
{
    return (int32_t)(cohort & INT32_MAX);
}

/* Catalogs, which all vehicles share. */

typedef ARRAY(content_hash) hash_list;

void history_put_catalog(history *self, const content_hash *hash, bytes item);
bool history_get_catalog(history *self, const content_hash *hash, buffer *item);
void history_list_catalogs(history *self, hash_list *hashes);

/* Checkpoints. Positions are the journal's. A `get` replaces what its buffer holds. */

/* The checkpoint of every vehicle in those partitions covers the journal up to here. */
int64_t history_covered(history *self, partition_set partitions);
void history_set_covered(history *self, partition_set partitions, int64_t position);
int64_t history_highest_position(history *self);

void history_put_vehicle(history *self, uint32_t vehicle, int64_t position, bytes state);
/* Gives the position, or 0 where there is no checkpoint. */
int64_t history_get_vehicle(history *self, uint32_t vehicle, buffer *state);

typedef struct {
    uint32_t vehicle;
    uint32_t lane;
    uint64_t epoch;
    uint64_t source; /* names an import, so that it can be removed; 0 for the vehicle's own data */
} lane_name;

/* Also queues the lane for compaction, unless it is queued. */
void history_put_lane(history *self, const lane_name *name, int64_t received_us, bytes state);
bool history_get_lane(history *self, const lane_name *name, buffer *state);
/* Fills in the states of the epoch's lanes that are stored. */
void history_get_lanes(history *self, uint32_t vehicle, uint64_t epoch, buffer states[LANE_LIMIT]);

typedef struct {
    uint32_t vehicle;
    uint64_t boot;
    int64_t offset_us; /* UTC less the time since that boot */
} boot_clock;

typedef ARRAY(boot_clock) clock_list;

void history_put_clock(history *self, const boot_clock *clock, int64_t received_us);
/* Fills in the offset. */
bool history_get_clock(history *self, boot_clock *clock);
/* The boots that have no clock, and whose last chain came before `before_us`. The offset puts their
 * chains as late as their receipt allows. */
void history_list_clockless(history *self, int64_t before_us, clock_list *estimates);

/* Keeps what this server cannot read: a journal entry of that kind. */
void history_put_unknown(history *self, const lane_name *from, int kind, int64_t received_us,
                         bytes payload);

/* Hot data: chains, as their own records. */

/* On disk: never renumbered. A chain whose opening has not come is of the kind of its others. */
typedef enum { CHAIN_SAMPLES, CHAIN_FRAMES, CHAIN_NOTE /* an event or health report */ } chain_kind;

typedef struct {
    lane_name lane;
    uint64_t first; /* the number of its opening */
    chain_kind kind;
    uint32_t count;         /* records held */
    uint32_t readable;      /* how many of them, from the opening on, can be read */
    bool broken;            /* the others never can; else they wait */
    uint64_t samples;       /* in the readable ones */
    uint64_t boot;          /* while it waits for that boot's clock; else 0 */
    int64_t offset_us;      /* to add to its times */
    int64_t from_us, to_us; /* its first and last sample; else both the opening's time */
    int64_t received_us;
} chain_info;

typedef ARRAY(chain_info) chain_list;
typedef ARRAY(uint32_t) vehicle_list;

void history_put_chain(history *self, const chain_info *chain, bytes records);
/* Finds it by `lane` and `first`, and fills in the rest. */
bool history_get_chain(history *self, chain_info *chain, buffer *records);
/* False unless it was there, with that count of records. */
bool history_delete_chain(history *self, const chain_info *chain);

/* Lists append. These have records that wait, and come in order of time. */
void history_list_waiting(history *self, uint32_t vehicle, chain_list *chains);
void history_list_waiting_vehicles(history *self, vehicle_list *vehicles);
/* The readable chains after `after`, in order of (from_us, epoch, lane, first). */
void history_list_chains(history *self, const chain_info *after, size_t limit, chain_list *chains);

/* Cold data: segments, each the samples of one epoch and catalog within one UTC day. */

typedef struct {
    int64_t id; /* never used twice */
    uint32_t vehicle;
    uint64_t epoch, source;
    content_hash catalog;
    uint64_t samples;
    int64_t from_us, to_us, received_us;
} segment_info;

typedef ARRAY(segment_info) segment_list;

void history_put_segment(history *self, const segment_info *segment, bytes content);
/* Replaces what `part` holds. Costs about the part's size, not the segment's. */
bool history_read_segment(history *self, int64_t id, size_t offset, size_t size, buffer *part);
bool history_delete_segment(history *self, int64_t id);
/* Those that end at `from_us` or later and start before `to_us`, in order of their start. */
void history_list_segments(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us,
                           size_t limit, segment_list *segments);

/* Those queued for compaction longest, if since `before_us` or earlier. Gives how many. */
size_t history_list_queued_lanes(history *self, partition_set partitions, int64_t before_us,
                                 size_t limit, lane_name *names);
/* Takes it off the queue, unless its state has changed. */
void history_unqueue_lane(history *self, const lane_name *name, bytes state);
/* Its wholly readable chains of samples after the number `after`, in order. */
void history_list_lane(history *self, const lane_name *name, uint64_t after, size_t limit,
                       chain_list *chains);

/* Events. */

typedef struct {
    uint32_t vehicle;
    int64_t time_us;
    uint64_t id;     /* from its content */
    uint64_t source; /* an import, the tag of the query that the server found it by, or 0 */
    int64_t received_us;
    bytes body; /* an Event */
} stored_event;

void history_put_event(history *self, const stored_event *event);
/* From any source. */
bool history_has_event(history *self, const stored_event *event);
/* Hands over up to `limit` of the vehicle's events that follow `after` in order of (time, id taken
 * as signed) and lie before `to_us`, each once. Gives how many. */
size_t history_read_events(history *self, const stored_event *after, int64_t to_us, size_t limit,
                           void (*take)(void *context, const stored_event *event), void *context);

typedef struct {
    int64_t time_us;
    uint64_t id, source;
} event_key;

typedef ARRAY(event_key) event_key_list;

/* Appends those that have a source, from `from_us` through `to_us`, in order of time. */
void history_list_derived_events(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us,
                                 event_key_list *keys);
/* Deletes the event as far as it is from that source. If no other source has it either, counts a
 * retraction, replaces what `body` holds with its body, and gives true. */
bool history_retract_event(history *self, uint32_t vehicle, const event_key *key, int64_t now_us,
                           buffer *body);
uint32_t history_count_retractions(history *self, const stored_event *event);

/* Deleting. Each of the first two deletes a bounded number of rows, and gives how many. */

typedef struct {
    int64_t captures_us, samples_us, results_us;
} receipt_limits;

/* What was received before the limit for its kind. */
size_t history_expire(history *self, const receipt_limits *limits);
/* A vehicle's data. Its own lanes and clocks stay, which say only what has come. */
size_t history_erase(history *self, uint32_t vehicle);
/* All of an import. Widens `from_us` and `to_us` to the stretch that it had data in. */
void history_remove_source(history *self, uint32_t vehicle, uint64_t source, int64_t *from_us,
                           int64_t *to_us);

/* Outside a transaction. Copies the write-ahead log into the file, so that no commit has to. */
void history_fold_log(history *self);
/* Outside a transaction. Gives some free space back to the file system, where there is much or
 * `fully` is set. True if there may be more. */
bool history_shrink(history *self, bool fully);
/* Outside a transaction. Leaves no copy of deleted data in any file; PostgreSQL does both in its
 * own time. */
bool history_scrub(history *self, error *err);
/* Without free space. */
int64_t history_size(history *self);
