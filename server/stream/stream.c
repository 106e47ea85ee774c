#include "server/stream/access.h"

#include "common/base/log.h"
#include "server/stream/quality/posting.h"
#include "server/stream/upkeep.h"
#include "server/stream/worker_thread.h"

#include <unistd.h>

enum { SMALL_FLEET = 2000, CORES_PER_THREAD = 2, MAX_DEFAULT_THREADS = 4 };

struct stream {
    char *folder;
    stream_settings settings;
    journal *journal;
    pipeline_host shared; /* by the threads */
    upkeep *upkeep;
    ARRAY(worker_thread *) threads;
    _Atomic uint64_t cursors_expired, deferrals;
    _Atomic bool is_overloaded;
};

static worker_thread *thread_of(const stream *self, uint32_t vehicle)
{
    return self->threads.items[partition_of(vehicle) % self->threads.count];
}

/* Threads take turns to write history, so more than a few gain little. */
static unsigned count_threads(const stream_settings *settings)
{
    long fitting = CLAMP(sysconf(_SC_NPROCESSORS_ONLN) / CORES_PER_THREAD, 1, MAX_DEFAULT_THREADS);
    return settings->threads ? settings->threads : (unsigned)fitting;
}

static bool start_threads(stream *self, error *err)
{
    for (unsigned i = 0, count = count_threads(&self->settings); i < count; i++) {
        partition_set partitions = 0;
        for (unsigned partition = i; partition < PARTITION_COUNT; partition += count)
            partitions |= (partition_set)1 << partition;
        worker_thread *started =
            worker_thread_start(self->folder, &self->shared, self->journal, partitions, err);
        if (!started)
            return false;
        array_push(&self->threads, started);
    }
    return true;
}

static bool open_parts(stream *self, error *err)
{
    pipeline_host *shared = &self->shared;
    history *store = history_open(self->folder, err);
    shared->catalogs = store ? shelf_open(store, err) : NULL;
    history_close(store);
    if (!shared->catalogs)
        return false;
    char *path = text_format("%s/feed", self->folder);
    shared->feed = feed_open(path, self->settings.feed_age_us, self->settings.feed_size, err);
    free(path);
    if (!shared->feed)
        return false;
    feed_allow_holds(shared->feed, self->settings.backlog_age_us, self->settings.backlog_size);
    feed_flush(shared->feed, clock_utc_us());
    self->upkeep = upkeep_start(self->folder, &self->settings, shared->catalogs, err);
    return self->upkeep && start_threads(self, err);
}

stream *stream_start(const char *folder, const stream_settings *settings, journal *source,
                     query_book *queries, struct registry *vehicles, const app_environment *apps,
                     error *err)
{
    stream *self = memory_new(1, sizeof *self);
    self->folder = text_copy(folder);
    self->settings = *settings;
    self->journal = source;
    self->shared = (pipeline_host){.settings = &self->settings,
                                   .queries = queries,
                                   .vehicles = vehicles,
                                   .apps = apps,
                                   .apps_are_deferred = settings->applications_are_off};
    if (open_parts(self, err))
        return self;
    stream_stop(self);
    return NULL;
}

void stream_stop(stream *self)
{
    if (!self)
        return;
    upkeep_stop(self->upkeep);
    for (size_t i = 0; i < self->threads.count; i++)
        worker_thread_stop(self->threads.items[i]);
    free(self->threads.items);
    feed_close(self->shared.feed);
    shelf_close(self->shared.catalogs);
    free(self->folder);
    free(self);
}

bool stream_has_catalog(stream *self, const content_hash *hash)
{
    return shelf_has(self->shared.catalogs, hash);
}

bool stream_disk_is_full(stream *self)
{
    return upkeep_get_status(self->upkeep).disk_is_full;
}

/* Of the thread that is furthest behind. */
static worker_gauges *slowest(const stream *self)
{
    worker_gauges *found = worker_thread_gauges(self->threads.items[0]);
    for (size_t i = 1; i < self->threads.count; i++) {
        worker_gauges *next = worker_thread_gauges(self->threads.items[i]);
        found = next->position < found->position ? next : found;
    }
    return found;
}

static int64_t count_groups_behind(const stream *self, const worker_gauges *gauges)
{
    journal_position position = gauges->position; /* first, as it never passes the end */
    return journal_end(self->journal) - position;
}

stream_backlog stream_get_backlog(stream *self)
{
    const worker_gauges *gauges = slowest(self);
    if (count_groups_behind(self, gauges) == 0)
        return (stream_backlog){0};
    return (stream_backlog){
        MAX(0, clock_utc_us() - gauges->current_us),
        gauges->is_replaying ? 0 : journal_record_bytes_after(self->journal, gauges->position)};
}

stream_pulses stream_get_pulses(stream *self)
{
    stream_pulses pulses = {.archive = upkeep_pulse(self->upkeep),
                            .groups_behind = count_groups_behind(self, slowest(self))};
    for (size_t i = 0; i < self->threads.count; i++) {
        const worker_gauges *next = worker_thread_gauges(self->threads.items[i]);
        pulse_merge(&pulses.pipelines, &next->taking, self->threads.count);
        pulse_merge(&pulses.checkpoints, &next->saving, self->threads.count);
        pulses.failed_us = MAX(pulses.failed_us, next->failed_us);
    }
    return pulses;
}

stream_status stream_get_status(stream *self)
{
    upkeep_status kept = upkeep_get_status(self->upkeep);
    stream_status status = {.counters = {.cursors_expired = self->cursors_expired,
                                         .deferrals = self->deferrals,
                                         .samples_archived = kept.samples_archived,
                                         .rows_expired = kept.rows_expired,
                                         .store_failures = kept.failures},
                            .groups_behind = count_groups_behind(self, slowest(self)),
                            .history_bytes = kept.history_bytes,
                            .feed_bytes = feed_size(self->shared.feed),
                            .disk_free_bytes = kept.disk_free_bytes,
                            .disk_days_left = kept.disk_days_left};
    for (size_t i = 0; i < self->threads.count; i++) {
        stream_counters own = worker_thread_counters(self->threads.items[i]);
#define ADD_COUNTER(name, meaning) status.counters.name += own.name;
        STREAM_COUNTERS(ADD_COUNTER)
    }
    return status;
}

vehicle_status stream_vehicle_status(stream *self, uint32_t vehicle)
{
    vehicle_status status = {.reported = WIRE__COUNTERS__INIT};
    worker *held = worker_thread_enter(thread_of(self, vehicle), 0, &(error){0});
    if (held) {
        status = pipeline_status(worker_pipeline(held, vehicle));
        worker_thread_leave(thread_of(self, vehicle), true, NULL);
    }
    return status;
}

bool stream_latest(stream *self, uint32_t vehicle, latest_list *latest, error *err)
{
    worker_thread *thread = thread_of(self, vehicle);
    worker *held = worker_thread_enter(thread, journal_end(self->journal), err);
    if (held)
        pipeline_latest(worker_pipeline(held, vehicle), latest);
    return held && worker_thread_leave(thread, true, err);
}

history *stream_history(stream *self, uint32_t vehicle, error *err)
{
    worker_thread *thread = thread_of(self, vehicle);
    worker *held = worker_thread_enter(thread, journal_end(self->journal), err);
    bool is_current = held && worker_thread_leave(thread, worker_save(held, vehicle, err), err) &&
                      worker_thread_await_applications(thread, &vehicle, err);
    return is_current ? stream_connect(self, err) : NULL;
}

/* `has_saved` is cleared where a thread has more than `most` vehicles, which it then leaves. */
static bool save_up_to(stream *self, size_t most, bool *has_saved, error *err)
{
    journal_position end = journal_end(self->journal);
    for (size_t i = 0; i < self->threads.count; i++) {
        worker_thread *thread = self->threads.items[i];
        worker *held = worker_thread_enter(thread, end, err);
        if (!held)
            return false;
        *has_saved &= worker_count_vehicles(held) <= most;
        if (!worker_thread_leave(thread, !*has_saved || worker_save_all(held, err), err))
            return false;
    }
    return true;
}

history *stream_fleet_history(stream *self, error *err)
{
    bool has_saved = true, is_current = save_up_to(self, SMALL_FLEET, &has_saved, err);
    for (size_t i = 0; is_current && has_saved && i < self->threads.count; i++)
        is_current = worker_thread_await_applications(self->threads.items[i], NULL, err);
    return is_current ? stream_connect(self, err) : NULL;
}

bool stream_save_all(stream *self, error *err)
{
    return save_up_to(self, SIZE_MAX, &(bool){true}, err);
}

void stream_defer_applications(stream *self, bool defer)
{
    if (self->settings.applications_are_off ||
        atomic_exchange(&self->is_overloaded, defer) == defer)
        return;
    self->deferrals += defer;
    if (defer)
        log_warning("overloaded; applications are deferred, and will catch up from history");
    else
        log_info("no longer overloaded; applications are catching up");
    for (size_t i = 0; i < self->threads.count; i++)
        worker_thread_gauges(self->threads.items[i])->must_defer_applications = defer;
}

bool stream_defers_applications(stream *self)
{
    return self->settings.applications_are_off || self->is_overloaded;
}

/* The bulk goes in small transactions, beside the pipelines. */
static bool erase_bulk(history *store, uint32_t vehicle, error *err)
{
    for (size_t count = 1; count > 0;) {
        history_begin_with_fleet_rows(store, vehicle);
        count = posting_withdraw(store, vehicle);
        count = count > 0 ? count : history_erase(store, vehicle);
        if (!history_commit(store, err))
            return false;
    }
    return true;
}

/* The journal can be purged of the vehicle only once no other vehicle needs it. */
static bool erase_rest(stream *self, uint32_t vehicle, error *err)
{
    worker_thread *thread = thread_of(self, vehicle);
    worker *held = worker_thread_enter(thread, journal_end(self->journal), err);
    return held && worker_thread_leave(thread, worker_erase(held, vehicle, err), err) &&
           stream_save_all(self, err) && feed_erase(self->shared.feed, vehicle, err);
}

bool stream_erase(stream *self, uint32_t vehicle, error *err)
{
    history *store = stream_connect(self, err);
    bool is_erased = store && erase_bulk(store, vehicle, err) && erase_rest(self, vehicle, err) &&
                     journal_purge(self->journal, err) && history_scrub(store, err);
    history_close(store);
    return is_erased;
}

const stream_settings *stream_get_settings(const stream *self)
{
    return &self->settings;
}

shelf *stream_catalogs(stream *self)
{
    return self->shared.catalogs;
}

feed *stream_feed(stream *self)
{
    return self->shared.feed;
}

history *stream_connect(stream *self, error *err)
{
    return history_open(self->folder, err);
}

void stream_count_expired_cursor(stream *self)
{
    self->cursors_expired++;
}
