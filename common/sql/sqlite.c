#include "common/sql/sqlite.h"

#include "common/base/memory.h"
#include "common/sql/engine.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUSY_TIMEOUT_MS = 30000, LOG_RETRY_MS = 10 };

typedef struct {
    sql_row base;
    sqlite3_stmt *handle;
} statement;

typedef struct {
    const char *text;
    statement *prepared;
} cached_statement;

typedef struct {
    sql base;
    sqlite3 *handle;
    char *path;
    ARRAY(cached_statement) cache;
    int last_status;
    bool has_begun; /* a transaction, which SQLite may have rolled back since */
} connection;

static connection *connection_of(sql *self)
{
    return (connection *)self;
}

static sqlite3_stmt *handle_of(sql_row *row)
{
    return ((statement *)row)->handle;
}

static bool succeeded(sql *self, int status)
{
    if (status != SQLITE_OK && status != SQLITE_DONE && !self->failed) {
        self->failed = true;
        connection_of(self)->last_status = status;
        error_format(&self->failure, "%s: %s", connection_of(self)->path,
                     sqlite3_errmsg(sql_handle(self)));
    }
    return !self->failed;
}

static statement *prepare(connection *self, const char *text)
{
    for (size_t i = 0; i < self->cache.count; i++) {
        if (self->cache.items[i].text == text) {
            sqlite3_reset(self->cache.items[i].prepared->handle);
            return self->cache.items[i].prepared;
        }
    }
    statement made = {{&self->base}};
    if (!succeeded(&self->base, sqlite3_prepare_v3(self->handle, text, -1,
                                                   SQLITE_PREPARE_PERSISTENT, &made.handle, NULL)))
        return NULL;
    statement *kept = memory_copy(&made, sizeof made);
    array_push(&self->cache, (cached_statement){text, kept});
    return kept;
}

static int bind_value(sqlite3_stmt *handle, int index, const sql_value *value)
{
    const char *data = value->data.data ? (const char *)value->data.data : "";
    switch (value->type) {
    case SQL_INTEGER:
        return sqlite3_bind_int64(handle, index, value->integer);
    case SQL_REAL:
        return sqlite3_bind_double(handle, index, value->real);
    case SQL_TEXT:
        return sqlite3_bind_text64(handle, index, data, value->data.size, SQLITE_STATIC,
                                   SQLITE_UTF8);
    case SQL_BLOB:
        return sqlite3_bind_blob64(handle, index, data, value->data.size, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(handle, index);
    }
}

/* A full disk or an I/O error can roll a transaction back. Its later statements would then each
 * commit on their own. */
static bool has_lost_transaction(connection *self)
{
    if (self->has_begun && sqlite3_get_autocommit(self->handle)) {
        self->base.failed = true;
        error_format(&self->base.failure, "%s: the transaction was undone: %s", self->path,
                     sqlite3_errstr(self->last_status));
    }
    return self->base.failed;
}

static sql_row *bind_all(sql *self, const char *text, const sql_value *values)
{
    if (has_lost_transaction(connection_of(self)))
        return NULL;
    statement *bound = prepare(connection_of(self), text);
    for (int i = 0; bound && values[i].type; i++)
        succeeded(self, bind_value(bound->handle, i + 1, &values[i]));
    return (sql_row *)bound;
}

static bool next(sql *self, sql_row *row)
{
    int status = sqlite3_step(handle_of(row));
    if (status != SQLITE_ROW)
        succeeded(self, status);
    return status == SQLITE_ROW;
}

/* Outside a transaction, this can be the commit. */
static void end(sql_row *row)
{
    succeeded(row->owner, sqlite3_reset(handle_of(row)));
}

static bytes column_bytes(sql_row *row, int column)
{
    const uint8_t *data = sqlite3_column_blob(handle_of(row), column);
    return (bytes){data, (size_t)sqlite3_column_bytes(handle_of(row), column)};
}

static const char *column_text(sql_row *row, int column)
{
    const unsigned char *text = sqlite3_column_text(handle_of(row), column);
    return text ? (const char *)text : "";
}

static int64_t column_int(sql_row *row, int column)
{
    return sqlite3_column_int64(handle_of(row), column);
}

static double column_real(sql_row *row, int column)
{
    return sqlite3_column_double(handle_of(row), column);
}

static sql_type column_type(sql_row *row, int column)
{
    static const sql_type TYPES[] = {[SQLITE_INTEGER] = SQL_INTEGER,
                                     [SQLITE_FLOAT] = SQL_REAL,
                                     [SQLITE_TEXT] = SQL_TEXT,
                                     [SQLITE_BLOB] = SQL_BLOB,
                                     [SQLITE_NULL] = SQL_NULL};
    return TYPES[sqlite3_column_type(handle_of(row), column)];
}

static int64_t changes(sql *self, bool in_total)
{
    return (in_total ? sqlite3_total_changes64 : sqlite3_changes64)(sql_handle(self));
}

static void begin(sql *self, bool is_read_only)
{
    sql_run(self, is_read_only ? "BEGIN" : "BEGIN IMMEDIATE");
    connection_of(self)->has_begun = true; /* also on failure, or what follows would run outside */
}

static void commit(sql *self)
{
    sql_run(self, "COMMIT");
    connection_of(self)->has_begun &= self->failed;
}

static bool in_transaction(sql *self)
{
    return connection_of(self)->has_begun;
}

static void rollback(sql *self)
{
    connection_of(self)->has_begun = false;
    if (!sqlite3_get_autocommit(sql_handle(self)))
        sqlite3_exec(sql_handle(self), "ROLLBACK", NULL, NULL, NULL);
}

static void close_file(sql *base)
{
    connection *self = connection_of(base);
    for (size_t i = 0; i < self->cache.count; i++) {
        sqlite3_finalize(self->cache.items[i].prepared->handle);
        free(self->cache.items[i].prepared);
    }
    sqlite3_close(self->handle);
    free(self->cache.items);
    free(self->path);
    free(self);
}

static const sql_engine ENGINE = {
    .bind = bind_all,
    .next = next,
    .begin = begin,
    .commit = commit,
    .end = end,
    .column_bytes = column_bytes,
    .column_text = column_text,
    .column_int = column_int,
    .column_real = column_real,
    .column_type = column_type,
    .changes = changes,
    .rollback = rollback,
    .in_transaction = in_transaction,
    .close = close_file,
};

static void run_script(sql *self, const char *script)
{
    if (script && !self->failed)
        succeeded(self, sqlite3_exec(sql_handle(self), script, NULL, NULL, NULL));
}

/* Version 0 is an empty database. */
static void reach_version(sql *self, const sql_format *format)
{
    char *stamp = text_format("PRAGMA application_id = %d; PRAGMA user_version = %d",
                              format->application_id, format->version);
    sql_begin(self);
    int64_t found = sql_run(self, "PRAGMA user_version"); /* another may have been first */
    if (found == 0)
        run_script(self, format->schema);
    for (int64_t from = found; from > 0 && from < format->version; from++)
        run_script(self, format->migrations[from - 1]);
    if (found < format->version)
        run_script(self, stamp);
    commit(self);
    free(stamp);
}

/* SQLite's own handler sleeps for up to 100 ms at a time, while turns last a few. */
static int wait_for_turn(void *context, int tries)
{
    (void)context;
    return tries < BUSY_TIMEOUT_MS && sqlite3_sleep(1) > 0;
}

/* Refuses another program's file, and a newer version. */
static bool read_version(connection *file, const sql_format *format, int64_t *version, error *err)
{
    sql *self = &file->base;
    sql_begin_read(self); /* another connection may be making the tables */
    bool empty = sql_run(self, "SELECT count(*) FROM sqlite_schema") == 0;
    int64_t application_id = sql_run(self, "PRAGMA application_id");
    *version = sql_run(self, "PRAGMA user_version");
    if (!sql_commit(self, err))
        return false;
    file->last_status = SQLITE_MISMATCH;
    if (!empty && (application_id != format->application_id || *version < 1))
        return error_set(err, "%s: not a Caravan %s", file->path, format->name);
    file->last_status = SQLITE_FORMAT;
    if (*version > format->version)
        return error_set(err, "%s: the %s has format version %d, and this program knows up to %d",
                         file->path, format->name, (int)*version, format->version);
    file->last_status = SQLITE_OK;
    return true;
}

static bool prepare_file(connection *file, const sql_format *format, error *err)
{
    sql *self = &file->base;
    run_script(self, format->pragmas);
    int64_t version;
    if (!read_version(file, format, &version, err))
        return false;
    run_script(self, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
    if (version < format->version)
        reach_version(self, format);
    return sql_check(self, err);
}

/* SQLite would make it readable by all, and gives its WAL the same mode. */
static void create_private(const char *path)
{
    if (strcmp(path, ":memory:") == 0)
        return;
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor >= 0)
        close(descriptor);
}

static connection *connect_to(const char *path, int flags)
{
    connection *self = memory_new(1, sizeof *self);
    self->base.engine = &ENGINE;
    self->path = text_copy(path);
    if (succeeded(&self->base,
                  sqlite3_open_v2(path, &self->handle, flags | SQLITE_OPEN_NOMUTEX, NULL)))
        sqlite3_busy_handler(self->handle, wait_for_turn, NULL);
    return self;
}

sql *sql_open(const char *path, const sql_format *format, int *status, error *err)
{
    create_private(path);
    connection *self = connect_to(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    if (sql_check(&self->base, err) && prepare_file(self, format, err))
        return &self->base;
    if (status)
        *status = self->last_status;
    close_file(&self->base);
    return NULL;
}

bool sql_inspect(const char *path, const sql_format *format, error *err)
{
    connection *self = connect_to(path, SQLITE_OPEN_READONLY);
    sql *db = &self->base;
    int64_t version = 0;
    bool is_known = sql_check(db, err) && read_version(self, format, &version, err) &&
                    (version > 0 || error_set(err, "%s: is empty, and no %s", path, format->name));
    bool is_sound = is_known && sql_run(db, "SELECT quick_check = 'ok' FROM pragma_quick_check(1)");
    if (is_known && !is_sound)
        error_format(err, "%s: the %s is damaged", path, format->name);
    close_file(db);
    return is_sound;
}

bool sql_empty_log(sql *self, int patience_ms)
{
    for (int waited_ms = 0; !self->failed; waited_ms += sqlite3_sleep(LOG_RETRY_MS)) {
        int frames = 0, copied = 0;
        int status = sqlite3_wal_checkpoint_v2(sql_handle(self), NULL, SQLITE_CHECKPOINT_PASSIVE,
                                               &frames, &copied);
        /* This one keeps writers out while it waits, so only once no reader is far behind. */
        if (status == SQLITE_OK && copied == frames)
            return !sql_run(self, "PRAGMA wal_checkpoint(TRUNCATE)");
        if ((status != SQLITE_BUSY && !succeeded(self, status)) || waited_ms >= patience_ms)
            break;
    }
    return false;
}

bool sql_is_sqlite(const sql *self)
{
    return self->engine == &ENGINE;
}

sqlite3 *sql_handle(sql *self)
{
    return connection_of(self)->handle;
}

int sql_last_status(const sql *self)
{
    return ((const connection *)self)->last_status;
}
