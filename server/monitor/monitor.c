#include "server/monitor/monitor.h"

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/base/wait.h"
#include "server/monitor/observer.h"
#include "server/sink/office.h"
#include "server/text/json_values.h"

#include <string.h>
#include <unistd.h>

#define TURN_US SECOND_US
#define SAVE_EVERY_US (10 * MINUTE_US)

static const char FILE_HEADER[] = "caravan baselines 1\n";

struct monitor {
    const services *parts;
    const char *node;
    char *path;
    pthread_t thread, slow_thread;
    bool has_thread, has_slow_thread;
    uint64_t logged; /* alerts */
    observation observed;

    pthread_mutex_t lock; /* for all below; never held across a wait for anything else */
    pthread_cond_t stopped;
    bool stopping;
    assessor assessor;
    sink_readings sinks;
};

static void load_baselines(monitor *self)
{
    baseline *learned = self->assessor.thresholds.learned;
    size_t header = strlen(FILE_HEADER), size = FIGURE_COUNT * sizeof *learned;
    buffer content = {0};
    error ignored;
    if (file_read(self->path, header + size, &content, &ignored) && content.size == header + size &&
        memcmp(content.data, FILE_HEADER, header) == 0)
        memcpy(learned, content.data + header, size);
    else if (access(self->path, F_OK) == 0)
        log_warning("%s: damaged, or of another version; thresholds are learned anew", self->path);
    buffer_free(&content);
}

static void save_baselines(monitor *self)
{
    buffer content = {0};
    buffer_append(&content, FILE_HEADER, strlen(FILE_HEADER));
    pthread_mutex_lock(&self->lock);
    buffer_append(&content, self->assessor.thresholds.learned, FIGURE_COUNT * sizeof(baseline));
    pthread_mutex_unlock(&self->lock);
    error err;
    if (!file_replace(self->path, buffer_bytes(&content), &err))
        log_warning("%s", err.text);
    buffer_free(&content);
}

/* Only its own thread changes the assessor, so that reads it without the lock. */
static void take_turn(monitor *self)
{
    observe_server(self->parts, &self->observed);
    pthread_mutex_lock(&self->lock);
    observe_sinks(&self->sinks, &self->observed);
    assessor_take(&self->assessor, &self->observed);
    pthread_mutex_unlock(&self->lock);
    const server_alerts *alerts = &self->assessor.shown.alerts;
    for (const server_alert *at = alerts->items; at < alerts->items + alerts->count; at++) {
        if (at->number > self->logged)
            log_warning("alert %llu: %s", (unsigned long long)at->number, at->trouble.text);
        else if (at->until_us == self->observed.time.utc_us && at->repeats == 0)
            log_info("alert %llu is over", (unsigned long long)at->number);
    }
    self->logged = alerts->raised;
}

/* False once it should stop. */
static bool rest(monitor *self)
{
    pthread_mutex_lock(&self->lock);
    if (!self->stopping)
        wait_on(&self->stopped, &self->lock, TURN_US);
    bool goes_on = !self->stopping;
    pthread_mutex_unlock(&self->lock);
    return goes_on;
}

static void *run(void *context)
{
    pthread_setname_np(pthread_self(), "monitor");
    while (rest(context))
        take_turn(context);
    return NULL;
}

static json_t *open_alerts(const server_alerts *alerts, const char *node)
{
    json_t *list = json_array();
    for (const server_alert *at = alerts->items; at < alerts->items + alerts->count; at++)
        if (at->until_us == 0)
            json_array_append_new(
                list, json_pack("{ss so sI}", "kind", TROUBLE_NAMES[at->trouble.kind], "text",
                                json_sprintf("%s%s%s", node, *node ? ": " : "", at->trouble.text),
                                "since_us", (json_int_t)at->since_us));
    return list;
}

/* Takes `alerts`. */
static void tell_alerts(monitor *self, json_t *alerts)
{
    sink_office_ask(self->parts->sinks, &(sink_request){SINKS_ALERTS, .name = self->node,
                                                        .body = alerts, .is_hasty = true});
    json_decref(alerts);
}

/* For what may wait on a sink or on the disk. */
static void *run_slow(void *context)
{
    monitor *self = context;
    pthread_setname_np(pthread_self(), "monitor-slow");
    for (int64_t saved_us = clock_boot_us(); rest(self);) {
        sink_readings fresh = {0};
        read_sinks(self->parts, &fresh);
        pthread_mutex_lock(&self->lock);
        free(self->sinks.items);
        self->sinks = fresh;
        json_t *alerts = open_alerts(&self->assessor.shown.alerts, self->node);
        pthread_mutex_unlock(&self->lock);
        tell_alerts(self, alerts);
        if (clock_boot_us() - saved_us >= SAVE_EVERY_US) {
            saved_us = clock_boot_us();
            save_baselines(self);
        }
    }
    return NULL;
}

monitor *monitor_start(const char *folder, const char *node, const services *parts, error *err)
{
    monitor *self = memory_new(1, sizeof *self);
    self->parts = parts;
    self->node = node;
    self->path = text_format("%s/monitor.bin", folder);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->stopped, NULL);
    load_baselines(self);
    take_turn(self);
    self->has_thread = pthread_create(&self->thread, NULL, run, self) == 0;
    self->has_slow_thread = pthread_create(&self->slow_thread, NULL, run_slow, self) == 0;
    if (self->has_thread && self->has_slow_thread)
        return self;
    error_format(err, "cannot start the monitor's threads");
    monitor_stop(self);
    return NULL;
}

void monitor_stop(monitor *self)
{
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_broadcast(&self->stopped);
    pthread_mutex_unlock(&self->lock);
    if (self->has_thread)
        pthread_join(self->thread, NULL);
    if (self->has_slow_thread)
        pthread_join(self->slow_thread, NULL);
    save_baselines(self);
    pthread_cond_destroy(&self->stopped);
    pthread_mutex_destroy(&self->lock);
    free(self->sinks.items);
    free(self->path);
    free(self);
}

assessment *monitor_assessment(monitor *self)
{
    pthread_mutex_lock(&self->lock);
    assessment *copy = memory_copy(&self->assessor.shown, sizeof *copy);
    pthread_mutex_unlock(&self->lock);
    return copy;
}
