#include "server/sink/sinks.h"

#include "server/sink/courier.h"
#include "server/sink/notify/bulletin.h"
#include "server/sink/notify/digest.h"

#include <pthread.h>
#include <string.h>
#include <strings.h>

enum { MAX_PER_FAMILY = 100 };

struct sinks {
    courier_host host;
    pthread_mutex_t changing; /* held through a change, which may wait for a courier to stop */
    pthread_mutex_t lock;     /* with `changing` to alter the list; either one to read it */
    ARRAY(courier *) couriers;
};

static void hold_feed(void *context)
{
    sinks *self = context;
    pthread_mutex_lock(&self->lock);
    for (sink_log log = 0; log < LOG_COUNT; log++) {
        uint64_t oldest = FEED_NO_HOLD;
        for (size_t i = 0; i < self->couriers.count; i++) {
            uint64_t hold = courier_hold(self->couriers.items[i], log);
            oldest = MIN(oldest, hold);
        }
        feed_hold(sink_log_of(self->host.parts, log), oldest);
    }
    pthread_mutex_unlock(&self->lock);
}

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(courier_settings(*(courier *const *)a)->name,
                      courier_settings(*(courier *const *)b)->name);
}

/* Either may be NULL. */
static void replace(sinks *self, courier *old, courier *next)
{
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < self->couriers.count; i++)
        if (self->couriers.items[i] == old)
            self->couriers.items[i] = self->couriers.items[--self->couriers.count];
    if (next) {
        array_push(&self->couriers, next);
    }
    if (self->couriers.count > 1)
        qsort(self->couriers.items, self->couriers.count, sizeof(courier *), compare_names);
    pthread_mutex_unlock(&self->lock);
    if (old)
        courier_free(old);
}

static bool load(void *context, const stored_sink *stored, error *err)
{
    sinks *self = context;
    sink_family family = (sink_family)stored->family;
    sink_settings *settings = settings_load(family, json_loads(stored->settings, 0, NULL), err);
    if (!settings)
        return error_prefix(err, "sinks.db: %s %s", family_name(family), stored->name);
    sink_progress progress = {0}; /* if it is damaged, a gap notice and all that the feed holds */
    json_t *state = progress_read(&progress, stored->progress);
    replace(self, NULL,
            courier_new(&self->host, settings, &progress, state ? state : json_object()));
    return true;
}

sinks *sinks_start(const char *location, const services *parts, error *err)
{
    sinks *self = memory_new(1, sizeof *self);
    self->host =
        (courier_host){parts, sink_store_open(location, err), hold_feed, self, bulletin_new()};
    pthread_mutex_init(&self->changing, NULL);
    pthread_mutex_init(&self->lock, NULL);
    if (!self->host.store || !sink_store_list(self->host.store, load, self, err)) {
        sinks_stop(self);
        return NULL;
    }
    hold_feed(self);
    for (size_t i = 0; i < self->couriers.count; i++)
        courier_start(self->couriers.items[i]);
    return self;
}

void sinks_stop(sinks *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->couriers.count; i++)
        courier_interrupt(self->couriers.items[i]);
    for (size_t i = 0; i < self->couriers.count; i++)
        courier_stop(self->couriers.items[i]);
    for (size_t i = 0; i < self->couriers.count; i++)
        courier_free(self->couriers.items[i]);
    free(self->couriers.items);
    sink_store_close(self->host.store);
    bulletin_free(self->host.alerts);
    pthread_mutex_destroy(&self->lock);
    pthread_mutex_destroy(&self->changing);
    free(self);
}

static bool is_of(const courier *each, sink_family family)
{
    return courier_settings(each)->target->family == family;
}

static courier *find(const sinks *self, sink_family family, const char *name, error *err)
{
    for (size_t i = 0; i < self->couriers.count; i++) {
        courier *each = self->couriers.items[i];
        if (is_of(each, family) && strcasecmp(courier_settings(each)->name, name) == 0)
            return each;
    }
    error_format(err, "no %s is called \"%.100s\"", family_name(family), name);
    return NULL;
}

static json_t *show(const sinks *self, courier *shown)
{
    json_t *json = settings_show(courier_settings(shown), self->host.parts->registry);
    json_object_set_new(json, "status", courier_status(shown));
    return json;
}

json_t *sinks_list(sinks *self, sink_family family)
{
    json_t *list = json_array();
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < self->couriers.count; i++)
        if (is_of(self->couriers.items[i], family))
            json_array_append_new(list, show(self, self->couriers.items[i]));
    pthread_mutex_unlock(&self->lock);
    return list;
}

registry_result sinks_get(sinks *self, sink_family family, const char *name, json_t **shown,
                          error *err)
{
    pthread_mutex_lock(&self->lock);
    courier *found = find(self, family, name, err);
    *shown = found ? show(self, found) : NULL;
    pthread_mutex_unlock(&self->lock);
    return found ? REGISTRY_OK : REGISTRY_NOT_FOUND;
}

sink_settings *sinks_copy_settings(sinks *self, sink_family family, const char *name, error *err)
{
    pthread_mutex_lock(&self->lock);
    courier *found = find(self, family, name, err);
    json_t *json = found ? json_deep_copy(courier_settings(found)->json) : NULL;
    pthread_mutex_unlock(&self->lock);
    return json ? settings_load(family, json, err) : NULL;
}

static bool store(sinks *self, const sink_settings *settings, const sink_progress *progress,
                  json_t *state, error *err)
{
    char *settings_text = json_dumps(settings->json, JSON_COMPACT);
    char *progress_text = progress_write(progress, state);
    stored_sink row = {(int)settings->target->family, settings->name, settings_text, progress_text};
    bool ok = sink_store_put(self->host.store, &row, err);
    free(settings_text);
    free(progress_text);
    return ok;
}

typedef enum { FROM_NOW, FROM_OLDEST, FROM_CURSOR } starting_point;

static sink_progress progress_from(const sinks *self, courier *old, starting_point from)
{
    sink_progress progress = old ? courier_progress(old) : (sink_progress){0};
    for (sink_log log = 0; log < LOG_COUNT; log++) {
        feed *source = sink_log_of(self->host.parts, log);
        if (from == FROM_OLDEST)
            progress.cursors[log] = (sink_cursor){feed_start(source)};
        else if (from == FROM_NOW || !old || !sink_reads_log(courier_settings(old), log))
            progress.cursors[log] = (sink_cursor){feed_end(source)};
    }
    return progress;
}

/* Takes `settings`. */
static registry_result install(sinks *self, courier *old, sink_settings *settings,
                               const json_t *changes, json_t **shown, error *err)
{
    const char *from_name = json_string_value(json_object_get(changes, "from"));
    int from = FROM_CURSOR;
    if (from_name &&
        !parse_choice(from_name, (const char *const[]){"now", "oldest", NULL}, &from, err)) {
        settings_free(settings);
        return error_format_prefix(err, "from"), REGISTRY_INVALID;
    }
    if (old)
        courier_stop(old);
    sink_progress progress = progress_from(self, old, (starting_point)from);
    json_t *state = old ? json_incref(courier_state(old)) : json_object();
    courier *next = courier_new(&self->host, settings, &progress, state);
    if (!store(self, settings, &progress, state, err)) {
        courier_free(next);
        if (old)
            courier_start(old);
        return REGISTRY_FAILED;
    }
    replace(self, old, next);
    hold_feed(self);
    courier_start(next);
    *shown = show(self, next);
    return REGISTRY_OK;
}

static bool has_room(const sinks *self, sink_family family, const char *name, error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < self->couriers.count; i++)
        count += is_of(self->couriers.items[i], family);
    if (find(self, family, name, err))
        return error_set(err, "a %s is already called \"%s\"", family_name(family), name);
    return count < MAX_PER_FAMILY ||
           error_set(err, "the limit is %d %ss", MAX_PER_FAMILY, family_name(family));
}

registry_result sinks_add(sinks *self, sink_family family, json_t *whole, json_t **shown,
                          error *err)
{
    sink_settings *settings = settings_change(family, NULL, whole, self->host.parts->registry, err);
    if (!settings)
        return REGISTRY_INVALID;
    registry_result result = REGISTRY_CONFLICT;
    pthread_mutex_lock(&self->changing);
    if (has_room(self, family, settings->name, err))
        result = install(self, NULL, settings, whole, shown, err);
    else
        settings_free(settings);
    pthread_mutex_unlock(&self->changing);
    return result;
}

registry_result sinks_change(sinks *self, sink_family family, const char *name, json_t *changes,
                             json_t **shown, error *err)
{
    pthread_mutex_lock(&self->changing);
    courier *old = find(self, family, name, err);
    sink_settings *settings = old ? settings_change(family, courier_settings(old), changes,
                                                    self->host.parts->registry, err)
                                  : NULL;
    registry_result result = settings ? install(self, old, settings, changes, shown, err)
                             : old    ? REGISTRY_INVALID
                                      : REGISTRY_NOT_FOUND;
    pthread_mutex_unlock(&self->changing);
    return result;
}

static registry_result remove_courier(sinks *self, courier *old, error *err)
{
    const sink_settings *settings = courier_settings(old);
    courier_stop(old);
    if (!sink_store_delete(self->host.store, (int)settings->target->family, settings->name, err)) {
        courier_start(old);
        return REGISTRY_FAILED;
    }
    replace(self, old, NULL);
    hold_feed(self);
    return REGISTRY_OK;
}

registry_result sinks_remove(sinks *self, sink_family family, const char *name, error *err)
{
    pthread_mutex_lock(&self->changing);
    courier *old = find(self, family, name, err);
    registry_result result = old ? remove_courier(self, old, err) : REGISTRY_NOT_FOUND;
    pthread_mutex_unlock(&self->changing);
    return result;
}

bool sinks_forget(sinks *self, uint32_t vehicle, error *err)
{
    bool ok = true;
    pthread_mutex_lock(&self->changing);
    for (size_t i = 0; ok && i < self->couriers.count; i++) {
        courier *rule = self->couriers.items[i];
        if (!is_of(rule, FAMILY_NOTIFICATION))
            continue;
        courier_stop(rule);
        digest_forget(courier_state(rule), vehicle);
        sink_progress progress = courier_progress(rule);
        ok = store(self, courier_settings(rule), &progress, courier_state(rule), err);
        courier_start(rule);
    }
    pthread_mutex_unlock(&self->changing);
    return ok;
}

void sinks_tell_alerts(sinks *self, const char *node, const json_t *alerts)
{
    bulletin_replace(self->host.alerts, node, alerts);
}
