/* SQL as we use it: every commit synced, a format version, and cached statements. The engine is
 * SQLite (sqlite.h), or in a cluster PostgreSQL (server/store/location.h).
 *
 * A connection is for one thread at a time. The first failure sticks: later statements do nothing
 * and give no rows, until sql_check or sql_commit reports it. So a run of statements needs one
 * check, at its end:
 *
 *     sql_begin(db);
 *     sql_run(db, "DELETE FROM t WHERE id < ?", sql_int(id));
 *     for (sql_row *row = sql_query(db, "SELECT id FROM t"); sql_next(db, row);) ...
 *     return sql_commit(db, err);
 */
#pragma once

#include "common/base/buffer.h"

typedef struct sql sql;
typedef struct sql_row sql_row;

typedef struct {
    const char *name; /* for messages: "spool" */
    int32_t application_id;
    int version;
    const char *schema;  /* run on an empty database */
    const char *pragmas; /* SQLite runs them on each connection before all else; may be NULL */
    /* One for each earlier version: the first takes version 1 to 2. All that an older database
     * needs run in one transaction, so a kill leaves it as the older program knows it. */
    const char *const *migrations;
} sql_format;

/* Takes NULL. */
void sql_close(sql *self);

typedef enum { SQL_INTEGER = 1, SQL_REAL, SQL_TEXT, SQL_BLOB, SQL_NULL } sql_type;

typedef struct {
    sql_type type;
    int64_t integer;
    double real;
    bytes data;
} sql_value;

static inline sql_value sql_int(int64_t value)
{
    return (sql_value){.type = SQL_INTEGER, .integer = value};
}

/* Keeps the bits: read it back with sql_column_uint. */
static inline sql_value sql_uint(uint64_t value)
{
    return sql_int((int64_t)value);
}

static inline sql_value sql_real(double value)
{
    return (sql_value){.type = SQL_REAL, .real = value};
}

/* Text and blobs are borrowed until the statement ends. */
static inline sql_value sql_blob(bytes value)
{
    return (sql_value){.type = SQL_BLOB, .data = value};
}

static inline sql_value sql_null(void)
{
    return (sql_value){.type = SQL_NULL};
}

static inline sql_value sql_text(const char *value)
{
    return value ? (sql_value){.type = SQL_TEXT, .data = bytes_of_text(value)} : sql_null();
}

/* `values` ends with a zeroed one. `text` must be a literal: its address keys the cache. */
sql_row *sql_bind(sql *self, const char *text, const sql_value *values);
#define SQL_BIND(self, text, ...) sql_bind(self, text, (const sql_value[]){__VA_ARGS__})

/* sql_query(db, text, values...). Step it with sql_next to its end, or call sql_end. PostgreSQL
 * sends all rows at once, so a query that is seldom read to its end needs a LIMIT. */
#define sql_query(self, ...) SQL_BIND(self, __VA_ARGS__, {0})
bool sql_next(sql *self, sql_row *row);
void sql_end(sql_row *row);

/* Runs a statement, and gives the first column of its first row as an integer, or 0. In a
 * transaction, one that has no columns costs no round trip, and its failure shows later. */
#define sql_run(self, ...) SQL_RUN(self, __VA_ARGS__, {0})
#define SQL_RUN(self, text, ...) sql_run_with(self, text, (const sql_value[]){__VA_ARGS__})
int64_t sql_run_with(sql *self, const char *text, const sql_value *values);

/* Valid until the next step. NULL reads as empty, or 0. */
bytes sql_column_bytes(sql_row *row, int column);
const char *sql_column_text(sql_row *row, int column);
int64_t sql_column_int(sql_row *row, int column);
double sql_column_real(sql_row *row, int column);
sql_type sql_column_type(sql_row *row, int column);

static inline uint64_t sql_column_uint(sql_row *row, int column)
{
    return (uint64_t)sql_column_int(row, column);
}

static inline int32_t sql_column_int32(sql_row *row, int column)
{
    return (int32_t)sql_column_int(row, column);
}

static inline bool sql_column_is_null(sql_row *row, int column)
{
    return sql_column_type(row, column) == SQL_NULL;
}

/* The rows that the last statement changed, and that all have since the connection was opened,
 * undone or not. Each waits for the statements that are under way. */
int64_t sql_changes(sql *self);
int64_t sql_total_changes(sql *self);

/* SQLite has one writer at a time. PostgreSQL has many, and each statement sees what others have
 * committed by then: lock what you read in order to write it. */
void sql_begin(sql *self);
/* One snapshot for several reads; sql_commit ends it. */
void sql_begin_read(sql *self);
/* Rolls back on failure. If the connection broke, the commit may have happened all the same. */
bool sql_commit(sql *self, error *err);
void sql_rollback(sql *self);
bool sql_in_transaction(sql *self);

/* Reports and clears the failure, if there was one. Waits for the statements that are under way. */
bool sql_check(sql *self, error *err);
/* As far as is known without waiting, which covers every read. Leaves the failure in place. */
bool sql_has_failed(const sql *self);
