#include "server/stream/crew.h"

#include "common/base/log.h"

#include <pthread.h>

typedef struct {
    worker_thread *thread; /* NULL from the moment that it is to stop */
    unsigned borrowers;
} berth;

struct crew {
    const char *location;
    const pipeline_host *shared;
    journal *journal;
    unsigned shares;
    _Atomic bool is_overloaded;

    pthread_mutex_t lock; /* around the rest; never held across a wait for a thread */
    pthread_cond_t returned;
    berth berths[PARTITION_COUNT];
    stream_counters retired;
};

crew *crew_new(const char *location, const pipeline_host *shared, journal *source, unsigned shares)
{
    crew *self = memory_copy(&(crew){location, shared, source, shares}, sizeof *self);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->returned, NULL);
    return self;
}

void crew_free(crew *self)
{
    if (!self)
        return;
    for (unsigned share = 0; share < self->shares; share++)
        crew_stop(self, share, true);
    pthread_cond_destroy(&self->returned);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

unsigned crew_count_shares(const crew *self)
{
    return self->shares;
}

partition_set crew_partitions(crew *self)
{
    partition_set partitions = 0;
    pthread_mutex_lock(&self->lock);
    for (unsigned share = 0; share < self->shares; share++)
        partitions |= self->berths[share].thread ? partitions_of_share(share, self->shares) : 0;
    pthread_mutex_unlock(&self->lock);
    return partitions;
}

bool crew_start(crew *self, unsigned share, int64_t generation, error *err)
{
    pipeline_host host = *self->shared;
    if (!(host.store = history_open(self->location, err)))
        return false;
    if (generation != NO_LEASE)
        history_fence(host.store, share, generation);
    worker_thread *started =
        worker_thread_start(&host, self->journal, partitions_of_share(share, self->shares), err);
    pthread_mutex_lock(&self->lock);
    self->berths[share].thread = started;
    if (started)
        worker_thread_gauges(started)->must_defer_applications = self->is_overloaded;
    pthread_mutex_unlock(&self->lock);
    return started;
}

void crew_stop(crew *self, unsigned share, bool saves)
{
    berth *place = &self->berths[share];
    pthread_mutex_lock(&self->lock);
    worker_thread *thread = place->thread;
    place->thread = NULL;
    if (thread)
        worker_thread_interrupt(thread);
    while (place->borrowers > 0)
        pthread_cond_wait(&self->returned, &self->lock);
    pthread_mutex_unlock(&self->lock);
    if (!thread)
        return;
    stream_counters last = worker_thread_stop(thread, saves);
    pthread_mutex_lock(&self->lock);
    stream_counters_add(&self->retired, &last);
    pthread_mutex_unlock(&self->lock);
}

static worker_thread *borrow(crew *self, unsigned share)
{
    pthread_mutex_lock(&self->lock);
    worker_thread *thread = self->berths[share].thread;
    self->berths[share].borrowers += thread != NULL;
    pthread_mutex_unlock(&self->lock);
    return thread;
}

/* False if it is being stopped. */
static bool give_back(crew *self, unsigned share)
{
    pthread_mutex_lock(&self->lock);
    self->berths[share].borrowers--;
    bool still_runs = self->berths[share].thread;
    pthread_cond_broadcast(&self->returned);
    pthread_mutex_unlock(&self->lock);
    return still_runs;
}

crew_result crew_do(crew *self, const chore *asked, chore_answer *answer, error *err)
{
    worker_thread *thread = asked->share < self->shares ? borrow(self, asked->share) : NULL;
    bool is_done = thread && chore_do(thread, asked, answer, err);
    bool still_runs = thread && give_back(self, asked->share);
    if (is_done || still_runs)
        return is_done ? CREW_DONE : CREW_FAILED;
    error_format(err, "the vehicles are moving to another worker; try again later");
    return CREW_ELSEWHERE;
}

/* With the lock held, like the next. NULL if no share runs. */
static const worker_gauges *slowest(const crew *self)
{
    const worker_gauges *found = NULL;
    for (const berth *at = self->berths; at < self->berths + self->shares; at++) {
        const worker_gauges *next = at->thread ? worker_thread_gauges(at->thread) : NULL;
        found = next && (!found || next->position < found->position) ? next : found;
    }
    return found;
}

static int64_t count_groups_behind(const crew *self, const worker_gauges *gauges)
{
    journal_position position = gauges ? gauges->position : INT64_MAX; /* before the end moves on */
    return MAX(0, journal_due(self->journal) - position);
}

stream_backlog crew_backlog(crew *self)
{
    stream_backlog backlog = {0};
    pthread_mutex_lock(&self->lock);
    const worker_gauges *gauges = slowest(self);
    if (gauges && count_groups_behind(self, gauges) > 0)
        backlog = (stream_backlog){
            MAX(0, clock_utc_us() - gauges->current_us),
            gauges->is_replaying ? 0 : journal_record_bytes_after(self->journal, gauges->position)};
    pthread_mutex_unlock(&self->lock);
    return backlog;
}

stream_pulses crew_pulses(crew *self)
{
    pthread_mutex_lock(&self->lock);
    stream_pulses pulses = {.groups_behind = count_groups_behind(self, slowest(self))};
    size_t running = 0;
    for (unsigned share = 0; share < self->shares; share++)
        running += self->berths[share].thread != NULL;
    for (const berth *at = self->berths; running > 0 && at < self->berths + self->shares; at++) {
        if (!at->thread)
            continue;
        const worker_gauges *next = worker_thread_gauges(at->thread);
        pulse_merge(&pulses.pipelines, &next->taking, running);
        pulse_merge(&pulses.checkpoints, &next->saving, running);
        pulses.failed_us = MAX(pulses.failed_us, next->failed_us);
    }
    pthread_mutex_unlock(&self->lock);
    if (running == 0) /* nothing here can stall */
        pulses.pipelines.beat_us = pulses.checkpoints.beat_us = clock_boot_us();
    return pulses;
}

stream_counters crew_counters(crew *self)
{
    pthread_mutex_lock(&self->lock);
    stream_counters sum = self->retired;
    pthread_mutex_unlock(&self->lock);
    for (unsigned share = 0; share < self->shares; share++) {
        worker_thread *thread = borrow(self, share);
        if (!thread)
            continue;
        stream_counters own = worker_thread_counters(thread);
        stream_counters_add(&sum, &own);
        give_back(self, share);
    }
    return sum;
}

uint64_t crew_count_records(crew *self, unsigned share)
{
    pthread_mutex_lock(&self->lock);
    worker_thread *thread = self->berths[share].thread;
    uint64_t records = thread ? worker_thread_gauges(thread)->taking.items : 0;
    pthread_mutex_unlock(&self->lock);
    return records;
}

void crew_defer_applications(crew *self, bool defer)
{
    if (self->shared->settings->applications_are_off ||
        atomic_exchange(&self->is_overloaded, defer) == defer)
        return;
    if (defer)
        log_warning("overloaded; applications are deferred, and will catch up from history");
    else
        log_info("no longer overloaded; applications are catching up");
    pthread_mutex_lock(&self->lock);
    self->retired.deferrals += defer;
    for (const berth *at = self->berths; at < self->berths + self->shares; at++)
        if (at->thread)
            worker_thread_gauges(at->thread)->must_defer_applications = defer;
    pthread_mutex_unlock(&self->lock);
}

bool crew_defers_applications(crew *self)
{
    return self->shared->settings->applications_are_off || self->is_overloaded;
}
