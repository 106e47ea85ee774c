/* History, as its own files see it. */
#pragma once

#include "common/sql/sql.h"
#include "server/store/dialect.h"
#include "server/store/history.h"

struct history {
    char *name; /* for messages */
    sql *db;
    bool failed;
    error failure;
    bool skips_sync;
    bool is_fenced;
    int64_t lease, generation;
};

/* The values for "vehicle = ? AND epoch = ? AND lane = ?". */
#define LANE_KEY(name) sql_int((name)->vehicle), sql_uint((name)->epoch), sql_int((name)->lane)

/* Steps a query for one row, and copies its first column. */
bool history_take_blob(history *self, sql_row *row, buffer *blob);
/* How many rows the last statement changed. */
size_t history_changes(history *self);

/* At most so many rows, for a statement that changes them. `lock` is "" or UNLESS_LOCKED. */
#define SOME_ROWS(table, key, condition, most, lock)                                               \
    " WHERE (" key ") IN (SELECT " key " FROM " table " WHERE " condition " LIMIT " #most lock ")"
