/* A vehicle's applications on the live stream.
 *
 * What comes in order goes to the runner at once, and its events are published at once. Anything
 * else marks its time as dirty, for the late path. Results and totals are written at each save,
 * with those that the newest data would give if nothing followed; the next save replaces these.
 */
#include "server/stream/pipeline/apps_state.h"

#include "common/record/message.h"
#include "server/stream/archive/scan.h"
#include "server/stream/value.h"

#include <string.h>

enum { MAX_UNSAVED_OUTPUTS = 1024 };

#define LONGEST_HOLD_US (5 * SECOND_US)
#define SPARSE_US (2 * SECOND_US)
/* How long an event waits for the samples of its time, which come by another way. */
#define EVENT_WAIT_US (30 * SECOND_US)

/* NULL where the server runs no applications. */
static vehicle_apps *apps_of(pipeline *self)
{
    if (!self->apps && self->host->apps)
        self->apps = memory_copy(&(vehicle_apps){.newest_us = -END_OF_TIME_US,
                                                 .sample_us = -END_OF_TIME_US,
                                                 .saved_slice_us = NOT_BEGUN_US,
                                                 .saved_closed_us = NOT_BEGUN_US},
                                 sizeof(vehicle_apps));
    return self->apps;
}

/* NULL while they are deferred. */
static app_runner *runner_of(pipeline *self)
{
    vehicle_apps *apps = self->apps;
    if (self->host->apps_are_deferred)
        return NULL;
    if (!apps->runner) {
        runner_free(apps->lookout);
        apps->lookout = NULL;
        apps->runner = runner_new(self->host->apps, self->vehicle, buffer_bytes(&apps->saved));
        inbox_load(&apps->runner->waiting, buffer_bytes(&apps->saved_inbox));
        apps->saved_slice_us = apps->runner->memory.slice_us;
        apps->saved_closed_us = apps->runner->memory.closed_us;
    }
    return apps->runner;
}

void apps_adopt(vehicle_apps *self, app_runner *runner)
{
    runner_free(self->runner);
    self->runner = runner;
    self->raised = 0;
}

void apps_note_hot(const pipeline *self, hot_set *hot)
{
    const vehicle_apps *apps = self->apps;
    if (!apps)
        return;
    hot_set_add(hot, apps, sizeof *apps);
    hot_set_add_array(hot, &apps->signals);
    if (apps->runner)
        runner_note_hot(apps->runner, hot);
}

void apps_free(pipeline *self)
{
    vehicle_apps *apps = self->apps;
    if (!apps)
        return;
    runner_free(apps->runner);
    runner_free(apps->lookout);
    buffer_free(&apps->saved);
    buffer_free(&apps->saved_inbox);
    free(apps->signals.items);
    free(apps);
}

/* For the repaired samples in their order. */
static inline view_signal signal_of(vehicle_apps *self, const repaired_list *repaired, size_t index)
{
    const repaired_sample *item = &repaired->items[index];
    if (index == 0 || item->catalog != item[-1].catalog) {
        const content_hash *hash = &item->catalog->catalog->hash;
        if (memcmp(&self->catalog, hash, sizeof *hash) != 0)
            self->signals.count = 0;
        self->catalog = *hash;
    }
    while (self->signals.count <= item->sample.signal)
        array_push(&self->signals, 0);
    uint8_t *known = &self->signals.items[item->sample.signal];
    if (*known == 0)
        *known = (uint8_t)(view_signal_named(repaired_signal(item)->name) + 1);
    return *known - 1;
}

static void advance(pipeline *self, int64_t until_us)
{
    vehicle_apps *apps = self->apps;
    size_t views = runner_advance(apps->runner, until_us);
    if (views == 0)
        return;
    self->host->counters.views += views;
    for (output_list *outputs = &apps->runner->outputs; apps->raised < outputs->count;) {
        app_output *next = &outputs->items[apps->raised++];
        if (next->kind == OUTPUT_EVENT)
            raise_output(self, next);
    }
    runner_show(apps->runner);
}

/* False if it is for the late path. */
static bool take_sample(vehicle_apps *self, app_runner *runner, const repaired_sample *item,
                        view_signal signal)
{
    const signal_def *def = repaired_signal(item);
    int64_t time_us = item->sample.time_us;
    fusion_input input;
    if (!runner || item->standing != SAMPLE_IN_TURN)
        return false;
    if (!runner_input(item->catalog->catalog, signal, &item->sample, def,
                      sample_value(def, &item->sample), &input))
        return true;
    if (time_us < runner->memory.closed_us) {
        int64_t lag_us = self->sample_us - time_us;
        if (item->sample.quality != QUALITY_FILLED && lag_us < LONGEST_HOLD_US)
            self->hold_us = MAX(self->hold_us, MAX(lag_us, 0) + SECOND_US / 2);
        return false;
    }
    inbox_add_input(&runner->waiting, &input);
    self->sample_us = MAX(self->sample_us, time_us);
    return true;
}

/* A second is over once a later one has begun. A lone fix, as phones send them, does not wait. */
static int64_t complete_until_us(const vehicle_apps *self)
{
    const app_runner *runner = self->runner;
    const inbox *waiting = &runner->waiting;
    size_t count = waiting->inputs.count;
    bool is_lone = self->hold_us == 0 && count > 0 &&
                   waiting->inputs.items[0].sample.time_us == self->sample_us &&
                   self->sample_us - SPARSE_US >= runner->memory.closed_us;
    return is_lone ? self->sample_us + SECOND_US : self->sample_us - self->hold_us;
}

static void keep_lookout(pipeline *self)
{
    vehicle_apps *apps = self->apps;
    if (!apps->lookout) {
        apps->lookout = runner_new(self->host->apps, self->vehicle, buffer_bytes(&apps->saved));
        apps->lookout->only_fuses = true;
    }
    app_runner *lookout = apps->lookout;
    const repaired_list *repaired = &self->host->repaired;
    for (size_t i = 0; i < repaired->count; i++) {
        const repaired_sample *item = &repaired->items[i];
        const signal_def *def = repaired_signal(item);
        view_signal signal = signal_of(apps, repaired, i);
        fusion_input input;
        if (signal != VIEW_SIGNAL_COUNT && item->standing == SAMPLE_IN_TURN &&
            item->sample.time_us >= lookout->memory.closed_us &&
            runner_input(item->catalog->catalog, signal, &item->sample, def,
                         sample_value(def, &item->sample), &input))
            inbox_add_input(&lookout->waiting, &input);
    }
    if (runner_advance(lookout, apps->newest_us - apps->hold_us) > 0)
        runner_show(lookout);
    outputs_clear(&lookout->outputs);
}

void apps_take(pipeline *self, bool is_imported)
{
    vehicle_apps *apps = apps_of(self);
    if (!apps)
        return;
    app_runner *runner = is_imported ? NULL : runner_of(self);
    const repaired_list *repaired = &self->host->repaired;
    stretch missed = {0}, future = {0};
    for (size_t i = 0; i < repaired->count; i++) {
        const repaired_sample *item = &repaired->items[i];
        int64_t time_us = item->sample.time_us;
        view_signal signal = signal_of(apps, repaired, i);
        if (signal == VIEW_SIGNAL_COUNT)
            continue;
        if (item->standing == SAMPLE_FUTURE) {
            stretch_include(&future, time_us, time_us);
            continue;
        }
        apps->newest_us = MAX(apps->newest_us, time_us);
        if (!take_sample(apps, runner, item, signal))
            stretch_include(&missed, time_us, time_us);
    }
    if (missed.exists)
        stretch_set_include(&apps->dirty, missed.from_us, missed.to_us);
    if (future.exists)
        stretch_set_include(&apps->future, future.from_us, future.to_us);
    if (runner)
        advance(self, complete_until_us(apps));
    else if (!is_imported && !self->host->settings->applications_are_off)
        keep_lookout(self);
}

void apps_take_event(pipeline *self, const Wire__Event *message, int64_t time_us, uint64_t source)
{
    vehicle_apps *apps = apps_of(self);
    if (!apps)
        return;
    vehicle_event event = event_of_message(message, time_us);
    for (size_t i = 0; APPLICATIONS[i]; i++)
        if (APPLICATIONS[i]->hear_event && self->host->apps->shared[i])
            APPLICATIONS[i]->hear_event(self->host->apps->shared[i], self->vehicle, &event);
    if (source == APPLICATIONS_SOURCE || !runner_reads(event.type))
        return;
    if (time_us > self->now_us + FUTURE_TOLERANCE_US) {
        stretch_set_include(&apps->future, time_us, time_us);
        return;
    }
    apps->newest_us = MAX(apps->newest_us, time_us);
    app_runner *runner = runner_of(self);
    int64_t closed_us = runner ? runner->memory.closed_us : INT64_MAX;
    if (time_us < closed_us || source != 0) /* an import may be removed before it is saved */
        stretch_set_include(&apps->dirty, time_us, time_us);
    if (time_us + EVENT_WAIT_US < closed_us)
        return;
    event.time_us = MAX(time_us, closed_us); /* so that the present is right until the late path */
    inbox_add_event(&runner->waiting, &event);
    bool is_silent =
        time_us - apps->sample_us > VIEW_SILENCE_US && time_us - self->now_us > -EVENT_WAIT_US;
    advance(self, is_silent ? event.time_us + SECOND_US : time_us - EVENT_WAIT_US);
}

void apps_recompute(pipeline *self, int64_t from_us, int64_t to_us)
{
    vehicle_apps *apps = apps_of(self);
    if (!apps || from_us > to_us)
        return;
    stretch_set_include(&apps->dirty, CLAMP(from_us, -END_OF_TIME_US / 2, END_OF_TIME_US / 2),
                        CLAMP(to_us, -END_OF_TIME_US / 2, END_OF_TIME_US / 2));
    apps->is_behind = true;
}

bool pipeline_is_behind(const pipeline *self)
{
    return self->apps && self->apps->is_behind && !self->host->apps_are_deferred;
}

int64_t pipeline_behind_us(const pipeline *self)
{
    int64_t behind_us = 0;
    for (size_t i = 0; pipeline_is_behind(self) && i < self->apps->dirty.count; i++) {
        const stretch *next = &self->apps->dirty.items[i];
        behind_us += MAX(MIN(next->to_us, self->apps->newest_us) - MAX(next->from_us, 0), 0);
    }
    return behind_us;
}

bool apps_want_saving(const pipeline *self)
{
    return (pipeline_is_behind(self) && self->host->apps_allowance > 0) ||
           (self->apps && self->apps->runner &&
            self->apps->runner->outputs.count > MAX_UNSAVED_OUTPUTS);
}

static void gather_dirty(pipeline *self)
{
    vehicle_apps *apps = self->apps;
    const stretch_set *revised = &self->tracks.revised;
    for (size_t i = 0; i < revised->count; i++)
        stretch_set_include(&apps->dirty, revised->items[i].from_us, revised->items[i].to_us);
    while (apps->future.count > 0 && apps->future.items[0].from_us <= apps->newest_us) {
        stretch due = stretch_set_take_first(&apps->future);
        stretch_set_include(&apps->dirty, due.from_us, MIN(due.to_us, apps->newest_us));
        if (due.to_us > apps->newest_us)
            stretch_set_include(&apps->future, apps->newest_us + 1, due.to_us);
    }
}

/* Replaces all from that memory on with the runner's outputs. */
static void write_outputs(vehicle_apps *self, replacement *changes, int64_t slice_us,
                          int64_t closed_us)
{
    output_list *outputs = &self->runner->outputs;
    if (slice_us == NOT_BEGUN_US && outputs->count > 0)
        slice_us = closed_us = outputs->items[0].made_us;
    if (slice_us != NOT_BEGUN_US)
        replacement_open(changes, slice_us, closed_us, INT64_MAX);
    changes->origin = self->dirty.count > 0 ? MADE_LIVE_WHILE_DIRTY : MADE_LIVE;
    changes->contested = (stretch){0};
    for (size_t i = 0; i < outputs->count; i++)
        replacement_put(changes, &outputs->items[i]);
    if (changes->contested.exists)
        stretch_set_include(&self->dirty, changes->contested.from_us, changes->contested.to_us);
    outputs_clear(outputs);
    self->raised = 0;
}

static void write_results(pipeline *self)
{
    vehicle_apps *apps = self->apps;
    replacement changes = {self};
    int64_t slice_us = apps->saved_slice_us, closed_us = apps->saved_closed_us;
    if (apps->dirty.count > 0 && !self->host->apps_are_deferred) {
        write_outputs(apps, &changes, slice_us, closed_us);
        apps_rerun(self, &changes);
        slice_us = apps->runner->memory.slice_us;
        closed_us = apps->runner->memory.closed_us;
    }
    runner_preview(apps->runner);
    write_outputs(apps, &changes, slice_us, closed_us);
    replacement_finish(&changes);
    runner_save(apps->runner, &apps->saved);
    inbox_save(&apps->runner->waiting, &apps->saved_inbox);
    apps->saved_slice_us = apps->runner->memory.slice_us;
    apps->saved_closed_us = apps->runner->memory.closed_us;
}

void apps_settle(pipeline *self)
{
    vehicle_apps *apps = apps_of(self);
    if (!apps)
        return;
    gather_dirty(self);
    if (runner_of(self) || apps->runner)
        write_results(self);
    if (self->host->apps_are_deferred)
        apps_adopt(apps, NULL);
    apps->is_behind = apps->dirty.count > 0;
    if (apps->is_behind != apps->is_listed)
        history_set_behind(self->host->store, self->vehicle, apps->is_behind);
    apps->is_listed = apps->is_behind;
}

static int64_t *list_stretches(const stretch_set *set, size_t *count, arena *scratch)
{
    int64_t *times = arena_take(scratch, (2 * set->count + 1) * sizeof *times);
    for (size_t i = 0; i < set->count; i++) {
        times[(*count)++] = set->items[i].from_us;
        times[(*count)++] = set->items[i].to_us;
    }
    return times;
}

Saved__Applications *apps_save(const pipeline *self, arena *scratch)
{
    const vehicle_apps *apps = self->apps;
    if (!apps)
        return NULL;
    Saved__Applications *saved = arena_take(scratch, sizeof *saved);
    saved__applications__init(saved);
    saved->runner = to_binary(buffer_bytes(&apps->saved));
    saved->inbox = to_binary(buffer_bytes(&apps->saved_inbox));
    saved->newest_us = apps->newest_us;
    saved->sample_us = apps->sample_us;
    saved->hold_us = apps->hold_us;
    saved->dirty_us = list_stretches(&apps->dirty, &saved->n_dirty_us, scratch);
    saved->future_us = list_stretches(&apps->future, &saved->n_future_us, scratch);
    return saved;
}

void apps_restore(pipeline *self, const Saved__Applications *saved)
{
    vehicle_apps *apps = saved ? apps_of(self) : NULL;
    if (!apps)
        return;
    buffer_append(&apps->saved, saved->runner.data, saved->runner.len);
    buffer_append(&apps->saved_inbox, saved->inbox.data, saved->inbox.len);
    apps->newest_us = saved->newest_us;
    apps->sample_us = saved->sample_us;
    apps->hold_us = saved->hold_us;
    for (size_t i = 0; i + 1 < saved->n_dirty_us; i += 2)
        stretch_set_include(&apps->dirty, saved->dirty_us[i], saved->dirty_us[i + 1]);
    for (size_t i = 0; i + 1 < saved->n_future_us; i += 2)
        stretch_set_include(&apps->future, saved->future_us[i], saved->future_us[i + 1]);
    apps->is_behind = apps->is_listed = apps->dirty.count > 0;
    if (runner_of(self))
        runner_glance(apps->runner);
}
