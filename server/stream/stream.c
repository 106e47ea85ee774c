/* The pipelines' thread, and what other threads ask of it. One lock guards the worker; the thread
 * lets go of it while it reads the journal.
 */
#include "server/stream/access.h"

#include "common/base/log.h"
#include "common/base/wait.h"
#include "server/stream/quality/posting.h"
#include "server/stream/upkeep.h"
#include "server/stream/worker.h"

#include <inttypes.h>
#include <stdatomic.h>

enum { SMALL_FLEET = 2000 };

#define TICK_US (50 * MILLISECOND_US)
#define RETRY_US SECOND_US
#define PATIENCE_US MINUTE_US
#define STATUS_PATIENCE_US (500 * MILLISECOND_US)

struct stream {
    char *folder;
    stream_settings settings;
    journal *journal;
    upkeep *upkeep;
    _Atomic uint64_t cursors_expired;
    _Atomic bool stopping;
    pthread_t thread;
    bool has_thread;
    journal_reader *reader; /* the thread's own */
    pulse taking, saving;
    _Atomic int64_t failed_us;

    pthread_mutex_t shown_lock; /* around the next alone */
    stream_status shown;

    pthread_mutex_t lock;
    pthread_cond_t moved;
    pipeline_host host;
    worker *worker; /* NULL after a failure, until the thread has opened another */
    _Atomic journal_position position;
    error failure;
};

/* All since the checkpoints is still in the journal, so nothing is lost by starting over. */
static bool fail(stream *self, const error *err)
{
    log_error("%s; going back to the last checkpoints", err->text);
    self->failure = *err;
    self->failed_us = clock_boot_us();
    self->host.counters.store_failures++;
    worker_close(self->worker);
    self->worker = NULL;
    return false;
}

static bool open_worker(stream *self, error *err)
{
    journal_reader_close(self->reader);
    self->reader = NULL;
    self->worker = worker_open(&self->host, self->journal, err);
    if (self->worker) {
        self->position = worker_position(self->worker);
        self->reader = journal_reader_open(self->journal, self->position, err);
    }
    return self->reader;
}

/* Without a group, `end` has been reached. */
static bool take(stream *self, const journal_group *group, journal_position end, moment now,
                 error *err)
{
    size_t count = group ? group->count : 0;
    pulse_begin(&self->taking, now.steady_us);
    self->taking.delay_us = count ? MAX(0, now.utc_us - group->entries->received_us) : 0;
    bool is_taken = !group || worker_take(self->worker, group, err);
    if (!group)
        worker_reach(self->worker, end);
    pulse_end(&self->taking, clock_boot_us(), count);
    return is_taken;
}

static bool tend(stream *self, moment now, error *err)
{
    pulse_begin(&self->saving, self->taking.beat_us);
    bool is_tended = worker_tend(self->worker, now, err);
    if (is_tended) {
        self->position = worker_position(self->worker);
        feed_flush(self->host.feed, now.utc_us);
    }
    uint64_t saved = self->host.counters.checkpoints - self->saving.items;
    int64_t took_us = pulse_end(&self->saving, clock_boot_us(), saved);
    if (saved > 0)
        self->saving.delay_us = took_us;
    return is_tended;
}

/* Called with the lock. */
static bool work_once(stream *self, error *err)
{
    pthread_mutex_unlock(&self->lock);
    journal_position end = journal_end(self->journal);
    journal_group group;
    journal_result result = journal_read(self->reader, TICK_US, &group, err);
    moment now = clock_now();
    pthread_mutex_lock(&self->lock);
    if (!self->worker) /* it failed in another thread meanwhile */
        return true;
    if (result == JOURNAL_FAILED ||
        !take(self, result == JOURNAL_GROUP ? &group : NULL, end, now, err) ||
        !tend(self, now, err))
        return false;
    pthread_cond_broadcast(&self->moved);
    return true;
}

static void *run(void *context)
{
    stream *self = context;
    pthread_mutex_lock(&self->lock);
    while (!self->stopping) {
        error err;
        if (!(self->worker ? work_once(self, &err) : open_worker(self, &err))) {
            fail(self, &err);
            wait_on(&self->moved, &self->lock, RETRY_US);
        }
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static bool open_parts(stream *self, error *err)
{
    pipeline_host *host = &self->host;
    host->settings = &self->settings;
    host->store = history_open(self->folder, err);
    host->catalogs = host->store ? shelf_open(host->store, err) : NULL;
    if (!host->catalogs)
        return false;
    char *path = text_format("%s/feed", self->folder);
    host->feed = feed_open(path, self->settings.feed_age_us, self->settings.feed_size, err);
    free(path);
    if (!host->feed)
        return false;
    feed_allow_holds(host->feed, self->settings.backlog_age_us, self->settings.backlog_size);
    feed_flush(host->feed, clock_utc_us());
    if (!open_worker(self, err))
        return false;
    self->upkeep = upkeep_start(self->folder, &self->settings, host->catalogs, err);
    if (!self->upkeep)
        return false;
    self->has_thread = pthread_create(&self->thread, NULL, run, self) == 0;
    return self->has_thread || error_set(err, "cannot start a thread");
}

stream *stream_start(const char *folder, const stream_settings *settings, journal *source,
                     query_book *queries, struct registry *vehicles, const app_environment *apps,
                     error *err)
{
    stream *self = memory_new(1, sizeof *self);
    self->folder = text_copy(folder);
    self->settings = *settings;
    self->journal = source;
    self->host.queries = queries;
    self->host.vehicles = vehicles;
    self->host.apps = apps;
    self->host.apps_are_deferred = settings->applications_are_off;
    pthread_mutex_init(&self->lock, NULL);
    pthread_mutex_init(&self->shown_lock, NULL);
    pthread_cond_init(&self->moved, NULL);
    if (open_parts(self, err))
        return self;
    stream_stop(self);
    return NULL;
}

void stream_stop(stream *self)
{
    if (!self)
        return;
    self->stopping = true;
    if (self->has_thread)
        pthread_join(self->thread, NULL);
    upkeep_stop(self->upkeep);
    error err;
    if (self->worker && !worker_save_all(self->worker, &err))
        log_warning("%s; the next start replays the journal", err.text);
    worker_close(self->worker);
    journal_reader_close(self->reader);
    feed_close(self->host.feed);
    shelf_close(self->host.catalogs);
    history_close(self->host.store);
    pipeline_host_free(&self->host);
    pthread_cond_destroy(&self->moved);
    pthread_mutex_destroy(&self->lock);
    pthread_mutex_destroy(&self->shown_lock);
    free(self->folder);
    free(self);
}

bool stream_has_catalog(stream *self, const content_hash *hash)
{
    return shelf_has(self->host.catalogs, hash);
}

bool stream_disk_is_full(stream *self)
{
    return upkeep_get_status(self->upkeep).disk_is_full;
}

static int64_t count_groups_behind(stream *self)
{
    journal_position position = self->position; /* first, as it never passes the end */
    return journal_end(self->journal) - position;
}

static stream_status ask_pipelines(stream *self)
{
    bool is_fresh = lock_within(&self->lock, STATUS_PATIENCE_US);
    pthread_mutex_lock(&self->shown_lock);
    if (is_fresh) {
        self->shown.counters = self->host.counters;
        self->shown.feed_bytes = feed_size(self->host.feed);
        pthread_mutex_unlock(&self->lock);
    }
    stream_status status = self->shown;
    pthread_mutex_unlock(&self->shown_lock);
    return status;
}

stream_pulses stream_get_pulses(stream *self)
{
    return (stream_pulses){&self->taking, &self->saving, upkeep_pulse(self->upkeep),
                           count_groups_behind(self), self->failed_us};
}

stream_status stream_get_status(stream *self)
{
    upkeep_status kept = upkeep_get_status(self->upkeep);
    int64_t groups_behind = count_groups_behind(self);
    stream_status status = ask_pipelines(self);
    status.groups_behind = groups_behind;
    status.history_bytes = kept.history_bytes;
    status.disk_free_bytes = kept.disk_free_bytes;
    status.disk_days_left = kept.disk_days_left;
    status.counters.cursors_expired = self->cursors_expired;
    status.counters.samples_archived = kept.samples_archived;
    status.counters.rows_expired = kept.rows_expired;
    status.counters.store_failures += kept.failures;
    return status;
}

vehicle_status stream_vehicle_status(stream *self, uint32_t vehicle)
{
    vehicle_status status = {.reported = WIRE__COUNTERS__INIT};
    pthread_mutex_lock(&self->lock);
    if (self->worker)
        status = pipeline_status(worker_pipeline(self->worker, vehicle));
    pthread_mutex_unlock(&self->lock);
    return status;
}

/* On success, holds the lock. */
static bool catch_up(stream *self, error *err)
{
    journal_position wanted = journal_end(self->journal);
    int64_t deadline_us = clock_boot_us() + PATIENCE_US;
    pthread_mutex_lock(&self->lock);
    while (self->worker && self->position < wanted && clock_boot_us() < deadline_us)
        wait_on(&self->moved, &self->lock, TICK_US);
    if (self->worker && self->position >= wanted)
        return true;
    if (self->worker)
        error_format(err, "processing is %" PRId64 " commits behind the journal; try again later",
                     wanted - self->position);
    else
        error_format(err, "processing has stopped for now: %s", self->failure.text);
    pthread_mutex_unlock(&self->lock);
    return false;
}

bool stream_latest(stream *self, uint32_t vehicle, latest_list *latest, error *err)
{
    if (!catch_up(self, err))
        return false;
    pipeline_latest(worker_pipeline(self->worker, vehicle), latest);
    pthread_mutex_unlock(&self->lock);
    return true;
}

/* With the lock. For one vehicle, or with NULL for all. */
static bool wait_for_applications(stream *self, const uint32_t *vehicle, error *err)
{
    for (int64_t deadline_us = clock_boot_us() + PATIENCE_US; self->worker;) {
        if (!(vehicle ? pipeline_is_behind(worker_pipeline(self->worker, *vehicle))
                      : worker_is_behind(self->worker)))
            return true;
        if (clock_boot_us() > deadline_us)
            return error_set(
                err,
                "the applications have %.1f hours of history left to run over; try again later",
                worker_hours_behind(self->worker));
        wait_on(&self->moved, &self->lock, TICK_US);
    }
    return error_set(err, "processing has stopped for now: %s", self->failure.text);
}

history *stream_history(stream *self, uint32_t vehicle, error *err)
{
    if (!catch_up(self, err))
        return NULL;
    bool is_saved = (worker_save(self->worker, vehicle, err) || fail(self, err)) &&
                    wait_for_applications(self, &vehicle, err);
    pthread_mutex_unlock(&self->lock);
    return is_saved ? stream_connect(self, err) : NULL;
}

history *stream_fleet_history(stream *self, error *err)
{
    if (!catch_up(self, err))
        return NULL;
    bool is_saved = worker_count_vehicles(self->worker) > SMALL_FLEET ||
                    ((worker_save_all(self->worker, err) || fail(self, err)) &&
                     wait_for_applications(self, NULL, err));
    pthread_mutex_unlock(&self->lock);
    return is_saved ? stream_connect(self, err) : NULL;
}

void stream_defer_applications(stream *self, bool defer)
{
    error err;
    pthread_mutex_lock(&self->lock);
    self->host.apps_are_deferred = defer || self->settings.applications_are_off;
    if (self->worker &&
        !worker_defer_applications(self->worker, self->host.apps_are_deferred, &err))
        fail(self, &err);
    pthread_mutex_unlock(&self->lock);
}

bool stream_defers_applications(stream *self)
{
    pthread_mutex_lock(&self->lock);
    bool defers = self->host.apps_are_deferred;
    pthread_mutex_unlock(&self->lock);
    return defers;
}

bool stream_save_all(stream *self, error *err)
{
    if (!catch_up(self, err))
        return false;
    bool is_saved = worker_save_all(self->worker, err) || fail(self, err);
    pthread_mutex_unlock(&self->lock);
    return is_saved;
}

/* The bulk goes in small transactions, beside the pipelines. */
static bool erase_bulk(history *store, uint32_t vehicle, error *err)
{
    for (size_t count = 1; count > 0;) {
        history_begin(store);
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
    if (!catch_up(self, err))
        return false;
    bool is_erased =
        (worker_erase(self->worker, vehicle, err) && worker_save_all(self->worker, err)) ||
        fail(self, err);
    pthread_mutex_unlock(&self->lock);
    return is_erased && feed_erase(self->host.feed, vehicle, err);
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
    return self->host.catalogs;
}

feed *stream_feed(stream *self)
{
    return self->host.feed;
}

history *stream_connect(stream *self, error *err)
{
    return history_open(self->folder, err);
}

void stream_count_expired_cursor(stream *self)
{
    self->cursors_expired++;
}
