/* A vehicle's tracks, each one signal from one sender: their latest samples, and the last step
 * before the feed. It tells late and future samples from those in turn, and repairs the latter.
 *
 * Where the order of arrival may have changed a result, that stretch is revised: history has the
 * answer. The next save then takes repair's state from history, so what follows agrees again.
 */
#pragma once

#include "server/stream/pipeline/pipeline.h"
#include "server/stream/pipeline/reorder.h"
#include "server/stream/repair/repairer.h"
#include "server/stream/stretch.h"

enum { MAX_TRACKS = 16384 };

/* A sample dated more than this after its receipt is in the future. */
#define FUTURE_TOLERANCE_US (5 * MINUTE_US)

typedef struct {
    uint64_t key;
    const shelved *catalog; /* that the latest sample indexes */
    uint64_t epoch;         /* that it came in */
    sample latest;          /* no outlier; invalid where there have only been those */
    track_repair repair;
} track;

/* The filled samples between two measured ones. */
typedef struct {
    uint64_t key;
    int64_t from_us, to_us, beat_us;
} filled_gap;

/* Starts zeroed. */
typedef struct {
    ARRAY(track) tracks;    /* by key */
    ARRAY(filled_gap) gaps; /* the most recent, which a late sample can take back */
    repairer repair;
    const shelved *gap_catalog; /* of the pending gaps, or NULL */
    bool are_gaps_imported;
    int64_t newest_us;   /* of the samples in turn, once there are tracks */
    stretch unsure;      /* repair's state may be wrong for these times */
    stretch future;      /* of samples that history has, and that may soon be in turn */
    stretch_set revised; /* where history now differs from what was given out in turn */
} track_table;

void track_table_free(track_table *self);

/* Each publishes, and replaces the host's `repaired` with what it gave out. */
void tracks_take(track_table *self, pipeline_host *host, uint32_t vehicle, const batch *next);
/* While saving, once history has all the samples. After it, `revised` is complete. */
void tracks_settle(track_table *self, pipeline_host *host, uint32_t vehicle);

/* History has gained or lost samples there. */
void tracks_revise(track_table *self, const stream_settings *settings, int64_t from_us,
                   int64_t to_us);
/* Takes the saved track's share of its catalog, and works out its key. */
void tracks_restore(track_table *self, track saved);
/* Drops the tracks whose latest sample came from that import. */
void tracks_forget(track_table *self, uint64_t source);
/* Or from that period, without its end. */
void tracks_forget_period(track_table *self, int64_t from_us, int64_t to_us);
