/* A pipeline, as its own files see it. */
#pragma once

#include "common/signal/event.h"
#include "proto/checkpoint.pb-c.h"
#include "server/journal/mark.h"
#include "server/stream/chain_cursor.h"
#include "server/stream/feed_items.h"
#include "server/stream/pipeline/patience.h"
#include "server/stream/pipeline/pieces.h"
#include "server/stream/pipeline/pipeline.h"
#include "server/stream/pipeline/quality.h"
#include "server/stream/pipeline/reorder.h"
#include "server/stream/pipeline/tracks.h"

typedef struct {
    chain_info info;
    buffer records;
    chain_cursor cursor;
    bool is_unsaved;
} chain;

typedef struct {
    lane_name name;
    lane_mark seen;
    Wire__Counters *reported; /* NULL until it has a health report */
    int64_t received_us;
    bool is_unsaved;
    bool is_stored; /* else history has none of its chains */
    ARRAY(chain *) chains;
    reorder order;
    overtakings overtaken;
} lane;

/* An event, or an entry that this server cannot read, until it is saved. */
typedef struct {
    bool is_event;
    lane_name from;
    entry_kind kind;
    stored_event event; /* for either: its time of receipt, and bytes that it owns */
} unsaved_item;

typedef struct query_watch query_watch;
typedef struct vehicle_privacy vehicle_privacy;
typedef struct vehicle_apps vehicle_apps;

struct pipeline {
    pipeline_host *host;
    uint32_t vehicle;
    journal_position saved_through, unsaved_since;
    int64_t now_us;

    vehicle_status status;
    patience patience;
    track_table tracks;
    piece_box pieces;
    ARRAY(lane *) lanes;
    query_watch *queries; /* NULL while it has none */
    uint64_t query_revision;
    vehicle_privacy *privacy; /* NULL unless it withholds positions, or has something to save */
    vehicle_quality *quality;
    vehicle_apps *apps; /* NULL until it has data for them */

    bool is_unsaved;
    size_t unsaved_bytes;
    ARRAY(unsaved_item) items;
    clock_list clocks;
    ARRAY(uint64_t) removed_sources;

    bool must_wake, lacks_catalog;
    size_t shelf_count; /* when a catalog was first lacked */
};

/* lanes.c */
lane *lane_open(pipeline *self, const lane_name *name);
void lane_free(lane *self);
/* Hands a batch whose turn has come to the stages that follow. */
void pass_on(pipeline *self, const batch *whole);
/* Publishes what is due, or all. */
void lane_release(pipeline *self, lane *from, bool all);

/* posted.c: appends an ENTRY_POSTED's record with its number. */
bool number_posted(pipeline *self, const journal_entry *entry, buffer *numbered);

/* privacy.c */
void privacy_load(pipeline *self);
void privacy_free(pipeline *self);
bool privacy_hides(const pipeline *self, const signal_def *signal, int64_t time_us);
/* Takes the withheld samples out. */
void privacy_sift(const pipeline *self, batch *next);
/* May replace the note's body, which is the host's `encoded`. */
void privacy_take_event(pipeline *self, const Wire__Event *event, feed_note *note);
bool privacy_take_order(pipeline *self, const journal_entry *entry);
bool privacy_wants_saving(const pipeline *self);
/* While saving, once history has all the samples, and before the tracks settle. */
void privacy_settle(pipeline *self);

/* chains.c */
chain *chain_open(pipeline *self, lane *within, uint64_t first);
void chain_free(chain *self);
/* Before the lane's mark has the record. */
chain *chain_add(pipeline *self, lane *within, const Wire__Record *record, bytes encoded);
/* Reads as far as it can. */
void chain_advance(pipeline *self, lane *within, chain *moving);

/* notes.c: the records that are no samples or frames */
void take_note(pipeline *self, lane *from, const Wire__Record *record, int64_t offset_us);
void take_clock(pipeline *self, const Wire__Clock *clock);
void take_absent(pipeline *self, const lane *from, const Wire__Record *record);
void take_unknown(pipeline *self, const lane_name *from, const journal_entry *entry);
bool find_clock(pipeline *self, uint64_t boot, int64_t *offset_us);
/* For what the server itself has to say about a vehicle. Gives the event's id. */
uint64_t raise_event(pipeline *self, const lane_name *from, const vehicle_event *event);
uint64_t take_event(pipeline *self, const lane_name *from, const Wire__Event *event,
                    int64_t time_us);
uint64_t note_id(const pipeline *self, int64_t time_us, bytes body);
void publish_note(pipeline *self, feed_kind kind, const feed_note *note);
/* Takes a saved event back. Only while saving. */
void retract_event(pipeline *self, const event_key *key);
/* Tells subscribers where history has changed since the last call. */
void publish_revision(pipeline *self);

/* queries.c */
void queries_take(pipeline *self, const batch *next);
void queries_lose_samples(pipeline *self, int64_t from_us, int64_t to_us);
bool queries_want_saving(const pipeline *self);
/* While saving, once history has all the samples and events: runs the dirty stretches again. */
void queries_settle(pipeline *self);
void queries_free(pipeline *self);

/* apps.c */
/* What the tracks have just given out. */
void apps_take(pipeline *self, bool is_imported);
/* One that was not known before. */
void apps_take_event(pipeline *self, const Wire__Event *message, int64_t time_us, uint64_t source);
void apps_recompute(pipeline *self, int64_t from_us, int64_t to_us);
bool apps_want_saving(const pipeline *self);
/* While saving, once history has all the samples and events, and the tracks have settled. */
void apps_settle(pipeline *self);
Saved__Applications *apps_save(const pipeline *self, arena *scratch);
/* Takes NULL. */
void apps_restore(pipeline *self, const Saved__Applications *saved);
void apps_note_hot(const pipeline *self, hot_set *hot);
void apps_free(pipeline *self);

/* checkpoint.c: writes the unsaved items. */
void save_items(pipeline *self);

static inline bool is_valid_time(int64_t time_us)
{
    return time_us >= -TIME_LIMIT_US && time_us <= TIME_LIMIT_US;
}
