#include "server/store/registry/database.h"

#include "common/base/memory.h"
#include "common/sql/sqlite.h"
#include "server/store/blob_part.h"
#include "server/store/formats.h"
#include "server/store/location.h"
#include "server/store/locks.h"
#include "server/ticker.h"

#include <pthread.h>
#include <stdatomic.h>

#define WATCH_EVERY_US (200 * MILLISECOND_US)

struct registry {
    pthread_mutex_t writing, reading;
    sql *writer, *reader;
    int64_t changes_before; /* the change that holds `writing` */
    _Atomic uint64_t revision;

    /* Only where other processes write too. */
    ticker *watcher;
};

/* For the key export; see server/backup/key_file.h. */
#define COUNTED(table, change)                                                                     \
    "CREATE TRIGGER " table "_" change " AFTER " change " ON " table                               \
    " BEGIN UPDATE key_changes SET count = count + 1; END;"
#define EXPORTED(table)                                                                            \
    SQLITE_ONLY(COUNTED(table, "INSERT") COUNTED(table, "UPDATE") COUNTED(table, "DELETE"))

static const char SCHEMA[] =
    "CREATE TABLE vehicles(id INTEGER PRIMARY KEY, name TEXT COLLATE NOCASE NOT NULL UNIQUE,"
    "  plate TEXT NOT NULL DEFAULT '', vin TEXT NOT NULL DEFAULT '',"
    "  model TEXT NOT NULL DEFAULT '', enrolled_us INTEGER NOT NULL);"
    "CREATE TABLE memberships(vehicle INTEGER, group_name TEXT COLLATE NOCASE,"
    "  PRIMARY KEY(vehicle, group_name)) WITHOUT ROWID;"
    "CREATE INDEX members ON memberships(group_name);"
    /* A retired key keeps its row, without the secret, so that no identity is issued twice. */
    "CREATE TABLE keys(name TEXT COLLATE NOCASE, generation INTEGER, vehicle INTEGER NOT NULL,"
    "  state INTEGER NOT NULL, secret BLOB, PRIMARY KEY(name, generation)) WITHOUT ROWID;"
    "CREATE INDEX vehicle_keys ON keys(vehicle, state);"
    "CREATE TABLE tokens(name TEXT COLLATE NOCASE PRIMARY KEY, "
    "  person TEXT COLLATE NOCASE NOT NULL, role INTEGER NOT NULL, hash BLOB NOT NULL UNIQUE,"
    "  created_us INTEGER NOT NULL, expires_us INTEGER NOT NULL, vehicle INTEGER NOT NULL,"
    "  group_names TEXT NOT NULL);"
    "CREATE TABLE sessions(hash BLOB PRIMARY KEY, token BLOB NOT NULL,"
    "  expires_us INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE INDEX sessions_by_token ON sessions(token);"
    "CREATE INDEX sessions_by_end ON sessions(expires_us);"
    "CREATE TABLE key_changes(count INTEGER NOT NULL); INSERT INTO key_changes VALUES (0);"
    /* clang-format off */
    EXPORTED("vehicles") EXPORTED("memberships") EXPORTED("keys") EXPORTED("tokens")
    /* clang-format on */
    "CREATE TABLE drivers(id INTEGER PRIMARY KEY, name TEXT COLLATE NOCASE NOT NULL UNIQUE,"
    "  contact TEXT NOT NULL DEFAULT '', note TEXT NOT NULL DEFAULT '');"
    "CREATE TABLE assignments(vehicle INTEGER, from_us INTEGER, to_us INTEGER NOT NULL,"
    "  driver TEXT COLLATE NOCASE NOT NULL, PRIMARY KEY(vehicle, from_us)) WITHOUT ROWID;"
    "CREATE INDEX assignments_by_driver ON assignments(driver);"
    "CREATE TABLE erasures(driver TEXT COLLATE NOCASE, vehicle INTEGER, from_us INTEGER,"
    "  to_us INTEGER, PRIMARY KEY(driver, vehicle, from_us, to_us)) WITHOUT ROWID;"
    /* For the fleet, the vehicle is 0 and the group is empty. */
    "CREATE TABLE settings(name TEXT, vehicle INTEGER, group_name TEXT COLLATE NOCASE,"
    "  from_us INTEGER, value REAL NOT NULL, PRIMARY KEY(name, vehicle, group_name, from_us))"
    "  WITHOUT ROWID;"
    "CREATE TABLE changes(id INTEGER PRIMARY KEY, time_us INTEGER NOT NULL,"
    "  person TEXT COLLATE NOCASE NOT NULL, token TEXT NOT NULL, method TEXT NOT NULL,"
    "  path TEXT NOT NULL, details TEXT NOT NULL);"

    "CREATE TABLE items(id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, data BLOB NOT NULL);"
    /* clang-format off */
    BLOB_READ_IN_PARTS("items", "data")
    POSTGRES_ONLY("CREATE TABLE revision AS SELECT CAST(0 AS BIGINT) AS changes;")
    /* clang-format on */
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

    "CREATE TABLE queries(id INTEGER PRIMARY KEY, name TEXT COLLATE NOCASE NOT NULL UNIQUE,"
    "  body BLOB NOT NULL);"
    "CREATE TABLE fences(name TEXT COLLATE NOCASE PRIMARY KEY, points INTEGER NOT NULL,"
    "  is_zone INTEGER NOT NULL, changed_us INTEGER NOT NULL, body BLOB NOT NULL);"
    "CREATE TABLE onboard(vehicle INTEGER PRIMARY KEY, is_able INTEGER NOT NULL,"
    "  queries BLOB NOT NULL, verdicts BLOB NOT NULL);";

const sql_format REGISTER_FORMAT = {
    .name = "register",
    .application_id = 0x43525652, /* CRVR */
    .version = 1,
    .schema = SCHEMA,
    .pragmas = "PRAGMA secure_delete = ON",
};

static void raise_revision(registry *self, uint64_t revision)
{
    for (uint64_t known = self->revision; known < revision;)
        atomic_compare_exchange_weak(&self->revision, &known, revision);
}

static void read_revision(registry *self)
{
    raise_revision(self, (uint64_t)sql_run(self->reader, "SELECT changes FROM revision"));
    sql_check(self->reader, &(error){0}); /* whoever needs the register hears of it */
}

void registry_catch_up(registry *self)
{
    pthread_mutex_lock(&self->reading);
    if (!sql_is_sqlite(self->reader))
        read_revision(self);
    pthread_mutex_unlock(&self->reading);
}

static bool watch(void *context, error *err)
{
    (void)err;
    registry_catch_up(context);
    return true;
}

registry *registry_open(const char *location, error *err)
{
    registry *self = memory_new(1, sizeof *self);
    pthread_mutex_init(&self->writing, NULL);
    pthread_mutex_init(&self->reading, NULL);
    self->writer = location_open(location, "register", &REGISTER_FORMAT, err);
    self->reader = self->writer ? location_open(location, "register", &REGISTER_FORMAT, err) : NULL;
    if (!self->reader) {
        registry_close(self);
        return NULL;
    }
    registry_catch_up(self);
    if (!sql_is_sqlite(self->reader))
        self->watcher = ticker_start_later("register", WATCH_EVERY_US, watch, self);
    return self;
}

void registry_close(registry *self)
{
    if (!self)
        return;
    ticker_stop(self->watcher);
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
    self->changes_before = sql_total_changes(self->writer);
    sql_begin(self->writer);
    lock_alone(self->writer, LOCK_REGISTER);
    return self->writer;
}

registry_result registry_end_change(registry *self, registry_result result, error *err)
{
    uint64_t revision = 0;
    if (result == REGISTRY_OK && sql_total_changes(self->writer) != self->changes_before)
        revision =
            sql_is_sqlite(self->writer)
                ? self->revision + 1
                : (uint64_t)sql_run(self->writer,
                                    "UPDATE revision SET changes = changes + 1 RETURNING changes");
    result = end_transaction(self->writer, result, err);
    if (result == REGISTRY_OK)
        raise_revision(self, revision);
    pthread_mutex_unlock(&self->writing);
    return result;
}

registry_result registry_end_note(registry *self, error *err)
{
    registry_result result = end_transaction(self->writer, REGISTRY_OK, err);
    pthread_mutex_unlock(&self->writing);
    return result;
}

registry_result registry_scrub(registry *self, error *err)
{
    if (!sql_is_sqlite(self->writer))
        return REGISTRY_OK;
    pthread_mutex_lock(&self->writing);
    bool is_empty = sql_empty_log(self->writer, SQL_SCRUB_PATIENCE_MS);
    bool is_scrubbed =
        sql_check(self->writer, err) && (is_empty || error_set(err, "the register is busy"));
    pthread_mutex_unlock(&self->writing);
    return is_scrubbed ? REGISTRY_OK : REGISTRY_FAILED;
}
