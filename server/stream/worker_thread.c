/* One lock guards the worker; the thread lets go of it while it reads the journal. */
#include "server/stream/worker_thread.h"

#include "common/base/log.h"
#include "common/base/wait.h"

#include <inttypes.h>

#define TICK_US (50 * MILLISECOND_US)
#define BUSY_TICK_US MILLISECOND_US /* while the late path has work */
#define RETRY_US SECOND_US
#define PATIENCE_US MINUTE_US
#define COUNTERS_PATIENCE_US (500 * MILLISECOND_US)

struct worker_thread {
    journal *journal;
    partition_set partitions;
    worker_gauges gauges;
    _Atomic bool stopping;
    pthread_t thread;
    bool has_thread;
    journal_reader *reader; /* the thread's own */

    pthread_mutex_t shown_lock; /* around the next alone */
    stream_counters shown;

    pthread_mutex_t lock;
    pthread_cond_t moved;
    pipeline_host host;
    worker *worker; /* NULL after a failure, until the thread has opened another */
    error failure;
};

/* All since the checkpoints is still in the journal, so nothing is lost by starting over. */
static void fail(worker_thread *self, const error *err)
{
    log_error("%s; going back to the last checkpoints", err->text);
    self->failure = *err;
    self->gauges.failed_us = clock_boot_us();
    self->gauges.is_replaying = true;
    self->host.counters.store_failures++;
    worker_close(self->worker);
    self->worker = NULL;
}

static bool open_worker(worker_thread *self, error *err)
{
    journal_reader_close(self->reader);
    self->reader = NULL;
    self->worker = worker_open(&self->host, self->journal, self->partitions, err);
    if (self->worker) {
        self->gauges.position = worker_position(self->worker);
        self->reader =
            journal_reader_open_for(self->journal, self->partitions, self->gauges.position, err);
    }
    return self->reader;
}

/* Without a group, `end` has been reached. */
static bool take(worker_thread *self, const journal_group *group, journal_position end, moment now,
                 error *err)
{
    worker_gauges *gauges = &self->gauges;
    uint64_t records = self->host.counters.records;
    pulse_begin(&gauges->taking, now.steady_us);
    gauges->current_us = group && group->count ? group->entries->received_us : now.utc_us;
    gauges->taking.delay_us = MAX(0, now.utc_us - gauges->current_us);
    bool is_taken = !group || worker_take(self->worker, group, err);
    if (!group)
        worker_reach(self->worker, end);
    if (worker_position(self->worker) >= MIN(end, journal_due(self->journal)))
        gauges->is_replaying = false;
    feed_flush(self->host.feed, now.utc_us); /* subscribers need not wait for checkpoints */
    pulse_end(&gauges->taking, clock_boot_us(), self->host.counters.records - records);
    return is_taken;
}

static bool tend(worker_thread *self, moment now, error *err)
{
    worker_gauges *gauges = &self->gauges;
    pulse_begin(&gauges->saving, gauges->taking.beat_us);
    bool is_tended =
        worker_defer_applications(self->worker, gauges->must_defer_applications, err) &&
        worker_tend(self->worker, now, err);
    if (is_tended) {
        gauges->position = worker_position(self->worker);
        feed_flush(self->host.feed, now.utc_us);
    }
    uint64_t saved = self->host.counters.checkpoints - gauges->saving.items;
    int64_t took_us = pulse_end(&gauges->saving, clock_boot_us(), saved);
    if (saved > 0)
        gauges->saving.delay_us = took_us;
    return is_tended;
}

static bool work_once(worker_thread *self, error *err)
{
    int64_t wait_us = worker_is_behind(self->worker) ? BUSY_TICK_US : TICK_US;
    pthread_mutex_unlock(&self->lock);
    journal_position end = journal_end(self->journal);
    journal_group group;
    journal_result result = journal_read(self->reader, wait_us, &group, err);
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
    worker_thread *self = context;
    pthread_setname_np(pthread_self(), "pipelines");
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

worker_thread *worker_thread_start(const pipeline_host *host, journal *source,
                                   partition_set partitions, error *err)
{
    worker_thread *self = memory_new(1, sizeof *self);
    self->journal = source;
    self->partitions = partitions;
    self->host = *host;
    self->gauges.is_replaying = true;
    self->gauges.current_us = clock_utc_us();
    self->gauges.taking.beat_us = self->gauges.saving.beat_us = clock_boot_us();
    pthread_mutex_init(&self->lock, NULL);
    pthread_mutex_init(&self->shown_lock, NULL);
    pthread_cond_init(&self->moved, NULL);
    if (open_worker(self, err))
        self->has_thread = pthread_create(&self->thread, NULL, run, self) == 0 ||
                           error_set(err, "cannot start a thread");
    if (self->has_thread)
        return self;
    worker_thread_stop(self, false);
    return NULL;
}

void worker_thread_interrupt(worker_thread *self)
{
    self->stopping = true;
}

stream_counters worker_thread_stop(worker_thread *self, bool saves)
{
    self->stopping = true;
    if (self->has_thread)
        pthread_join(self->thread, NULL);
    error err;
    if (saves && self->worker && !worker_save_all(self->worker, &err))
        log_warning("%s; the next start replays the journal", err.text);
    stream_counters last = self->host.counters;
    worker_close(self->worker);
    journal_reader_close(self->reader);
    history_close(self->host.store);
    pipeline_host_free(&self->host);
    pthread_cond_destroy(&self->moved);
    pthread_mutex_destroy(&self->shown_lock);
    pthread_mutex_destroy(&self->lock);
    free(self);
    return last;
}

/* With the lock held. False once there is no point in waiting on. */
static bool wait_for_move(worker_thread *self, int64_t deadline_us)
{
    if (self->stopping || clock_boot_us() >= deadline_us)
        return false;
    wait_on(&self->moved, &self->lock, TICK_US);
    return true;
}

static bool report_stop(const worker_thread *self, error *err)
{
    return error_set(err, "processing has stopped for now: %s", self->failure.text);
}

worker *worker_thread_enter(worker_thread *self, journal_position wanted, error *err)
{
    int64_t deadline_us = clock_boot_us() + PATIENCE_US;
    pthread_mutex_lock(&self->lock);
    while (self->worker && self->gauges.position < wanted && wait_for_move(self, deadline_us))
        continue;
    if (self->worker && self->gauges.position >= wanted)
        return self->worker;
    if (self->worker)
        error_format(err, "processing is %" PRId64 " commits behind the journal; try again later",
                     wanted - self->gauges.position);
    else
        report_stop(self, err);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

bool worker_thread_leave(worker_thread *self, bool worked, const error *err)
{
    if (!worked)
        fail(self, err);
    pthread_mutex_unlock(&self->lock);
    return worked;
}

static bool is_behind(worker_thread *self, const uint32_t *vehicle)
{
    if (self->host.apps_are_deferred)
        return !self->host.settings->applications_are_off;
    return vehicle ? pipeline_is_behind(worker_pipeline(self->worker, *vehicle))
                   : worker_is_behind(self->worker);
}

bool worker_thread_await_applications(worker_thread *self, const uint32_t *vehicle, error *err)
{
    int64_t deadline_us = clock_boot_us() + PATIENCE_US;
    pthread_mutex_lock(&self->lock);
    while (self->worker && is_behind(self, vehicle) && wait_for_move(self, deadline_us))
        continue;
    bool is_current = self->worker && !is_behind(self, vehicle);
    if (!self->worker)
        report_stop(self, err);
    else if (!is_current && self->host.apps_are_deferred)
        error_format(err, "the server is overloaded, and defers its applications; try again later");
    else if (!is_current)
        error_format(
            err, "the applications have %.1f hours of history left to run over; try again later",
            worker_hours_behind(self->worker));
    pthread_mutex_unlock(&self->lock);
    return is_current;
}

stream_counters worker_thread_counters(worker_thread *self)
{
    bool is_fresh = lock_within(&self->lock, COUNTERS_PATIENCE_US);
    pthread_mutex_lock(&self->shown_lock);
    if (is_fresh) {
        self->shown = self->host.counters;
        pthread_mutex_unlock(&self->lock);
    }
    stream_counters counters = self->shown;
    pthread_mutex_unlock(&self->shown_lock);
    return counters;
}

worker_gauges *worker_thread_gauges(worker_thread *self)
{
    return &self->gauges;
}
