#include "server/monitor/monitor.h"

#include "common/base/file.h"
#include "common/base/log.h"
#include "server/monitor/observer.h"
#include "server/sink/office.h"
#include "server/text/json_values.h"
#include "server/ticker.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#define TURN_US SECOND_US
#define SAVE_EVERY_US (10 * MINUTE_US)

static const char FILE_HEADER[] = "caravan baselines 1\n";

struct monitor {
    const services *parts;
    const char *node;
    char *path;
    ticker *watcher, *slow_watcher;
    int64_t saved_us;
    uint64_t logged; /* alerts */
    observation observed;

    pthread_mutex_t lock; /* for all below; never held across a wait for anything else */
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
static bool take_turn(void *context, error *err)
{
    (void)err;
    monitor *self = context;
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
    return true;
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
static bool take_slow_turn(void *context, error *err)
{
    (void)err;
    monitor *self = context;
    sink_readings fresh = {0};
    read_sinks(self->parts, &fresh);
    pthread_mutex_lock(&self->lock);
    free(self->sinks.items);
    self->sinks = fresh;
    json_t *alerts = open_alerts(&self->assessor.shown.alerts, self->node);
    pthread_mutex_unlock(&self->lock);
    tell_alerts(self, alerts);
    if (clock_boot_us() - self->saved_us >= SAVE_EVERY_US) {
        self->saved_us = clock_boot_us();
        save_baselines(self);
    }
    return true;
}

monitor *monitor_start(const char *folder, const char *node, const services *parts, error *err)
{
    monitor *self = memory_new(1, sizeof *self);
    self->parts = parts;
    self->node = node;
    self->path = text_format("%s/monitor.bin", folder);
    pthread_mutex_init(&self->lock, NULL);
    load_baselines(self);
    self->saved_us = clock_boot_us();
    take_turn(self, err);
    self->watcher = ticker_start_later("monitor", TURN_US, take_turn, self);
    self->slow_watcher = ticker_start_later("monitor-slow", TURN_US, take_slow_turn, self);
    return self;
}

void monitor_stop(monitor *self)
{
    if (!self)
        return;
    ticker_stop(self->watcher);
    ticker_stop(self->slow_watcher);
    save_baselines(self);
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
