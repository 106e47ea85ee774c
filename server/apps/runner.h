/* Runs all applications for one vehicle: samples and events in, outputs out. Live data and
 * stretches of history go through it alike. Does no I/O and reads no clock.
 *
 * Time is cut into slices of one bucket. As the first view of each is made, the runner puts out the
 * totals of the slice before and its own state, from which that slice can be run again.
 */
#pragma once

#include "common/base/hot_set.h"
#include "common/record/catalog.h"
#include "server/apps/environment.h"
#include "server/apps/inbox.h"
#include "server/apps/output.h"
#include "server/apps/sums.h"

/* Before all times. */
#define NOT_BEGUN_US INT64_MIN

/* All that is saved. The states are one block: the fusion's, then each application's. */
typedef struct {
    int64_t slice_us;  /* that the totals are of */
    int64_t closed_us; /* every second before it has had its view */
    sum_table totals;
    uint8_t *states;
} runner_memory;

typedef struct {
    const app_environment *environment;
    uint32_t vehicle;
    runner_memory memory;
    inbox waiting;       /* add only what is not before `closed_us` */
    output_list outputs; /* the caller takes them away */
    ARRAY(view_sample) scratch;
    bool only_fuses; /* it makes views to show, and runs no application */

    /* From the directory, and for how long they hold. */
    double *settings;
    char assigned_driver[VIEW_NAME_SIZE];
    uint64_t revision;
    int64_t looked_up_us, valid_until_us;
} app_runner;

/* From an OUTPUT_STATE or runner_save; or, with no bytes, from nothing. A part that was saved by
 * another version starts anew. */
app_runner *runner_new(const app_environment *environment, uint32_t vehicle, bytes saved);
void runner_free(app_runner *self);
void runner_note_hot(const app_runner *self, hot_set *hot);
/* Replaces what `saved` holds. What waits is not part of it. */
void runner_save(const app_runner *self, buffer *saved);

/* Makes the views of the seconds that end by `until_us`, and gives how many. */
size_t runner_advance(app_runner *self, int64_t until_us);
/* Puts out what would follow if nothing more came: the outputs of what waits, the results under way
 * and the totals so far. Shows that view to those who watch. Leaves the runner as it was. */
void runner_preview(app_runner *self);
/* The same, but puts out nothing. */
void runner_glance(app_runner *self);
/* For a run that ends before the present: makes the last views, and puts out their totals. */
void runner_end_slice(app_runner *self);
/* Shows the latest view to the applications that watch. */
void runner_show(const app_runner *self);

/* Whether views carry events of that type. */
bool runner_reads(const char *event_type);
/* False for a sample that views leave out. `signal` is its view_signal. */
bool runner_input(const catalog *origin, view_signal signal, const sample *item,
                  const signal_def *def, double value, fusion_input *input);
