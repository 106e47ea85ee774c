#include "server/stream/worker.h"

#include "server/store/registry.h"
#include "server/store/results.h"
#include "server/stream/orphans.h"
#include "server/stream/pipeline/quality.h"
#include "server/stream/quality/posting.h"

/* The sweep commits so many at once, which live data has to wait for; or what is due after a time.
 * While records wait, it lets them go first until several slices are due. */
enum { SLICE_VEHICLES = 48, SLICES_PUT_OFF = 4, SAVES_PER_REREADING = 4 };

enum { MAX_SLICES = 600 }; /* in a sweep, as each waits for the feed's sync */

#define SLICE_US SECOND_US
#define CLOCK_PATIENCE_US DAY_US /* until a boot without a Clock gets an estimate */

enum { RECALLED_AT_START = 2000, RECALLED_PER_TURN = 200 };

typedef struct {
    pipeline *pipeline;
    bool is_watched, is_lagging;
    bool was_passed_over; /* by the last sweep */
    hot_set hot;
} slot;

struct worker {
    pipeline_host *host;
    journal *journal;
    partition_set partitions;
    journal_position position, covered;
    journal_position releasable; /* what all workers have covered */
    int64_t received_us;         /* of the last entry */
    ARRAY(slot) slots;           /* by vehicle */
    vehicle_list watched;        /* those that may need something before the sweep comes */
    vehicle_list lagging;        /* those whose applications were behind when last watched */
    uint32_t unrecalled;         /* vehicles up to this one have not been shown since the start */
    bool is_writing;
    bool may_skip_sync; /* in a turn that releases nothing, as the journal can redo its saves */
    struct {
        journal_position end; /* of the journal at the start */
        int64_t since_us;     /* when its first entry was received; 0 while none was replayed */
    } replay;
    struct {
        int64_t started_us, slice_us;
        journal_position covers;
        uint32_t next_vehicle;
    } sweep;
};

static void watch(worker *self, uint32_t vehicle)
{
    if (!self->slots.items[vehicle].is_watched)
        array_push(&self->watched, vehicle);
    self->slots.items[vehicle].is_watched = true;
}

static pipeline *load(worker *self, uint32_t vehicle)
{
    while (self->slots.count <= vehicle)
        array_push(&self->slots, (slot){0});
    slot *place = &self->slots.items[vehicle];
    if (!place->pipeline) {
        place->pipeline = pipeline_load(self->host, vehicle);
        watch(self, vehicle);
    }
    return place->pipeline;
}

/* Loading a pipeline shows its last view to the applications that watch. A parked vehicle would not
 * be loaded for days. */
static void recall(worker *self, uint32_t count)
{
    for (; count > 0 && self->unrecalled > 0 && !self->host->apps_are_deferred; count--) {
        uint32_t vehicle = self->unrecalled--;
        if (partitions_have(self->partitions, vehicle) &&
            (vehicle >= self->slots.count || !self->slots.items[vehicle].pipeline))
            pipeline_free(pipeline_load(self->host, vehicle));
    }
}

/* Loads and watches those that are its own, and frees the list. */
static void attend(worker *self, vehicle_list *vehicles)
{
    for (size_t i = 0; i < vehicles->count; i++) {
        if (partitions_have(self->partitions, vehicles->items[i])) {
            load(self, vehicles->items[i]);
            watch(self, vehicles->items[i]);
        }
    }
    free(vehicles->items);
}

/* A journal that is older than history must not reuse positions that a checkpoint covers. */
static bool skip_covered_positions(worker *self, error *err)
{
    journal_position highest = MAX(self->covered, history_highest_position(self->host->store));
    journal_reader *reader = journal_reader_open(self->journal, highest, err);
    journal_reader_close(reader);
    return reader;
}

worker *worker_open(pipeline_host *host, journal *source, partition_set partitions, error *err)
{
    worker *self = memory_new(1, sizeof *self);
    self->host = host;
    self->journal = source;
    self->partitions = partitions;
    self->position = self->covered = self->sweep.covers = history_covered(host->store, partitions);
    self->replay.end = journal_end(source);
    vehicle_list waiting = {0};
    history_list_waiting_vehicles(host->store, &waiting);
    if (!host->apps_are_deferred)
        history_list_behind(host->store, &waiting);
    attend(self, &waiting);
    self->unrecalled = host->vehicles ? registry_count_vehicles(host->vehicles) : 0;
    recall(self, RECALLED_AT_START);
    self->releasable = history_covered(host->store, ALL_PARTITIONS);
    if (skip_covered_positions(self, err) && history_check(host->store, err)) {
        journal_release(source, self->releasable);
        return self;
    }
    worker_close(self);
    return NULL;
}

void worker_close(worker *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->slots.count; i++)
        pipeline_free(self->slots.items[i].pipeline);
    quality_discard(self->host);
    history_rollback(self->host->store);
    free(self->slots.items);
    free(self->watched.items);
    free(self->lagging.items);
    free(self);
}

journal_position worker_position(const worker *self)
{
    return self->position;
}

const pipeline *worker_pipeline(worker *self, uint32_t vehicle)
{
    return load(self, vehicle);
}

/* NULL past the group's end, and for a vehicle that has no slot yet. */
static const slot *slot_ahead(const worker *self, const journal_group *group, size_t index)
{
    bool exists = index < group->count && group->entries[index].vehicle < self->slots.count;
    return exists ? &self->slots.items[group->entries[index].vehicle] : NULL;
}

static void prefetch_after(const worker *self, const journal_group *group, size_t index)
{
    const slot *next = slot_ahead(self, group, index + 1);
    const slot *after_next = slot_ahead(self, group, index + 2);
    if (after_next)
        prefetch_block(after_next, sizeof *after_next);
    if (next)
        hot_set_prefetch(&next->hot);
}

static bool needs_tending(pipeline *taker, int64_t now_us)
{
    return pipeline_tick(taker, now_us) || pipeline_needs_waking(taker) ||
           pipeline_needs_saving(taker) || pipeline_lacks_catalog(taker) ||
           pipeline_is_behind(taker);
}

bool worker_take(worker *self, const journal_group *group, error *err)
{
    for (const journal_entry *entry = group->entries; entry < group->entries + group->count;
         entry++) {
        self->received_us = entry->received_us;
        prefetch_after(self, group, (size_t)(entry - group->entries));
        if (!partitions_have(self->partitions, entry->vehicle))
            continue;
        pipeline *taker = load(self, entry->vehicle);
        pipeline_take(taker, entry, group->position);
        pipeline_note_hot(taker, &self->slots.items[entry->vehicle].hot);
        if (needs_tending(taker, entry->received_us)) /* asked now, while it is in the cache */
            watch(self, entry->vehicle);
        if (group->position <= self->replay.end && self->replay.since_us == 0)
            self->replay.since_us = entry->received_us;
    }
    self->position = group->position;
    return history_check(self->host->store, err);
}

void worker_reach(worker *self, journal_position position)
{
    self->position = MAX(self->position, position);
}

/* All that is saved in one call shares a transaction, which the first write opens. */
static history *start_writing(worker *self)
{
    if (!self->is_writing)
        (self->may_skip_sync ? history_begin_unsynced : history_begin)(self->host->store);
    self->is_writing = true;
    return self->host->store;
}

static bool finish_writing(worker *self, error *err)
{
    quality_flush(self->host);
    /* What a checkpoint covers is never published again, so the feed must have it first. */
    bool written = self->is_writing
                       ? feed_sync(self->host->feed, err) && history_commit(self->host->store, err)
                       : history_check(self->host->store, err);
    self->is_writing = false;
    if (written)
        journal_release(self->journal, self->releasable);
    return written;
}

static void save(worker *self, pipeline *saved)
{
    if (saved && pipeline_needs_waking(saved)) {
        start_writing(self);
        pipeline_wake(saved, self->position);
    } else if (saved && !pipeline_is_saved(saved)) {
        start_writing(self);
        pipeline_save(saved, self->position);
    }
}

static void cover(worker *self, journal_position position)
{
    if (position <= self->covered)
        return;
    history_set_covered(start_writing(self), self->partitions, position);
    self->covered = position;
    self->releasable = history_covered(self->host->store, ALL_PARTITIONS);
}

static void tend_watched(worker *self, int64_t now_us)
{
    size_t kept = 0;
    for (size_t i = 0; i < self->watched.count; i++) {
        slot *place = &self->slots.items[self->watched.items[i]];
        if (pipeline_needs_waking(place->pipeline) || pipeline_needs_saving(place->pipeline))
            save(self, place->pipeline);
        place->is_watched =
            pipeline_tick(place->pipeline, now_us) || pipeline_lacks_catalog(place->pipeline);
        if (!place->is_lagging && pipeline_is_behind(place->pipeline)) {
            place->is_lagging = true;
            array_push(&self->lagging, self->watched.items[i]);
        }
        if (place->is_watched)
            self->watched.items[kept++] = self->watched.items[i];
    }
    self->watched.count = kept;
}

/* After an overload the whole fleet may lag, so a turn looks at no more than it has time for. */
static void tend_lagging(worker *self)
{
    vehicle_list *lagging = &self->lagging;
    for (size_t i = lagging->count; i-- > 0 && self->host->apps_allowance > 0;) {
        slot *place = &self->slots.items[lagging->items[i]];
        if (pipeline_is_behind(place->pipeline))
            save(self, place->pipeline);
        place->is_lagging = pipeline_is_behind(place->pipeline);
        if (!place->is_lagging)
            lagging->items[i] = lagging->items[--lagging->count];
    }
}

/* Saving would end a wait for stragglers, so a vehicle in one is passed over, once. */
static void sweep_vehicle(worker *self, slot *place, int64_t now_us)
{
    if (!place->pipeline)
        return;
    place->was_passed_over = !place->was_passed_over && pipeline_tick(place->pipeline, now_us);
    if (place->was_passed_over)
        self->sweep.covers = MIN(self->sweep.covers, pipeline_unsaved_since(place->pipeline) - 1);
    else
        save(self, place->pipeline);
    pipeline_tidy(place->pipeline, now_us);
    if (pipeline_is_behind(place->pipeline))
        watch(self, (uint32_t)(place - self->slots.items));
}

/* Only with nothing left in the journal, where the true Clock could be. */
static void estimate_clocks(worker *self, int64_t now_us)
{
    clock_list estimates = {0};
    if (self->position >= journal_due(self->journal))
        history_list_clockless(self->host->store, now_us - CLOCK_PATIENCE_US, &estimates);
    for (size_t i = 0; i < estimates.count; i++) {
        if (!partitions_have(self->partitions, estimates.items[i].vehicle))
            continue;
        pipeline_estimate_clock(load(self, estimates.items[i].vehicle), &estimates.items[i],
                                now_us);
        watch(self, estimates.items[i].vehicle);
    }
    free(estimates.items);
}

/* In plain saves. One that reads history again takes many times as long. */
static uint64_t work_of_saves(const stream_counters *done)
{
    return done->checkpoints +
           SAVES_PER_REREADING * (done->repair_restarts + done->query_reruns +
                                  done->quality_recounts + done->application_reruns);
}

static void sweep_on(worker *self, int64_t steady_us, int64_t now_us)
{
    int64_t period_us = MAX(self->host->settings->checkpoint_us, 1);
    if (self->sweep.started_us == 0)
        self->sweep.started_us = steady_us;
    int64_t elapsed_us = MIN(steady_us - self->sweep.started_us, period_us);
    size_t reached = (size_t)((double)self->slots.count * (double)elapsed_us / (double)period_us);
    reached = elapsed_us == period_us ? self->slots.count : reached;
    size_t share = (size_t)__builtin_popcountll(self->partitions);
    size_t saves = MAX(SLICE_VEHICLES, self->slots.count * share / PARTITION_COUNT / MAX_SLICES);
    size_t slice = saves * PARTITION_COUNT / share;
    slice *= self->position < journal_due(self->journal) ? SLICES_PUT_OFF : 1;
    if (reached < self->sweep.next_vehicle + slice && elapsed_us < period_us &&
        steady_us - self->sweep.slice_us < SLICE_US)
        return;
    self->sweep.slice_us = steady_us;
    const stream_counters *done = &self->host->counters;
    uint64_t enough = work_of_saves(done) + saves * 5 / 4;
    while (self->sweep.next_vehicle < reached && work_of_saves(done) < enough)
        sweep_vehicle(self, &self->slots.items[self->sweep.next_vehicle++], now_us);
    if (elapsed_us < period_us || self->sweep.next_vehicle < reached)
        return;
    cover(self, self->sweep.covers);
    self->sweep.started_us = steady_us;
    self->sweep.covers = self->position;
    self->sweep.next_vehicle = 0;
    estimate_clocks(self, now_us);
}

static void disown(void *context, uint32_t vehicle, const feed_note *event)
{
    worker *self = context;
    start_writing(self);
    pipeline_disown(load(self, vehicle), event);
}

static void finish_replay(worker *self)
{
    if (self->replay.since_us == 0 || self->position < self->replay.end)
        return;
    orphans_find(self->host, self->partitions, self->replay.since_us, disown, self);
    self->replay.since_us = 0;
}

bool worker_tend(worker *self, moment now, error *err)
{
    /* Behind the journal, time is that of its entries, so a replay waits as the first run did. */
    bool is_behind = self->position < journal_due(self->journal) && self->received_us != 0;
    int64_t now_us = is_behind ? self->received_us : now.utc_us;
    int64_t allowance = self->host->settings->late_samples_per_turn;
    self->host->apps_allowance = is_behind ? 0 : allowance; /* live data goes first */
    self->may_skip_sync =
        now.steady_us - self->sweep.started_us < self->host->settings->checkpoint_us;
    recall(self, RECALLED_PER_TURN);
    tend_lagging(self);
    tend_watched(self, now_us);
    self->host->apps_allowance = is_behind ? allowance : self->host->apps_allowance;
    finish_replay(self);
    sweep_on(self, now.steady_us, now_us);
    self->may_skip_sync = false;
    return finish_writing(self, err);
}

bool worker_save(worker *self, uint32_t vehicle, error *err)
{
    self->host->apps_allowance = self->host->settings->late_samples_per_turn;
    save(self, load(self, vehicle));
    watch(self, vehicle);
    return finish_writing(self, err);
}

bool worker_save_all(worker *self, error *err)
{
    self->host->apps_allowance = self->host->settings->late_samples_per_turn;
    for (uint32_t vehicle = 0; vehicle < self->slots.count; vehicle++) {
        pipeline *saved = self->slots.items[vehicle].pipeline;
        save(self, saved);
        if (saved && pipeline_is_behind(saved))
            watch(self, vehicle);
    }
    cover(self, self->position);
    return finish_writing(self, err);
}

bool worker_erase(worker *self, uint32_t vehicle, error *err)
{
    if (!worker_save(self, vehicle, err))
        return false;
    history *store = start_writing(self);
    while (posting_withdraw(store, vehicle) > 0 || history_erase(store, vehicle) > 0)
        continue;
    history_put_vehicle(store, vehicle, self->position, (bytes){0});
    pipeline_free(self->slots.items[vehicle].pipeline);
    if (self->host->apps)
        app_environment_show(self->host->apps, vehicle, &(vehicle_view){0});
    self->slots.items[vehicle].pipeline = pipeline_load(self->host, vehicle);
    return finish_writing(self, err);
}

size_t worker_count_vehicles(const worker *self)
{
    return self->slots.count;
}

/* Counts through the lagging, and then the watched. */
static const pipeline *suspect_at(const worker *self, size_t index)
{
    size_t lagging = self->lagging.count;
    uint32_t vehicle =
        index < lagging ? self->lagging.items[index] : self->watched.items[index - lagging];
    return self->slots.items[vehicle].pipeline;
}

bool worker_is_behind(const worker *self)
{
    for (size_t i = 0; i < self->lagging.count + self->watched.count; i++)
        if (pipeline_is_behind(suspect_at(self, i)))
            return true;
    return false;
}

double worker_hours_behind(const worker *self)
{
    double hours = 0;
    for (size_t i = 0; i < self->slots.count; i++)
        if (self->slots.items[i].pipeline)
            hours += (double)pipeline_behind_us(self->slots.items[i].pipeline) / HOUR_US;
    return hours;
}

bool worker_defer_applications(worker *self, bool defer, error *err)
{
    defer |= self->host->settings->applications_are_off;
    if (defer == self->host->apps_are_deferred)
        return true;
    self->host->apps_are_deferred = defer;
    vehicle_list behind = {0};
    if (!defer)
        history_list_behind(self->host->store, &behind);
    attend(self, &behind);
    return history_check(self->host->store, err);
}
