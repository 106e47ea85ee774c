/* The journal, the pipelines and history in a scratch folder, with no threads and a made-up clock.
 * One vehicle sends; its catalog has the signals below. Every call asserts that it works.
 */
#pragma once

#include "common/record/chain_writer.h"
#include "server/stream/archive/scan.h"
#include "server/stream/worker.h"

enum { RIG_VEHICLE = 1, SPEED = 0, GEAR = 1, LEVEL = 2 /* under a dead band; silent for 10 s */ };

/* The clock starts an hour after this. */
#define RIG_START_US (INT64_C(1700000000) * SECOND_US)

typedef struct {
    entry_kind kind;
    uint64_t epoch;
    buffer payload;
} rig_entry;

/* Starts zeroed. */
typedef ARRAY(rig_entry) entry_script;

/* Writes one lane's records into a script. Starts with all but `writer`. */
typedef struct {
    entry_script *script;
    uint64_t epoch;
    Wire__Lane lane;
    uint64_t boot;
    bool is_import;
    uint64_t next_number; /* 0 is 1 */
    chain_writer *writer;
} rig_lane;

typedef struct {
    char *folder, *location; /* of history */
    stream_settings settings;
    catalog *catalog;
    moment now;
    journal *journal;
    journal_reader *reader;
    pipeline_host host;
    worker *worker;
    feed_place place;
    buffer text;
} stream_rig;

/* Each rig of a test needs a name of its own. */
stream_rig *rig_open(const char *name);
void rig_close(stream_rig *self);
/* Loses all that is only in memory, and replays the journal. */
void rig_crash(stream_rig *self);

sample measured(uint32_t signal, double second, uint64_t raw);
/* A sample of SPEED for each second in the range, with the second as its raw value: one record. */
void write_speeds(stream_rig *rig, rig_lane *lane, int from, int to);
void write_samples(stream_rig *rig, rig_lane *lane, const sample *samples, size_t count);
void write_catalog(const stream_rig *rig, rig_lane *lane);
/* Gives it the lane's next number. */
void write_record(rig_lane *lane, Wire__Record record);
/* The lane's next samples open a new chain. Call it last, too. */
void end_chain(rig_lane *lane);
void script_free(entry_script *self);

/* Each journals one group, and processes it. */
void rig_send(stream_rig *self, const rig_entry *entry);
/* Also empties the script. */
void rig_send_all(stream_rig *self, entry_script *script);
void rig_wait(stream_rig *self, int64_t duration_us);
/* All that can be. Gives how many samples. */
uint64_t rig_compact(stream_rig *self);

/* Samples as "second:value" with a letter for what is special (f filled, o outlier, i invalid; in
 * the feed also L late, F future, R retracted), each followed by a space. Valid until the next. */
const char *rig_history(stream_rig *self, const char *signal);
const char *rig_query(stream_rig *self, const scan_query *query);
const char *rig_latest(stream_rig *self);
/* What is new in the feed; other items as "event", "health" and "revised:FROM-TO". */
const char *rig_feed(stream_rig *self);
/* As "second:type". */
const char *rig_events(stream_rig *self);
vehicle_totals rig_totals(stream_rig *self);
/* The first column of the first row of a query on history. */
int64_t rig_count(const stream_rig *self, const char *query);

/* What most tests start from: a rig, a script, and the lanes of one epoch that write into it. */
typedef struct {
    stream_rig *rig;
    entry_script script;
    rig_lane live, backlog, events;
} stream_scene;

/* Starts a zeroed `self`. With `has_catalog`, the server has been sent that. */
void scene_open(stream_scene *self, const char *name, bool has_catalog);
void scene_close(stream_scene *self);
/* Sends the script's entry at that index. */
void scene_send(stream_scene *self, size_t index);
void write_event(rig_lane *lane, double second, const char *type);

/* Opens a test with `scene` and its `rig`. */
#define SCENE(has_catalog)                                                                         \
    stream_scene scene = {0};                                                                      \
    scene_open(&scene, __func__, has_catalog);                                                     \
    stream_rig *rig = scene.rig
