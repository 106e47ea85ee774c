/* A seeded working day of a taxi, as records for a stream rig, and what applications made of it. */
#pragma once

#include "common/base/random.h"
#include "tests/support/stream_rig.h"

/* Opens the scene with a catalog of a car's signals, and with those applications. */
void taxi_scene_open(stream_scene *scene, const char *name, const app_environment *apps);

typedef struct {
    uint64_t seed;
    int duration_s;
    bool is_flawed; /* with holes, jumps, invalid samples, and repeats from another epoch */
} taxi_day;

/* Drives, stands and is switched off, with shifts, orders and fares. In order of time. */
void taxi_day_write(stream_scene *scene, taxi_day day);

/* Shuffles the script and sends it, with repeats, crashes, waits of a day and compaction. */
void scene_send_in_disorder(stream_scene *scene, prng *random);
/* Each entry when its time has come. */
void scene_send_in_order(stream_scene *scene);

/* Saves until the applications have caught up. */
void rig_settle(stream_rig *rig);

/* Each settles, and appends a line for each item, with its id and its content. */
void spell_results(stream_rig *rig, buffer *out);
void spell_events(stream_rig *rig, buffer *out);
/* By bucket and driver. */
void spell_totals(stream_rig *rig, buffer *out);
/* Over all time; `driver` may be NULL. */
double rig_total(stream_rig *rig, const char *name, const char *driver);

/* Asserts that a subscriber who has read the whole feed, and kept each id's highest revision, holds
 * just the events and results that history has. Gives how many of them it was told were retracted.
 */
size_t assert_subscriber_agrees(stream_rig *rig);

/* Shows where they first differ. Frees both. */
void assert_same_lines(buffer *found, buffer *expected);
