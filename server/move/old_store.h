/* A stopped server's SQLite file, read without a change to it or beside it, even after a crash. */
#pragma once

#include "common/sql/sql.h"

#include <sqlite3.h>

/* FOLDER/NAME.db, which must be of just that format. End it with sqlite3_close. */
sqlite3 *old_store_open(const char *folder, const char *name, const sql_format *format, error *err);

/* Hands over each row, until `take` gives false. False only if they cannot be read. */
bool old_store_read(sqlite3 *self, const char *query,
                    bool (*take)(void *context, sqlite3_stmt *row), void *context, error *err);
/* The first column of the last row, or 0. */
bool old_store_read_number(sqlite3 *self, const char *query, int64_t *number, error *err);

/* Replaces the rows of caravan_STORE.TABLE with the file's. A failure of `to` sticks to it. */
bool old_store_copy_table(sqlite3 *self, const char *table, sql *to, const char *store, error *err);
bool old_store_copy_all(sqlite3 *self, sql *to, const char *store, error *err);
