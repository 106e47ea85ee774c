#include "server/stream/stream_state.h"

#include <unistd.h>

enum { CORES_PER_THREAD = 2, MAX_DEFAULT_THREADS = 4 };

/* Threads take turns to write history, so more than a few gain little. */
static unsigned count_threads(const stream_settings *settings)
{
    long fitting = CLAMP(sysconf(_SC_NPROCESSORS_ONLN) / CORES_PER_THREAD, 1, MAX_DEFAULT_THREADS);
    return settings->threads ? settings->threads : (unsigned)fitting;
}

static feed *open_feed(const stream *self, error *err)
{
    if (self->peers)
        return self->peers->open_feed(self->peers->context, &self->settings);
    char *path = text_format("%s/feed", self->folder);
    feed *opened = feed_open(path, self->settings.feed_age_us, self->settings.feed_size, err);
    free(path);
    return opened;
}

static bool open_parts(stream *self, error *err)
{
    pipeline_host *shared = &self->shared;
    history *store = history_open(self->location, err);
    shared->catalogs = store ? shelf_open(store, err) : NULL;
    history_close(store);
    if (!shared->catalogs || !(shared->feed = open_feed(self, err)))
        return false;
    feed_allow_holds(shared->feed, self->settings.backlog_age_us, self->settings.backlog_size);
    feed_flush(shared->feed, clock_utc_us());
    unsigned shares = self->peers ? self->peers->shares : count_threads(&self->settings);
    self->crew = crew_new(self->location, shared, self->journal, shares);
    upkeep_scope scope = self->peers ? (upkeep_scope){0} : (upkeep_scope){ALL_PARTITIONS, true};
    if (!(self->upkeep = upkeep_start(self->location, self->folder, &self->settings,
                                      shared->catalogs, self->crew, scope, err)))
        return false;
    for (unsigned share = 0; !self->peers && share < shares; share++)
        if (!crew_start(self->crew, share, NO_LEASE, err))
            return false;
    return true;
}

stream *stream_start(const stream_parts *parts, error *err)
{
    stream *self = memory_new(1, sizeof *self);
    *self =
        (stream){parts->location, parts->folder, *parts->settings, parts->journal, parts->peers};
    self->shared = (pipeline_host){.settings = &self->settings,
                                   .queries = parts->queries,
                                   .vehicles = parts->vehicles,
                                   .apps = parts->apps,
                                   .apps_are_deferred = parts->settings->applications_are_off};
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
    crew_free(self->crew);
    feed_close(self->shared.feed);
    shelf_close(self->shared.catalogs);
    free(self);
}

crew *stream_crew(stream *self)
{
    return self->crew;
}

upkeep *stream_upkeep(stream *self)
{
    return self->upkeep;
}

bool stream_has_catalog(stream *self, const content_hash *hash)
{
    return shelf_has(self->shared.catalogs, hash);
}

bool stream_disk_is_full(stream *self)
{
    return upkeep_get_status(self->upkeep).disk_is_full;
}

stream_backlog stream_get_backlog(stream *self)
{
    return self->peers ? self->peers->backlog(self->peers->context) : crew_backlog(self->crew);
}

stream_pulses stream_get_pulses(stream *self)
{
    stream_pulses pulses = crew_pulses(self->crew);
    pulses.archive = upkeep_pulse(self->upkeep);
    return pulses;
}

stream_status stream_get_status(stream *self)
{
    upkeep_status kept = upkeep_get_status(self->upkeep);
    stream_status status = {.counters = crew_counters(self->crew),
                            .groups_behind = crew_pulses(self->crew).groups_behind,
                            .history_bytes = kept.history_bytes,
                            .feed_bytes = feed_size(self->shared.feed),
                            .disk_free_bytes = kept.disk_free_bytes,
                            .disk_days_left = kept.disk_days_left};
    stream_counters_add(&status.counters,
                        &(stream_counters){.cursors_expired = self->cursors_expired,
                                           .samples_archived = kept.samples_archived,
                                           .rows_expired = kept.rows_expired,
                                           .store_failures = kept.failures});
    return status;
}

void stream_defer_applications(stream *self, bool defer)
{
    if (self->peers)
        self->peers->want_deferral(self->peers->context, defer);
    else
        crew_defer_applications(self->crew, defer);
}

bool stream_defers_applications(stream *self)
{
    return crew_defers_applications(self->crew);
}
