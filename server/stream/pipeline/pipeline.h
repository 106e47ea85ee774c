/* One vehicle's way from the journal to the feed and to history.
 *
 *     entry -> lane (drops repeats) -> chain (waits for its catalog, its clock and its earlier
 *     records) -> reorder -> tracks (latest state, filling) and queries -> feed
 *
 * It writes to history only in pipeline_save and pipeline_wake, inside the caller's transaction, so
 * its state, its data and its journal position commit together. Catalogs alone are synced at once.
 * If history fails, free the pipeline, load it again, and replay the journal. Reads no clock.
 */
#pragma once

#include "common/base/hot_set.h"
#include "common/record/arena.h"
#include "server/apps/environment.h"
#include "server/journal/journal.h"
#include "server/stream/feed.h"
#include "server/stream/feed_items.h"
#include "server/stream/repaired.h"
#include "server/stream/settings.h"
#include "server/stream/shelf.h"
#include "server/stream/totals.h"

typedef struct query_book query_book;

/* What the pipelines of one thread share. */
typedef struct {
    const stream_settings *settings;
    history *store;
    shelf *catalogs;
    feed *feed;
    query_book *queries;          /* may be NULL */
    int64_t early_saves_us;       /* the time up to which queries have used their share of saves */
    struct registry *vehicles;    /* for their models; may be NULL */
    struct quality_desk *quality; /* starts NULL */
    const app_environment *apps;  /* NULL runs none */
    bool apps_are_deferred;       /* they only note what they have missed */
    int64_t apps_allowance;       /* samples that the late path may still read in this turn */
    stream_counters counters;

    /* Scratch space, which starts zeroed. */
    arena entry_arena, chain_arena;
    sample_list decoded, filled;
    repaired_list repaired;
    buffer encoded, payload;
    uint16_t track_hints[1024]; /* by key: where some vehicle last had that track */
} pipeline_host;

void pipeline_host_free(pipeline_host *self);

typedef struct pipeline pipeline;

/* From the vehicle's checkpoint, or empty. */
pipeline *pipeline_load(pipeline_host *host, uint32_t vehicle);
void pipeline_free(pipeline *self);

/* Takes the vehicle's entries in the journal's order, and skips those that its checkpoint covers.
 */
void pipeline_take(pipeline *self, const journal_entry *entry, journal_position position);
/* Replaces `hot` with what its next record is likely to need. */
void pipeline_note_hot(const pipeline *self, hot_set *hot);
/* Publishes what has waited long enough. True while more waits. */
bool pipeline_tick(pipeline *self, int64_t now_us);
/* For a boot whose Clock has not come. */
void pipeline_estimate_clock(pipeline *self, const boot_clock *estimate, int64_t now_us);

/* Between groups only: `position` is the last one taken. Saving ends the wait for stragglers. */
void pipeline_save(pipeline *self, journal_position position);
/* Goes on with the chains that waited, and saves. */
void pipeline_wake(pipeline *self, journal_position position);
/* Retracts a published event, unless it knows of it. Only while saving. */
void pipeline_disown(pipeline *self, const feed_note *event);
/* Frees what has been saved, and idle for a while. */
void pipeline_tidy(pipeline *self, int64_t now_us);

bool pipeline_is_saved(const pipeline *self);
/* The first group that a restart would need to replay for it; 0 for none. */
journal_position pipeline_unsaved_since(const pipeline *self);
/* So much is unsaved that it should not wait for its turn. */
bool pipeline_needs_saving(const pipeline *self);
/* Its applications have more history to run over, and each save does some of that. */
bool pipeline_is_behind(const pipeline *self);
/* How much history, at least; 0 where it is not behind. */
int64_t pipeline_behind_us(const pipeline *self);
/* What some chain waited for may have come. */
bool pipeline_needs_waking(const pipeline *self);
/* Whether another vehicle's catalog could wake it. */
bool pipeline_lacks_catalog(const pipeline *self);

vehicle_status pipeline_status(const pipeline *self);

typedef struct {
    const shelved *catalog; /* the caller returns it */
    sample sample;
} latest_sample;

typedef ARRAY(latest_sample) latest_list;

/* Appends the newest sample of each track that is no outlier and not in the future. */
void pipeline_latest(const pipeline *self, latest_list *latest);
