#include "server/move/old_store.h"

#include "common/base/memory.h"
#include "server/store/postgres/translate.h"

#include <assert.h>
#include <string.h>
#include <sys/stat.h>

static bool fail(sqlite3 *self, error *err)
{
    return error_set(err, "%s: %s", sqlite3_db_filename(self, "main"), sqlite3_errmsg(self));
}

bool old_store_read(sqlite3 *self, const char *query,
                    bool (*take)(void *context, sqlite3_stmt *row), void *context, error *err)
{
    sqlite3_stmt *row = NULL;
    int status = sqlite3_prepare_v2(self, query, -1, &row, NULL);
    while (row && (status = sqlite3_step(row)) == SQLITE_ROW && take(context, row))
        continue;
    bool is_read = status == SQLITE_ROW || status == SQLITE_DONE || fail(self, err);
    sqlite3_finalize(row);
    return is_read;
}

static bool take_number(void *number, sqlite3_stmt *row)
{
    *(int64_t *)number = sqlite3_column_int64(row, 0);
    return true;
}

bool old_store_read_number(sqlite3 *self, const char *query, int64_t *number, error *err)
{
    *number = 0;
    return old_store_read(self, query, take_number, number, err);
}

/* Even a reader would make a write-ahead log where there is none, and an index for one that there
 * is. It makes neither for an immutable file, and keeps the index in memory if it locks alone. */
static char *uri_of(const char *path)
{
    char *log = text_format("%s-wal", path);
    struct stat status;
    bool has_log = stat(log, &status) == 0 && status.st_size > 0;
    free(log);
    buffer uri = {0};
    buffer_printf(&uri, "file:");
    for (const char *at = path; *at; at++)
        buffer_printf(&uri, "%%%02x", (unsigned char)*at);
    buffer_printf(&uri, has_log ? "?vfs=unix-none" : "?immutable=1");
    char *text = text_copy(buffer_text(&uri));
    buffer_free(&uri);
    return text;
}

static bool check_format(sqlite3 *self, const char *path, const sql_format *format, error *err)
{
    int64_t application_id, version;
    sqlite3_db_config(self, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (!old_store_read_number(self, "PRAGMA locking_mode = EXCLUSIVE", &version, err) ||
        !old_store_read_number(self, "PRAGMA application_id", &application_id, err) ||
        !old_store_read_number(self, "PRAGMA user_version", &version, err))
        return false;
    if (application_id != format->application_id)
        return error_set(err, "%s: not a Caravan %s", path, format->name);
    return version == format->version ||
           error_set(err, "%s: the %s has format version %d, and this program moves version %d",
                     path, format->name, (int)version, format->version);
}

sqlite3 *old_store_open(const char *folder, const char *name, const sql_format *format, error *err)
{
    char *path = text_format("%s/%s.db", folder, name), *uri = uri_of(path);
    sqlite3 *self = NULL;
    bool is_open =
        sqlite3_open_v2(uri, &self, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL) == SQLITE_OK
            ? check_format(self, path, format, err)
            : error_set(err, "%s: %s", path, sqlite3_errmsg(self));
    free(uri);
    free(path);
    if (is_open)
        return self;
    sqlite3_close(self);
    return NULL;
}

static sql_value value_of(sqlite3_stmt *row, int column)
{
    switch (sqlite3_column_type(row, column)) {
    case SQLITE_INTEGER:
        return sql_int(sqlite3_column_int64(row, column));
    case SQLITE_FLOAT:
        return sql_real(sqlite3_column_double(row, column));
    case SQLITE_TEXT:
        return sql_text((const char *)sqlite3_column_text(row, column));
    case SQLITE_BLOB: {
        const uint8_t *data = sqlite3_column_blob(row, column);
        return sql_blob((bytes){data, (size_t)sqlite3_column_bytes(row, column)});
    }
    default:
        return sql_null();
    }
}

/* Takes the text. A connection knows a statement by its address, so none may be used again. */
static const char *as_literal(char *text)
{
    static ARRAY(char *) kept;
    array_push(&kept, text);
    return text;
}

typedef struct {
    sql *to;
    const char *store, *table, *insert;
} table_copy;

static bool copy_row(void *context, sqlite3_stmt *row)
{
    table_copy *copy = context;
    int count = sqlite3_column_count(row);
    assert(count <= MAX_PARAMETERS);
    if (!copy->insert) {
        buffer text = {0};
        for (int i = 0; i < count; i++)
            buffer_printf(&text, i ? ", ?" : "?");
        copy->insert = as_literal(text_format("INSERT INTO caravan_%s.\"%s\" VALUES(%s)",
                                              copy->store, copy->table, buffer_text(&text)));
        buffer_free(&text);
    }
    sql_value values[MAX_PARAMETERS + 1] = {0};
    for (int i = 0; i < count; i++)
        values[i] = value_of(row, i);
    sql_run_with(copy->to, copy->insert, values);
    return !sql_has_failed(copy->to);
}

bool old_store_copy_table(sqlite3 *self, const char *table, sql *to, const char *store, error *err)
{
    if (table[strspn(table, "abcdefghijklmnopqrstuvwxyz0123456789_")])
        return error_set(err, "%s has a table that is not Caravan's: %s",
                         sqlite3_db_filename(self, "main"), table);
    sql_run(to, as_literal(text_format("DELETE FROM caravan_%s.\"%s\"", store, table)));
    char *query = text_format("SELECT * FROM \"%s\"", table);
    bool is_read = old_store_read(self, query, copy_row, &(table_copy){to, store, table}, err);
    free(query);
    return is_read;
}

typedef ARRAY(char *) name_list;

static bool take_name(void *names, sqlite3_stmt *row)
{
    array_push((name_list *)names, text_copy((const char *)sqlite3_column_text(row, 0)));
    return true;
}

bool old_store_copy_all(sqlite3 *self, sql *to, const char *store, error *err)
{
    name_list tables = {0};
    bool ok = old_store_read(
        self, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'",
        take_name, &tables, err);
    for (size_t i = 0; i < tables.count; i++) {
        ok = ok && old_store_copy_table(self, tables.items[i], to, store, err);
        free(tables.items[i]);
    }
    free(tables.items);
    return ok;
}
