#include "common/sql/sql.h"

#include "common/base/memory.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUSY_TIMEOUT_MS = 30000 };

typedef struct {
    const char *text;
    sqlite3_stmt *statement;
} cached_statement;

struct sql {
    sqlite3 *handle;
    char *path;
    ARRAY(cached_statement) cache;
    bool failed;
    int last_status;
    error failure;
};

static bool succeeded(sql *self, int status)
{
    if (status != SQLITE_OK && status != SQLITE_DONE && !self->failed) {
        self->failed = true;
        self->last_status = status;
        error_set(&self->failure, "%s: %s", self->path, sqlite3_errmsg(self->handle));
    }
    return !self->failed;
}

static void run_script(sql *self, const char *script)
{
    if (script && !self->failed)
        succeeded(self, sqlite3_exec(self->handle, script, NULL, NULL, NULL));
}

static void create_schema(sql *self, const sql_format *format)
{
    char *stamp = text_format("PRAGMA application_id = %d; PRAGMA user_version = %d",
                              format->application_id, format->version);
    sql_begin(self);
    if (sql_run(self, "PRAGMA user_version") == 0) { /* another connection may have been first */
        run_script(self, format->schema);
        run_script(self, stamp);
    }
    run_script(self, "COMMIT");
    free(stamp);
}

static bool prepare_file(sql *self, const sql_format *format, error *err)
{
    sqlite3_busy_timeout(self->handle, BUSY_TIMEOUT_MS);
    run_script(self, format->pragmas);
    bool empty = sql_run(self, "SELECT count(*) FROM sqlite_schema") == 0;
    int64_t application_id = sql_run(self, "PRAGMA application_id");
    int64_t version = sql_run(self, "PRAGMA user_version");
    if (!sql_check(self, err))
        return false;
    self->last_status = SQLITE_MISMATCH;
    if (!empty && application_id != format->application_id)
        return error_set(err, "%s: not a Caravan %s", self->path, format->name);
    if (version > format->version)
        return error_set(err, "%s: the %s has format version %d, and this program knows up to %d",
                         self->path, format->name, (int)version, format->version);
    run_script(self, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
    if (empty)
        create_schema(self, format);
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

sql *sql_open(const char *path, const sql_format *format, int *status, error *err)
{
    sql *self = memory_new(1, sizeof *self);
    self->path = text_copy(path);
    create_private(path);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    succeeded(self, sqlite3_open_v2(path, &self->handle, flags, NULL));
    if (sql_check(self, err) && prepare_file(self, format, err))
        return self;
    if (status)
        *status = self->last_status;
    sql_close(self);
    return NULL;
}

void sql_close(sql *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->cache.count; i++)
        sqlite3_finalize(self->cache.items[i].statement);
    sqlite3_close(self->handle);
    free(self->cache.items);
    free(self->path);
    free(self);
}

sqlite3 *sql_handle(sql *self)
{
    return self->handle;
}

static sqlite3_stmt *prepared(sql *self, const char *text)
{
    for (size_t i = 0; i < self->cache.count; i++) {
        if (self->cache.items[i].text == text) {
            sqlite3_reset(self->cache.items[i].statement);
            return self->cache.items[i].statement;
        }
    }
    sqlite3_stmt *statement = NULL;
    if (succeeded(self, sqlite3_prepare_v3(self->handle, text, -1, SQLITE_PREPARE_PERSISTENT,
                                           &statement, NULL)))
        array_push(&self->cache, (cached_statement){text, statement});
    return statement;
}

static int bind_value(sqlite3_stmt *statement, int index, const sql_value *value)
{
    const char *data = value->data.data ? (const char *)value->data.data : "";
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, index, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, index, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text64(statement, index, data, value->data.size, SQLITE_STATIC,
                                   SQLITE_UTF8);
    case SQLITE_BLOB:
        return sqlite3_bind_blob64(statement, index, data, value->data.size, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, index);
    }
}

sqlite3_stmt *sql_bind(sql *self, const char *text, const sql_value *values)
{
    sqlite3_stmt *statement = self->failed ? NULL : prepared(self, text);
    for (int i = 0; statement && values[i].type; i++)
        succeeded(self, bind_value(statement, i + 1, &values[i]));
    return statement;
}

bool sql_next(sql *self, sqlite3_stmt *row)
{
    int status = self->failed || !row ? SQLITE_DONE : sqlite3_step(row);
    if (status == SQLITE_ROW)
        return true;
    succeeded(self, status);
    sql_end(row);
    return false;
}

void sql_end(sqlite3_stmt *row)
{
    sqlite3_reset(row);
}

int64_t sql_finish(sql *self, sqlite3_stmt *row)
{
    if (!sql_next(self, row))
        return 0;
    int64_t value = sqlite3_column_int64(row, 0);
    succeeded(self, sqlite3_reset(row)); /* outside a transaction, this is the commit */
    return value;
}

bytes sql_column_bytes(sqlite3_stmt *row, int column)
{
    const uint8_t *data = sqlite3_column_blob(row, column);
    return (bytes){data, (size_t)sqlite3_column_bytes(row, column)};
}

const char *sql_column_text(sqlite3_stmt *row, int column)
{
    const unsigned char *text = sqlite3_column_text(row, column);
    return text ? (const char *)text : "";
}

uint64_t sql_column_uint(sqlite3_stmt *row, int column)
{
    return (uint64_t)sqlite3_column_int64(row, column);
}

void sql_begin(sql *self)
{
    sql_run(self, "BEGIN IMMEDIATE");
}

void sql_begin_read(sql *self)
{
    sql_run(self, "BEGIN");
}

bool sql_commit(sql *self, error *err)
{
    sql_run(self, "COMMIT");
    if (sql_check(self, err))
        return true;
    sql_rollback(self);
    return false;
}

void sql_rollback(sql *self)
{
    if (!sqlite3_get_autocommit(self->handle))
        sqlite3_exec(self->handle, "ROLLBACK", NULL, NULL, NULL);
    self->failed = false;
}

bool sql_check(sql *self, error *err)
{
    if (!self->failed)
        return true;
    *err = self->failure;
    self->failed = false;
    return false;
}

int sql_last_status(const sql *self)
{
    return self->last_status;
}

int64_t sql_run_with(sql *self, const char *text, const sql_value *values)
{
    return sql_finish(self, sql_bind(self, text, values));
}
