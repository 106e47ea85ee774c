#include "tests/sim/backend.h"

#include "server/data_folder.h"
#include "server/stream/archive/compact.h"
#include <sqlite3.h>

enum { MAX_SETTLING_TURNS = 100000 };

static machine blank;

static void make_databases(void *context)
{
    (void)context;
    journal_close(journal_open(blank.folder, &(error){0}));
    history_close(history_open(blank.folder, &(error){0}));
}

void backend_prepare_blank(void)
{
    machine_init(&blank, "blank", SERVER);
    machine_run(&blank, make_databases, NULL);
    sqlite3_randomness(0, NULL); /* so that each seed seeds it anew */
}

void backend_install_blank(machine *host)
{
    machine_replace_disk(host, &blank.disk);
}

static bool open_worker(backend *self, error *err)
{
    journal_reader_close(self->reader);
    self->reader = NULL;
    self->worker = worker_open(&self->host, self->journal, ALL_PARTITIONS, err);
    if (self->worker)
        self->reader = journal_reader_open(self->journal, worker_position(self->worker), err);
    return self->reader;
}

bool backend_open(backend *self, const char *folder, error *err)
{
    const stream_settings *settings = &self->settings;
    *self = (backend){*settings, self->apps, self->watch, .folder = folder,
                      .host = {.settings = settings, .apps = &self->apps}};
    pipeline_host *host = &self->host;
    char *path = text_format("%s/feed", folder);
    bool is_open = data_folder_claim(folder, err) && (self->journal = journal_open(folder, err)) &&
                   (host->store = history_open(folder, err)) &&
                   (host->catalogs = shelf_open(host->store, err)) &&
                   (host->feed = feed_open(path, settings->feed_age_us, settings->feed_size, err));
    free(path);
    if (is_open)
        feed_flush(host->feed, clock_utc_us());
    return is_open && open_worker(self, err);
}

void backend_close(backend *self)
{
    history_close(self->upkeep_store);
    if (self->worker)
        worker_save_all(self->worker, &(error){0});
    worker_close(self->worker);
    journal_reader_close(self->reader);
    history_close(self->host.store);
    pipeline_host_free(&self->host);
    feed_close(self->host.feed);
    shelf_close(self->host.catalogs);
    journal_close(self->journal);
}

static bool take_groups(backend *self, error *err)
{
    moment now = clock_now();
    for (;;) {
        journal_group group;
        journal_result result = journal_read(self->reader, 0, &group, err);
        if (result == JOURNAL_GROUP && self->watch)
            self->watch(&group);
        if (result == JOURNAL_FAILED ||
            (result == JOURNAL_GROUP && !worker_take(self->worker, &group, err)))
            return false;
        if (result == JOURNAL_IDLE)
            worker_reach(self->worker, journal_end(self->journal));
        feed_flush(self->host.feed, now.utc_us);
        if (!worker_defer_applications(self->worker, self->defers_applications, err) ||
            !worker_tend(self->worker, now, err))
            return false;
        feed_flush(self->host.feed, now.utc_us);
        if (worker_position(self->worker) >= journal_end(self->journal))
            return true;
    }
}

bool backend_turn(backend *self, error *err)
{
    uint64_t reruns = self->host.counters.application_reruns;
    if ((self->worker || open_worker(self, err)) && take_groups(self, err)) {
        world.outcome->reruns += self->host.counters.application_reruns - reruns;
        return true;
    }
    worker_close(self->worker);
    self->worker = NULL;
    return false;
}

bool backend_upkeep(backend *self, error *err)
{
    if (!self->upkeep_store && !(self->upkeep_store = history_open(self->folder, err)))
        return false;
    history_fold_log(self->upkeep_store);
    compact_result result = COMPACT_WORKED;
    while (result == COMPACT_WORKED)
        result = compact_step(self->upkeep_store, self->host.catalogs, ALL_PARTITIONS,
                              clock_utc_us() - self->settings.compact_after_us,
                              &world.outcome->archived, err);
    if (result == COMPACT_FAILED)
        return false;
    history_shrink(self->upkeep_store, false);
    shelf_tidy(self->host.catalogs);
    return history_check(self->upkeep_store, err);
}

void backend_settle(backend *self)
{
    self->defers_applications = false;
    for (int turns = 0; turns < MAX_SETTLING_TURNS; turns++) {
        error err;
        if (!backend_turn(self, &err) || !worker_save_all(self->worker, &err))
            violate("progress", "with no fault left: %s", err.text);
        if (!worker_is_behind(self->worker))
            return;
    }
    violate("progress", "the applications never catch up");
}
