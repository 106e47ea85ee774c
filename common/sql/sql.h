/* SQLite as we use it: WAL, every commit synced, a format version, and cached statements.
 *
 * A connection is for one thread at a time. The first failure sticks: later statements do nothing
 * and give no rows, until sql_check or sql_commit reports it. So a run of statements needs one
 * check, at its end:
 *
 *     sql_begin(db);
 *     sql_run(db, "DELETE FROM t WHERE id < ?", sql_int(id));
 *     for (sqlite3_stmt *row = sql_query(db, "SELECT id FROM t"); sql_next(db, row);) ...
 *     return sql_commit(db, err);
 */
#pragma once

#include "common/base/buffer.h"

#include <sqlite3.h>

typedef struct sql sql;

typedef struct {
    const char *name; /* for messages: "spool" */
    int32_t application_id;
    int version;
    const char *schema;  /* run on an empty file */
    const char *pragmas; /* run on each connection before all else; may be NULL */
} sql_format;

/* Creates a private file if there is none. Refuses another program's file, or a newer version.
 * On failure, `*status` (if given) is SQLite's code; SQLITE_MISMATCH for those refusals. */
sql *sql_open(const char *path, const sql_format *format, int *status, error *err);
void sql_close(sql *self);
sqlite3 *sql_handle(sql *self);

typedef struct {
    int type;
    int64_t integer;
    double real;
    bytes data;
} sql_value;

static inline sql_value sql_int(int64_t value)
{
    return (sql_value){.type = SQLITE_INTEGER, .integer = value};
}

/* Keeps the bits: read it back with sql_column_uint. */
static inline sql_value sql_uint(uint64_t value)
{
    return sql_int((int64_t)value);
}

static inline sql_value sql_real(double value)
{
    return (sql_value){.type = SQLITE_FLOAT, .real = value};
}

/* Text and blobs are borrowed until the statement ends. */
static inline sql_value sql_blob(bytes value)
{
    return (sql_value){.type = SQLITE_BLOB, .data = value};
}

static inline sql_value sql_null(void)
{
    return (sql_value){.type = SQLITE_NULL};
}

static inline sql_value sql_text(const char *value)
{
    return value ? (sql_value){.type = SQLITE_TEXT, .data = bytes_of_text(value)} : sql_null();
}

/* `values` ends with a zeroed one. `text` must be a literal: its address keys the cache. */
sqlite3_stmt *sql_bind(sql *self, const char *text, const sql_value *values);
#define SQL_BIND(self, text, ...) sql_bind(self, text, (const sql_value[]){__VA_ARGS__})

/* sql_query(db, text, values...). Step it with sql_next to its end, or call sql_end. */
#define sql_query(self, ...) SQL_BIND(self, __VA_ARGS__, {0})
bool sql_next(sql *self, sqlite3_stmt *row);
void sql_end(sqlite3_stmt *row);

/* Runs a statement, and gives the first column of its first row as an integer, or 0. */
#define sql_run(self, ...) SQL_RUN(self, __VA_ARGS__, {0})
#define SQL_RUN(self, text, ...) sql_run_with(self, text, (const sql_value[]){__VA_ARGS__})
int64_t sql_run_with(sql *self, const char *text, const sql_value *values);
int64_t sql_finish(sql *self, sqlite3_stmt *row);

/* Valid until the next step. NULL reads as empty. */
bytes sql_column_bytes(sqlite3_stmt *row, int column);
const char *sql_column_text(sqlite3_stmt *row, int column);
uint64_t sql_column_uint(sqlite3_stmt *row, int column);

void sql_begin(sql *self);
/* One snapshot for several reads; sql_commit ends it. */
void sql_begin_read(sql *self);
/* Rolls back on failure. */
bool sql_commit(sql *self, error *err);
void sql_rollback(sql *self);

/* Reports and clears the failure, if there was one. */
bool sql_check(sql *self, error *err);
/* SQLite's code for the latest failure. */
int sql_last_status(const sql *self);
