/* A vehicle's applications, as apps*.c see them. */
#pragma once

#include "server/apps/runner.h"
#include "server/store/results.h"
#include "server/stream/pipeline/state.h"

struct vehicle_apps {
    app_runner *runner;  /* the live one; NULL until it is needed */
    app_runner *lookout; /* in its place while overload defers them, so that the map stays live */
    size_t raised;       /* of its outputs, how many have been looked at for events */
    int64_t newest_us;   /* of the samples and events that were not dated in the future */
    int64_t sample_us;   /* of the newest sample that the runner took */
    int64_t hold_us;     /* how far its signals have been seen to lag each other */
    stretch_set dirty;
    stretch_set future; /* dirty once its time has come */
    bool is_behind;     /* it has dirty stretches that should not wait for its next checkpoint */
    bool is_listed;     /* as behind, in history */

    /* The runner at the last save. History has all that it made before these. */
    buffer saved, saved_inbox;
    int64_t saved_slice_us, saved_closed_us;

    content_hash catalog;   /* that `signals` is for */
    ARRAY(uint8_t) signals; /* each one's view_signal, plus 1; 0 until it is looked up */
};

/* apps.c */
void apps_adopt(vehicle_apps *self, app_runner *runner);

/* apps_output.c: replaces what history has for a range of time with what was made now. What is not
 * made again is retracted, but only at the end, since it may just have moved.
 *
 * While the late path is part of the way through, the old run and the new may make one output at
 * two times. The earlier stands, and the later time is contested: it has to be run again. */
typedef struct {
    pipeline *pipeline;
    output_key_list doomed;
    int64_t opened_us, cleared_us; /* the range so far */
    enum { MADE_LIVE, MADE_LIVE_WHILE_DIRTY, MADE_AGAIN } origin;
    stretch contested;
} replacement;

/* From a runner's memory on, to `to_us`. */
void replacement_open(replacement *self, int64_t slice_us, int64_t closed_us, int64_t to_us);
/* Spares the state that is saved for the slice at `kept_us`. */
void replacement_extend(replacement *self, int64_t kept_us, int64_t to_us);
void replacement_put(replacement *self, app_output *output);
void replacement_finish(replacement *self);
/* Publishes an OUTPUT_EVENT, and notes its id. */
void raise_output(pipeline *self, app_output *output);

/* apps_rerun.c: runs the dirty stretches again, as far as the host's allowance goes. Gives whether
 * it ran any. */
bool apps_rerun(pipeline *self, replacement *changes);
