#include "server/store/sink_store.h"

#include "common/base/memory.h"
#include "common/sql/sqlite.h"
#include "server/store/formats.h"
#include "server/store/location.h"

#include <pthread.h>

struct sink_store {
    pthread_mutex_t lock;
    sql *db;
};

const sql_format SINKS_FORMAT = {
    .name = "list of sinks",
    .application_id = 0x4352564B, /* CRVK */
    .version = 1,
    .schema = "CREATE TABLE sinks(family INTEGER, name TEXT, settings TEXT NOT NULL,"
              "  PRIMARY KEY(family, name));"
              /* Apart, since it is rewritten each second and settings can be large. */
              "CREATE TABLE progress(family INTEGER, name TEXT, progress TEXT NOT NULL,"
              "  PRIMARY KEY(family, name));",
    .pragmas = "PRAGMA secure_delete = ON",
};

sink_store *sink_store_open(const char *location, error *err)
{
    sql *db = location_open(location, "sinks", &SINKS_FORMAT, err);
    if (!db)
        return NULL;
    sink_store *self = memory_new(1, sizeof *self);
    self->db = db;
    pthread_mutex_init(&self->lock, NULL);
    return self;
}

void sink_store_close(sink_store *self)
{
    if (!self)
        return;
    sql_close(self->db);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

bool sink_store_list(sink_store *self, bool (*take)(void *context, const stored_sink *, error *),
                     void *context, error *err)
{
    pthread_mutex_lock(&self->lock);
    bool ok = true;
    sql_row *row = sql_query(self->db, "SELECT family, name, settings, progress.progress"
                                       " FROM sinks JOIN progress USING (family, name)");
    while (sql_next(self->db, row))
        ok = ok && take(context,
                        &(stored_sink){sql_column_int32(row, 0), sql_column_text(row, 1),
                                       sql_column_text(row, 2), sql_column_text(row, 3)},
                        err);
    ok = ok && sql_check(self->db, err);
    pthread_mutex_unlock(&self->lock);
    return ok;
}

static void begin_change(sink_store *self)
{
    pthread_mutex_lock(&self->lock);
    sql_begin(self->db);
}

static bool end_change(sink_store *self, bool must_scrub, error *err)
{
    bool ok = sql_commit(self->db, err);
    if (ok && must_scrub && sql_is_sqlite(self->db))
        sqlite3_wal_checkpoint_v2(sql_handle(self->db), NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL,
                                  NULL);
    pthread_mutex_unlock(&self->lock);
    return ok;
}

static void put_progress(sql *db, const stored_sink *sink)
{
    sql_run(db,
            "INSERT INTO progress VALUES (?, ?, ?)"
            " ON CONFLICT (family, name) DO UPDATE SET progress = excluded.progress",
            sql_int(sink->family), sql_text(sink->name), sql_text(sink->progress));
}

bool sink_store_put(sink_store *self, const stored_sink *sink, error *err)
{
    begin_change(self);
    sql_run(self->db,
            "INSERT INTO sinks VALUES (?, ?, ?)"
            " ON CONFLICT (family, name) DO UPDATE SET settings = excluded.settings",
            sql_int(sink->family), sql_text(sink->name), sql_text(sink->settings));
    put_progress(self->db, sink);
    return end_change(self, true, err);
}

bool sink_store_put_progress(sink_store *self, const stored_sink *sink, error *err)
{
    begin_change(self);
    put_progress(self->db, sink);
    return end_change(self, false, err);
}

bool sink_store_delete(sink_store *self, int family, const char *name, error *err)
{
    begin_change(self);
    sql_run(self->db, "DELETE FROM sinks WHERE family = ? AND name = ?", sql_int(family),
            sql_text(name));
    sql_run(self->db, "DELETE FROM progress WHERE family = ? AND name = ?", sql_int(family),
            sql_text(name));
    return end_change(self, true, err);
}
