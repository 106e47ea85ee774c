#include "server/store/registry/database.h"

#include "common/base/memory.h"

#include <pthread.h>
#include <stdatomic.h>

struct registry {
    pthread_mutex_t writing, reading;
    sql *writer, *reader;
    int64_t changes_seen; /* under `writing` */
    _Atomic uint64_t revision;
};

static const char SCHEMA[] =
    "CREATE TABLE vehicles(id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE COLLATE NOCASE,"
    "  plate TEXT NOT NULL DEFAULT '', vin TEXT NOT NULL DEFAULT '',"
    "  model TEXT NOT NULL DEFAULT '', enrolled_us INTEGER NOT NULL);"
    "CREATE TABLE memberships(vehicle INTEGER, group_name TEXT COLLATE NOCASE,"
    "  PRIMARY KEY(vehicle, group_name)) WITHOUT ROWID;"
    "CREATE INDEX members ON memberships(group_name);"
    /* A retired key keeps its row, without the secret, so that no identity is issued twice. */
    "CREATE TABLE keys(name TEXT COLLATE NOCASE, generation INTEGER, vehicle INTEGER NOT NULL,"
    "  state INTEGER NOT NULL, secret BLOB, PRIMARY KEY(name, generation)) WITHOUT ROWID;"
    "CREATE INDEX vehicle_keys ON keys(vehicle, state);"
    "CREATE TABLE tokens(name TEXT PRIMARY KEY COLLATE NOCASE, "
    "  person TEXT NOT NULL COLLATE NOCASE, role INTEGER NOT NULL, hash BLOB NOT NULL UNIQUE,"
    "  created_us INTEGER NOT NULL, expires_us INTEGER NOT NULL, vehicle INTEGER NOT NULL,"
    "  group_names TEXT NOT NULL);"
    "CREATE TABLE drivers(id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE COLLATE NOCASE,"
    "  contact TEXT NOT NULL DEFAULT '', note TEXT NOT NULL DEFAULT '');"
    "CREATE TABLE assignments(vehicle INTEGER, from_us INTEGER, to_us INTEGER NOT NULL,"
    "  driver TEXT NOT NULL COLLATE NOCASE, PRIMARY KEY(vehicle, from_us)) WITHOUT ROWID;"
    "CREATE INDEX assignments_by_driver ON assignments(driver);"
    "CREATE TABLE erasures(driver TEXT COLLATE NOCASE, vehicle INTEGER, from_us INTEGER,"
    "  to_us INTEGER, PRIMARY KEY(driver, vehicle, from_us, to_us)) WITHOUT ROWID;"
    /* For the fleet, the vehicle is 0 and the group is empty. */
    "CREATE TABLE settings(name TEXT, vehicle INTEGER, group_name TEXT COLLATE NOCASE,"
    "  from_us INTEGER, value REAL NOT NULL, PRIMARY KEY(name, vehicle, group_name, from_us))"
    "  WITHOUT ROWID;"
    "CREATE TABLE changes(id INTEGER PRIMARY KEY, time_us INTEGER NOT NULL,"
    "  person TEXT NOT NULL COLLATE NOCASE, token TEXT NOT NULL, method TEXT NOT NULL,"
    "  path TEXT NOT NULL, details TEXT NOT NULL);"

    "CREATE TABLE items(hash BLOB NOT NULL UNIQUE, data BLOB NOT NULL);"
    /* For one vehicle, for one group, or with neither for all. */
    "CREATE TABLE configs(version INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE,"
    "  vehicle INTEGER, group_name TEXT COLLATE NOCASE, stage INTEGER NOT NULL,"
    "  note TEXT NOT NULL, author TEXT NOT NULL, created_us INTEGER NOT NULL);"
    "CREATE INDEX config_targets ON configs(vehicle, group_name);"
    "CREATE TABLE config_items(version INTEGER, hash BLOB, PRIMARY KEY(version, hash))"
    "  WITHOUT ROWID;"
    "CREATE TABLE trials(version INTEGER, vehicle INTEGER, PRIMARY KEY(version, vehicle))"
    "  WITHOUT ROWID;"
    "CREATE TABLE running(vehicle INTEGER PRIMARY KEY, config BLOB, refused BLOB,"
    "  refusal TEXT NOT NULL, since_us INTEGER NOT NULL);"
    "CREATE TABLE captures(vehicle INTEGER PRIMARY KEY, id INTEGER NOT NULL,"
    "  duration_s INTEGER NOT NULL, ids TEXT NOT NULL, ordered_us INTEGER NOT NULL,"
    "  taken_us INTEGER NOT NULL);"

    "CREATE TABLE queries(id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE COLLATE NOCASE,"
    "  body BLOB NOT NULL);"
    "CREATE TABLE fences(name TEXT PRIMARY KEY COLLATE NOCASE, points INTEGER NOT NULL,"
    "  is_zone INTEGER NOT NULL, changed_us INTEGER NOT NULL, body BLOB NOT NULL);"
    "CREATE TABLE onboard(vehicle INTEGER PRIMARY KEY, is_able INTEGER NOT NULL,"
    "  queries BLOB NOT NULL, verdicts BLOB NOT NULL);";

static const sql_format FORMAT = {
    .name = "register",
    .application_id = 0x43525652, /* CRVR */
    .version = 1,
    .schema = SCHEMA,
    .pragmas = "PRAGMA secure_delete = ON",
};

registry *registry_open(const char *folder, error *err)
{
    registry *self = memory_new(1, sizeof *self);
    pthread_mutex_init(&self->writing, NULL);
    pthread_mutex_init(&self->reading, NULL);
    char *path = text_format("%s/register.db", folder);
    self->writer = sql_open(path, &FORMAT, NULL, err);
    self->reader = self->writer ? sql_open(path, &FORMAT, NULL, err) : NULL;
    free(path);
    if (self->reader)
        return self;
    registry_close(self);
    return NULL;
}

void registry_close(registry *self)
{
    if (!self)
        return;
    sql_close(self->reader);
    sql_close(self->writer);
    pthread_mutex_destroy(&self->writing);
    pthread_mutex_destroy(&self->reading);
    free(self);
}

uint64_t registry_revision(registry *self)
{
    return self->revision;
}

static registry_result end_transaction(sql *db, registry_result result, error *err)
{
    if (result == REGISTRY_OK)
        return sql_commit(db, err) ? REGISTRY_OK : REGISTRY_FAILED;
    if (!sql_check(db, err))
        result = REGISTRY_FAILED;
    sql_rollback(db);
    return result;
}

sql *registry_begin_read(registry *self)
{
    pthread_mutex_lock(&self->reading);
    sql_begin_read(self->reader);
    return self->reader;
}

registry_result registry_end_read(registry *self, registry_result result, error *err)
{
    result = end_transaction(self->reader, result, err);
    pthread_mutex_unlock(&self->reading);
    return result;
}

sql *registry_begin_change(registry *self)
{
    pthread_mutex_lock(&self->writing);
    sql_begin(self->writer);
    return self->writer;
}

registry_result registry_end_change(registry *self, registry_result result, error *err)
{
    result = end_transaction(self->writer, result, err);
    int64_t changes = sqlite3_total_changes64(sql_handle(self->writer));
    self->revision += changes != self->changes_seen;
    self->changes_seen = changes;
    pthread_mutex_unlock(&self->writing);
    return result;
}

registry_result registry_scrub(registry *self, error *err)
{
    pthread_mutex_lock(&self->writing);
    pthread_mutex_lock(&self->reading);
    bool is_busy = sql_run(self->writer, "PRAGMA wal_checkpoint(TRUNCATE)");
    bool is_scrubbed =
        sql_check(self->writer, err) && (!is_busy || error_set(err, "the register is busy"));
    pthread_mutex_unlock(&self->reading);
    pthread_mutex_unlock(&self->writing);
    return is_scrubbed ? REGISTRY_OK : REGISTRY_FAILED;
}
