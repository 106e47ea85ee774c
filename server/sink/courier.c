#include "server/sink/courier.h"

#include "common/base/log.h"
#include "common/base/random.h"
#include "common/base/wait.h"
#include "server/text/json_values.h"

#include <string.h>

#define GATHER_US (50 * MILLISECOND_US) /* between batches, once it has caught up */
#define FIRST_RETRY_US (200 * MILLISECOND_US)
#define SINK_RETRY_US (10 * SECOND_US)
#define NOTIFICATION_RETRY_US (2 * MINUTE_US) /* mail servers lock out whoever keeps failing */
#define SAVE_US SECOND_US
#define QUIET_SAVE_US (10 * SECOND_US) /* where all that it passed was filtered out */

typedef enum { STARTING, RUNNING, RETRYING } courier_mood;

struct courier {
    courier_host host;
    sink_settings *settings;
    target_context context;
    pthread_t thread;
    bool has_thread;

    /* The thread's own. */
    item_packer *packer;
    void *target;
    int64_t saved_us, retry_us;
    prng jitter;

    pthread_mutex_t lock;
    pthread_cond_t interrupted;
    sink_progress progress, saved; /* only the thread writes these */
    courier_mood mood;
    error failure;
    int64_t failed_us;
};

courier *courier_new(const courier_host *host, sink_settings *settings,
                     const sink_progress *progress, json_t *state)
{
    courier *self = memory_new(1, sizeof *self);
    self->host = *host;
    self->context.parts = host->parts;
    self->context.settings = self->settings = settings;
    self->context.alerts = host->alerts;
    self->context.state = state;
    self->progress = self->saved = *progress;
    random_secure(&self->jitter, sizeof self->jitter);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->interrupted, NULL);
    return self;
}

void courier_free(courier *self)
{
    courier_stop(self);
    json_decref(self->context.state);
    settings_free(self->settings);
    pthread_cond_destroy(&self->interrupted);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static bool save(courier *self, error *err)
{
    char *text = progress_write(&self->progress, self->context.state);
    stored_sink row = {(int)self->settings->target->family, self->settings->name, NULL, text};
    bool ok = sink_store_put_progress(self->host.store, &row, err);
    free(text);
    if (!ok)
        return false;
    self->saved_us = clock_boot_us();
    self->context.must_save = false;
    pthread_mutex_lock(&self->lock);
    self->saved = self->progress;
    pthread_mutex_unlock(&self->lock);
    self->host.saved(self->host.context);
    return true;
}

static bool save_if_due(courier *self, error *err)
{
    bool has_delivered = self->progress.delivered != self->saved.delivered;
    bool is_due = memcmp(&self->progress, &self->saved, sizeof self->saved) != 0 &&
                  clock_boot_us() - self->saved_us >= (has_delivered ? SAVE_US : QUIET_SAVE_US);
    return !(is_due || self->context.must_save) || save(self, err);
}

static void count_delivered(courier *self, uint64_t count)
{
    pthread_mutex_lock(&self->lock);
    self->progress.delivered += count;
    self->progress.delivered_us = count > 0 ? clock_utc_us() : self->progress.delivered_us;
    pthread_mutex_unlock(&self->lock);
}

static void pass(courier *self, const sink_batch *batch)
{
    const sink_target *target = self->settings->target;
    count_delivered(self, target->family == FAMILY_SINK ? batch->messages.count : 0);
    pthread_mutex_lock(&self->lock);
    memcpy(self->progress.cursors, batch->next, sizeof batch->next);
    self->progress.gaps += batch->gaps;
    pthread_mutex_unlock(&self->lock);
    if (batch->gaps > 0)
        log_warning("%s %s: it fell behind by more than the feed holds, and has missed items",
                    family_name(target->family), self->settings->name);
}

static bool deliver(courier *self, bool *has_more, error *err)
{
    const sink_target *target = self->settings->target;
    if (!self->target && !(self->target = target->open(&self->context, err)))
        return false;
    const sink_batch *batch = item_packer_read(self->packer, self->progress.cursors, err);
    if (!batch || (batch->messages.count > 0 &&
                   !target->send(self->target, batch->messages.items, batch->messages.count, err)))
        return false;
    pass(self, batch);
    *has_more = batch->has_more;
    bool ok = !target->tend || target->tend(self->target, err);
    count_delivered(self, self->context.notices);
    self->context.notices = 0;
    return ok;
}

static void close_target(courier *self)
{
    if (self->target)
        self->settings->target->close(self->target);
    self->target = NULL;
}

static void succeed(courier *self)
{
    if (self->mood == RETRYING)
        log_info("%s %s: it works again", family_name(self->settings->target->family),
                 self->settings->name);
    self->retry_us = 0;
    pthread_mutex_lock(&self->lock);
    self->mood = RUNNING;
    pthread_mutex_unlock(&self->lock);
}

/* Gives the time until the next try. */
static int64_t fail(courier *self, error *err)
{
    sink_family family = self->settings->target->family;
    close_target(self);
    settings_hide_secrets(self->settings, err);
    if (self->mood != RETRYING)
        log_warning("%s %s: %s; trying again until it works", family_name(family),
                    self->settings->name, err->text);
    pthread_mutex_lock(&self->lock);
    self->mood = RETRYING;
    self->failure = *err;
    self->failed_us = clock_utc_us();
    self->progress.failures++;
    pthread_mutex_unlock(&self->lock);
    self->retry_us = CLAMP(2 * self->retry_us, FIRST_RETRY_US,
                           family == FAMILY_SINK ? SINK_RETRY_US : NOTIFICATION_RETRY_US);
    return prng_between(&self->jitter, self->retry_us / 2, self->retry_us);
}

static void rest(courier *self, int64_t wait_us)
{
    pthread_mutex_lock(&self->lock);
    if (!self->context.stopping && wait_us > 0)
        wait_on(&self->interrupted, &self->lock, wait_us);
    pthread_mutex_unlock(&self->lock);
}

static void *run(void *context)
{
    courier *self = context;
    self->packer = item_packer_new(self->host.parts, self->settings);
    error err, save_err;
    while (!self->context.stopping) {
        bool has_more = false, ok = deliver(self, &has_more, &err);
        ok &= save_if_due(self, ok ? &err : &save_err);
        if (ok) {
            succeed(self);
            rest(self, has_more ? 0 : GATHER_US);
        } else if (!self->context.stopping) {
            rest(self, fail(self, &err));
        }
    }
    close_target(self);
    item_packer_free(self->packer);
    if (!save(self, &err))
        log_warning("%s; %s will repeat some items", err.text, self->settings->name);
    return NULL;
}

void courier_start(courier *self)
{
    if (self->settings->is_paused)
        return;
    self->context.stopping = false;
    self->has_thread = pthread_create(&self->thread, NULL, run, self) == 0;
    error err = {"cannot start a thread; pause and resume it"};
    if (!self->has_thread)
        fail(self, &err);
}

void courier_interrupt(courier *self)
{
    pthread_mutex_lock(&self->lock);
    self->context.stopping = true;
    pthread_cond_signal(&self->interrupted);
    pthread_mutex_unlock(&self->lock);
}

void courier_stop(courier *self)
{
    courier_interrupt(self);
    if (self->has_thread)
        pthread_join(self->thread, NULL);
    self->has_thread = false;
}

json_t *courier_state(courier *self)
{
    return self->context.state;
}

const sink_settings *courier_settings(const courier *self)
{
    return self->settings;
}

sink_progress courier_progress(courier *self)
{
    pthread_mutex_lock(&self->lock);
    sink_progress progress = self->progress;
    pthread_mutex_unlock(&self->lock);
    return progress;
}

uint64_t courier_hold(courier *self, sink_log log)
{
    pthread_mutex_lock(&self->lock);
    feed_place place = self->saved.cursors[log].place;
    pthread_mutex_unlock(&self->lock);
    if (!sink_reads_log(self->settings, log))
        return FEED_NO_HOLD;
    return place.log == feed_start(sink_log_of(self->host.parts, log)).log ? place.offset : 0;
}

/* When the first entry from `place` on was published; INT64_MAX for none. */
static int64_t waiting_since_us(feed *log, feed_place place)
{
    buffer entries = {0};
    if (!feed_read(log, &place, 0, &entries))
        feed_read(log, &place, 0, &entries);
    feed_entry first = {.published_us = INT64_MAX};
    feed_take_entry(&(bytes){entries.data, entries.size}, &first);
    buffer_free(&entries);
    return first.published_us;
}

json_t *courier_status(courier *self)
{
    static const char *const MOODS[] = {"starting", "running", "retrying"};
    pthread_mutex_lock(&self->lock);
    sink_progress progress = self->progress;
    const char *mood = self->settings->is_paused ? "paused" : MOODS[self->mood];
    json_t *failure = self->failed_us ? json_text(self->failure.text) : json_null();
    int64_t failed_us = self->failed_us;
    pthread_mutex_unlock(&self->lock);

    int64_t now_us = clock_utc_us(), since_us = now_us, lag_bytes = 0;
    for (sink_log log = 0; log < LOG_COUNT; log++) {
        if (!sink_reads_log(self->settings, log))
            continue;
        feed *source = sink_log_of(self->host.parts, log);
        int64_t waiting_us = waiting_since_us(source, progress.cursors[log].place);
        since_us = MIN(since_us, waiting_us);
        lag_bytes += feed_size_from(source, progress.cursors[log].place);
    }
    /* clang-format off */
    return json_pack("{ss sI sI so so so so so so}",
        "state", mood,
        "lag_s", (json_int_t)((now_us - since_us) / SECOND_US),
        "lag_bytes", (json_int_t)lag_bytes,
        "delivered", json_count(progress.delivered),
        "delivered_at", json_time(progress.delivered_us),
        "failures", json_count(progress.failures),
        "gaps", json_count(progress.gaps),
        "error", failure,
        "error_at", json_time(failed_us));
    /* clang-format on */
}
