/* The late path. A dirty stretch is run again from the last state saved before it, until a slice
 * after it starts in the state that it had before: all that follows is then known to stand. A run
 * that gets to the present instead becomes the live runner.
 */
#include "server/stream/pipeline/apps_state.h"

#include "server/stream/archive/playback.h"

#include <string.h>

/* What opening a scan costs, in samples: it first reads what repair needs to remember. */
enum { OPENING_COST = 10000 };

typedef enum { RUN_GOES_ON, RUN_HAS_CONVERGED, RUN_IS_PUT_OFF } run_state;

typedef struct {
    pipeline *pipeline;
    replacement *changes;
    stretch dirty;
    app_runner *runner;
    buffer state;
    run_state outcome;
    int64_t put_off_us;
} run;

/* Gives the time to play from. */
static int64_t restore_runner(run *self)
{
    pipeline *owner = self->pipeline;
    const vehicle_apps *apps = owner->apps;
    int64_t from_us = self->dirty.from_us, slice_us = from_us;
    bool has_slice =
        history_find_slice(owner->host->store, owner->vehicle, &slice_us, &self->state);
    bool is_after_save = apps->saved_closed_us != NOT_BEGUN_US &&
                         from_us >= apps->saved_closed_us &&
                         (!has_slice || slice_us <= apps->saved_slice_us);
    self->runner = runner_new(owner->host->apps, owner->vehicle,
                              buffer_bytes(is_after_save ? &apps->saved : &self->state));
    const runner_memory *memory = &self->runner->memory;
    if (memory->slice_us == NOT_BEGUN_US) {
        self->changes->cleared_us = time_floor(from_us, BUCKET_US);
        return self->changes->cleared_us;
    }
    replacement_open(self->changes, memory->slice_us, memory->closed_us,
                     memory->slice_us + BUCKET_US);
    return memory->closed_us;
}

static bool has_converged(run *self, const app_output *state)
{
    const pipeline *owner = self->pipeline;
    int64_t slice_us = state->made_us;
    return slice_us > self->dirty.to_us && slice_us <= owner->apps->runner->memory.slice_us &&
           history_find_slice(owner->host->store, owner->vehicle, &slice_us, &self->state) &&
           bytes_equal(buffer_bytes(&self->state), buffer_bytes(&state->body));
}

static void begin_slice(run *self, app_output *state)
{
    pipeline *owner = self->pipeline;
    int64_t slice_us = state->made_us;
    if (self->changes->contested.exists)
        self->dirty.to_us = MAX(self->dirty.to_us, self->changes->contested.to_us);
    if (has_converged(self, state))
        self->outcome = RUN_HAS_CONVERGED;
    else if (owner->host->apps_allowance <= 0 && slice_us > self->dirty.from_us)
        self->outcome = RUN_IS_PUT_OFF;
    replacement_extend(self->changes, slice_us,
                       slice_us + (self->outcome == RUN_GOES_ON ? BUCKET_US : 0));
    replacement_put(self->changes, state);
    if (self->outcome != RUN_IS_PUT_OFF)
        return;
    self->put_off_us = slice_us;
    if (slice_us > owner->apps->runner->memory.slice_us) { /* it has overtaken the live one */
        apps_adopt(owner->apps,
                   runner_new(owner->host->apps, owner->vehicle, buffer_bytes(&state->body)));
        self->dirty.to_us = MAX(self->dirty.to_us, owner->apps->newest_us);
    }
}

static void take_outputs(run *self)
{
    output_list *outputs = &self->runner->outputs;
    for (size_t i = 0; i < outputs->count && self->outcome == RUN_GOES_ON; i++) {
        if (outputs->items[i].kind == OUTPUT_STATE)
            begin_slice(self, &outputs->items[i]);
        else
            replacement_put(self->changes, &outputs->items[i]);
    }
    outputs_clear(outputs);
}

/* A scan reads far ahead, and most runs end soon, so it goes in spans that double. */
static void play(run *self, int64_t from_us, int64_t end_us)
{
    pipeline_host *host = self->pipeline->host;
    int64_t to_us = time_floor(self->dirty.to_us, BUCKET_US) + MINUTE_US;
    for (int64_t span_us = BUCKET_US; from_us < end_us && self->outcome == RUN_GOES_ON;
         from_us = to_us, span_us *= 2) {
        to_us = MIN(MAX(to_us, from_us) + span_us, end_us);
        playback *source = playback_open(&(playback_order){host->store, host->catalogs,
                                                           host->settings->fill_limit_us,
                                                           self->runner, from_us, to_us});
        int64_t cost = OPENING_COST;
        for (scan_result result = SCAN_MORE; result == SCAN_MORE && self->outcome == RUN_GOES_ON;
             cost = 0) {
            result = playback_step(source, &cost);
            host->apps_allowance -= cost;
            take_outputs(self);
        }
        playback_close(source);
    }
}

/* Gives what is left of the stretch. A failure sticks to the store, and so undoes the whole save.
 */
static stretch run_again(pipeline *self, replacement *changes, stretch dirty)
{
    vehicle_apps *apps = self->apps;
    int64_t first_slice_us = time_floor(dirty.from_us, BUCKET_US);
    int64_t frozen_us = history_find_frozen_slice(self->host->store, self->vehicle, first_slice_us);
    run now = {self, changes, dirty};
    changes->origin = MADE_AGAIN;
    changes->contested = (stretch){0};
    if (frozen_us > first_slice_us)
        play(&now, restore_runner(&now), MIN(frozen_us, apps->newest_us + 1));
    if (now.runner && now.outcome == RUN_GOES_ON && frozen_us != INT64_MAX) {
        runner_end_slice(now.runner);
        take_outputs(&now);
    }
    stretch left = {now.outcome == RUN_IS_PUT_OFF, now.put_off_us,
                    MAX(now.dirty.to_us, now.put_off_us)};
    if (now.outcome == RUN_GOES_ON && now.runner)
        replacement_extend(changes, frozen_us, frozen_us);
    if (now.outcome == RUN_GOES_ON && frozen_us != INT64_MAX) {
        left = (stretch){dirty.to_us >= frozen_us + BUCKET_US, frozen_us + BUCKET_US, dirty.to_us};
    } else if (now.outcome == RUN_GOES_ON) {
        apps_adopt(apps, now.runner);
        now.runner = NULL;
        apps->dirty.count = 0;
    }
    runner_free(now.runner);
    buffer_free(&now.state);
    self->host->counters.application_reruns++;
    return left;
}

bool apps_rerun(pipeline *self, replacement *changes)
{
    vehicle_apps *apps = self->apps;
    bool has_run = false;
    while (apps->dirty.count > 0 && self->host->apps_allowance > 0 &&
           !history_has_failed(self->host->store)) {
        stretch first = stretch_set_take_first(&apps->dirty);
        while (apps->dirty.count > 0 && apps->dirty.items[0].from_us <= first.to_us + BUCKET_US)
            first.to_us = stretch_set_take_first(&apps->dirty).to_us;
        if (first.from_us > apps->newest_us)
            continue;
        first.to_us = MIN(first.to_us, apps->newest_us);
        stretch left = run_again(self, changes, first);
        if (left.exists)
            stretch_set_include(&apps->dirty, left.from_us, left.to_us);
        has_run = true;
    }
    return has_run;
}
