/* History on SQLite, as its own files see it. */
#pragma once

#include "common/sql/sqlite.h"
#include "server/store/history.h"

struct history {
    char *path;
    sql *db;
    bool failed;
    error failure;
};

/* The values for "vehicle = ? AND epoch = ? AND lane = ?". */
#define LANE_KEY(name) sql_int((name)->vehicle), sql_uint((name)->epoch), sql_int((name)->lane)

/* Steps a query for one row, and copies its first column. */
bool history_take_blob(history *self, sql_row *row, buffer *blob);
/* How many rows the last statement changed. */
size_t history_changes(history *self);
