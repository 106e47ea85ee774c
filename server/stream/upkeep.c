#include "server/stream/upkeep.h"

#include "common/base/log.h"
#include "common/base/wait.h"
#include "server/stream/archive/compact.h"
#include "server/stream/archive/disk_gauge.h"
#include "server/stream/folding.h"
#include "server/ticker.h"

#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define REST_US (200 * MILLISECOND_US)
#define REST_AFTER_FAILURE_US (5 * SECOND_US)
#define MEASURE_SHARED_EVERY_US (10 * SECOND_US)
/* SQLite's writers poll for their turn, so the pipelines need a pause in which to get theirs. */
#define REST_BETWEEN_STEPS_US MILLISECOND_US
/* Compaction holds the write lock now and then, so a low priority is not enough. */
#define GIVE_WAY_AT_LAG_US (150 * MILLISECOND_US)
#define REST_TO_GIVE_WAY_US (20 * MILLISECOND_US)
#define GROWTH_MEMORY_US (3 * SECOND_US)
#define SHRINK_PATIENCE_US HOUR_US

enum { NICENESS = 10 }; /* live data goes first where the cores are short */

struct upkeep {
    const char *folder;
    _Atomic partition_set partitions;
    _Atomic bool applies_retention;
    const stream_settings *settings;
    shelf *catalogs;
    crew *pipelines;
    history *store;
    disk_gauge gauge;
    upkeep_status working;
    int64_t tidied_us, expired_us, measured_us, grown_us, shrunk_us;
    ticker *thread;
    folding *log_folding;
    bool has_stood_back;
    pulse pulse;

    pthread_mutex_t lock; /* around the next */
    upkeep_status shown;
};

/* PostgreSQL's disk is not this one, and its size takes longer to tell. */
static void measure_shared(upkeep *self)
{
    self->working.disk_days_left = -1;
    if (self->measured_us && clock_boot_us() - self->measured_us < MEASURE_SHARED_EVERY_US)
        return;
    self->measured_us = clock_boot_us();
    int64_t size = history_size(self->store);
    if (history_check(self->store, &(error){0}))
        self->working.history_bytes = size;
}

static void measure(upkeep *self)
{
    upkeep_status *status = &self->working;
    struct statvfs disk;
    if (statvfs(self->folder, &disk) == 0)
        status->disk_free_bytes = (int64_t)(disk.f_bavail * disk.f_frsize);
    if (history_has_many_writers(self->store)) {
        measure_shared(self);
        return;
    }
    int64_t size = history_size(self->store);
    if (size > status->history_bytes && status->history_bytes > 0)
        self->grown_us = clock_boot_us();
    status->history_bytes = size;
    disk_gauge_update(&self->gauge, clock_boot_us(), status->history_bytes,
                      status->disk_free_bytes);
    if (self->gauge.is_full && !status->disk_is_full)
        log_warning("%s: the disk is nearly full; vehicles keep their data until there is room",
                    self->folder);
    else if (!self->gauge.is_full && status->disk_is_full)
        log_info("%s: the disk has room again", self->folder);
    status->disk_is_full = self->gauge.is_full;
    status->disk_days_left = self->gauge.days_left;
}

static int64_t limit_of(int64_t keep_us, int64_t now_us)
{
    return keep_us > 0 ? now_us - keep_us : INT64_MIN;
}

static bool expire(upkeep *self, int64_t now_us, bool *has_more, error *err)
{
    const stream_settings *keep = self->settings;
    history_begin(self->store);
    size_t count =
        history_expire(self->store, &(receipt_limits){limit_of(keep->keep_captures_us, now_us),
                                                      limit_of(keep->keep_samples_us, now_us),
                                                      limit_of(keep->keep_results_us, now_us)});
    if (!history_commit(self->store, err))
        return false;
    self->working.rows_expired += count;
    self->expired_us = count > 0 ? 0 : clock_boot_us();
    *has_more |= count > 0;
    return true;
}

/* Free pages are used again at once while history grows, and giving them back stops the pipelines'
 * writes. So that waits for a lull, but not for ever. */
static bool shrink(upkeep *self)
{
    int64_t now_us = clock_boot_us();
    if (!self->gauge.is_full && now_us - self->grown_us < GROWTH_MEMORY_US &&
        now_us - self->shrunk_us < SHRINK_PATIENCE_US)
        return false;
    bool has_more = history_shrink(self->store, self->gauge.is_full);
    self->shrunk_us = has_more ? self->shrunk_us : now_us;
    return has_more;
}

static bool step(upkeep *self, bool gives_way, bool *has_more, error *err)
{
    int64_t now_us = clock_utc_us();
    if (clock_boot_us() - self->tidied_us >= MINUTE_US) {
        self->tidied_us = clock_boot_us();
        shelf_tidy(self->catalogs);
    }
    if (self->applies_retention && clock_boot_us() - self->expired_us >= REST_US &&
        !expire(self, now_us, has_more, err))
        return false;
    if (gives_way)
        return history_check(self->store, err);
    compact_result result = compact_step(self->store, self->catalogs, self->partitions,
                                         now_us - self->settings->compact_after_us,
                                         &self->working.samples_archived, err);
    if (result == COMPACT_FAILED)
        return false;
    *has_more |= result == COMPACT_WORKED;
    if (!*has_more || self->gauge.is_full)
        *has_more |= shrink(self);
    return history_check(self->store, err);
}

static void stand_back(upkeep *self)
{
    id_t thread = (id_t)gettid();
    setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) + NICENESS);
    self->has_stood_back = true;
}

static int64_t take_turn(void *context)
{
    upkeep *self = context;
    if (!self->has_stood_back)
        stand_back(self);
    error err;
    pulse_begin(&self->pulse, clock_boot_us());
    bool gives_way =
        !self->gauge.is_full && crew_backlog(self->pipelines).lag_us > GIVE_WAY_AT_LAG_US;
    bool has_more = false, worked = step(self, gives_way, &has_more, &err);
    if (!worked) {
        log_error("%s", err.text);
        self->working.failures++;
    }
    measure(self);
    self->pulse.delay_us = pulse_end(&self->pulse, clock_boot_us(),
                                     self->working.samples_archived - self->pulse.items);
    pthread_mutex_lock(&self->lock);
    self->shown = self->working;
    pthread_mutex_unlock(&self->lock);
    if (!worked)
        return REST_AFTER_FAILURE_US;
    return gives_way ? REST_TO_GIVE_WAY_US : has_more ? REST_BETWEEN_STEPS_US : REST_US;
}

static void free_upkeep(upkeep *self)
{
    folding_stop(self->log_folding);
    history_close(self->store);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

void upkeep_set_scope(upkeep *self, upkeep_scope scope)
{
    self->partitions = scope.partitions;
    self->applies_retention = scope.applies_retention;
}

upkeep *upkeep_start(const char *location, const char *folder, const stream_settings *settings,
                     shelf *catalogs, crew *pipelines, upkeep_scope scope, error *err)
{
    upkeep *self = memory_new(1, sizeof *self);
    self->folder = folder;
    upkeep_set_scope(self, scope);
    self->settings = settings;
    self->catalogs = catalogs;
    self->pipelines = pipelines;
    self->shrunk_us = clock_boot_us();
    self->gauge.reserve_bytes = settings->disk_reserve;
    pthread_mutex_init(&self->lock, NULL);
    self->store = history_open(location, err);
    if (self->store && (history_has_many_writers(self->store) ||
                        (self->log_folding = folding_start(location, err)))) {
        measure(self);
        self->shown = self->working;
        self->thread = ticker_start_paced("upkeep", take_turn, self);
        return self;
    }
    free_upkeep(self);
    return NULL;
}

void upkeep_stop(upkeep *self)
{
    if (!self)
        return;
    ticker_stop(self->thread);
    free_upkeep(self);
}

const pulse *upkeep_pulse(const upkeep *self)
{
    return &self->pulse;
}

upkeep_status upkeep_get_status(upkeep *self)
{
    pthread_mutex_lock(&self->lock);
    upkeep_status status = self->shown;
    pthread_mutex_unlock(&self->lock);
    return status;
}
