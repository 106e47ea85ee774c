/* The tables are in history.c; retention and erasure in history_delete.c. */
#include "server/store/quality.h"

#include "common/sql/sqlite.h"
#include "server/store/history_db.h"
#include "server/store/locks.h"

#include <stdio.h>

enum { ROLLUPS_PER_PAGE = 720 };

void history_put_label(history *self, label_kind kind, uint64_t key, const char *name,
                       const char *version)
{
    if (!sql_is_sqlite(self->db)) /* nearly always it is there, which must cost no round trip */
        sql_run(self->db,
                "SELECT FROM (SELECT pg_advisory_xact_lock(?) WHERE NOT EXISTS"
                " (SELECT FROM quality_labels WHERE kind = ? AND key = ?)) AS taken",
                sql_int(LOCK_FLEET_ROWS), sql_int(kind), sql_uint(key));
    sql_run(self->db, "INSERT INTO quality_labels VALUES(?, ?, ?, ?) ON CONFLICT DO NOTHING",
            sql_int(kind), sql_uint(key), sql_text(name), sql_text(version));
}

void history_list_labels(history *self, label_kind kind, label_list *labels)
{
    for (sql_row *row = sql_query(
             self->db, "SELECT key, name, version FROM quality_labels WHERE kind = ? ORDER BY key",
             sql_int(kind));
         sql_next(self->db, row);)
        array_push(labels,
                   (quality_label){sql_column_uint(row, 0), text_copy(sql_column_text(row, 1)),
                                   text_copy(sql_column_text(row, 2))});
}

/* SQL orders keys as signed. */
static int by_key(const void *a, const void *b)
{
    int64_t left = (int64_t)((const quality_label *)a)->key,
            right = (int64_t)((const quality_label *)b)->key;
    return (left > right) - (left < right);
}

const quality_label *label_find(const label_list *labels, uint64_t key)
{
    return labels->count == 0 ? NULL
                              : bsearch(&(quality_label){key}, labels->items, labels->count,
                                        sizeof *labels->items, by_key);
}

void label_list_free(label_list *labels)
{
    for (size_t i = 0; i < labels->count; i++) {
        free(labels->items[i].name);
        free(labels->items[i].version);
    }
    free(labels->items);
    *labels = (label_list){0};
}

/* False if the reader stopped it. */
static bool read_rows(history *self, sql_row *row, quality_reader *read, void *context)
{
    while (sql_next(self->db, row)) {
        if (!read(context, (uint32_t)sql_column_int(row, 0), sql_column_int32(row, 1),
                  sql_column_bytes(row, 2))) {
            sql_end(row);
            return false;
        }
    }
    return true;
}

/* For a query whose one value may be NULL. */
static int64_t first_or(history *self, sql_row *row, int64_t fallback)
{
    if (!sql_next(self->db, row))
        return fallback;
    bool is_null = sql_column_is_null(row, 0);
    int64_t value = sql_column_int(row, 0);
    sql_end(row);
    return is_null ? fallback : value;
}

#define OF_SHEET " FROM quality_sheets WHERE vehicle = ? AND minute = ?"

void history_put_sheet(history *self, uint32_t vehicle, int32_t minute, int64_t received_us,
                       bytes content)
{
    if (content.size == 0)
        sql_run(self->db, "DELETE" OF_SHEET, sql_int(vehicle), sql_int(minute));
    else
        sql_run(self->db,
                "INSERT INTO quality_sheets VALUES(?, ?, ?, ?) ON CONFLICT(minute, vehicle)"
                " DO UPDATE SET content = excluded.content",
                sql_int(minute), sql_int(vehicle), sql_int(received_us), sql_blob(content));
}

void history_get_sheet(history *self, uint32_t vehicle, int32_t minute, buffer *content)
{
    history_take_blob(
        self, sql_query(self->db, "SELECT content" OF_SHEET, sql_int(vehicle), sql_int(minute)),
        content);
}

int32_t history_next_sheet(history *self, uint32_t vehicle, int32_t minute)
{
#define NEXT_SHEET "SELECT min(minute) FROM quality_sheets WHERE minute >= ?"
    sql_row *row = vehicle ? sql_query(self->db, NEXT_SHEET " AND vehicle = ?", sql_int(minute),
                                       sql_int(vehicle))
                           : sql_query(self->db, NEXT_SHEET, sql_int(minute));
    return (int32_t)first_or(self, row, INT32_MAX);
}

void history_read_sheets(history *self, int32_t minute, quality_reader *read, void *context)
{
    read_rows(self,
              sql_query(self->db,
                        "SELECT vehicle, minute, content FROM quality_sheets WHERE minute = ?"
                        " ORDER BY vehicle",
                        sql_int(minute)),
              read, context);
}

#define OF_ROLLUPS " FROM quality_rollups WHERE span = ? AND cohort = ?"
#define ROLLUP_KEY(name) sql_int((name)->span), sql_uint((name)->cohort), sql_int((name)->minute)

void history_put_rollup(history *self, const rollup_name *name, int64_t received_us, bytes content)
{
    if (content.size == 0)
        sql_run(self->db, "DELETE" OF_ROLLUPS " AND minute = ?", ROLLUP_KEY(name));
    else
        sql_run(self->db,
                "INSERT INTO quality_rollups VALUES(?, ?, ?, ?, ?)"
                " ON CONFLICT(span, cohort, minute) DO UPDATE SET content = excluded.content",
                ROLLUP_KEY(name), sql_int(received_us), sql_blob(content));
}

void history_get_rollup(history *self, const rollup_name *name, buffer *content)
{
    history_take_blob(
        self, sql_query(self->db, "SELECT content" OF_ROLLUPS " AND minute = ?", ROLLUP_KEY(name)),
        content);
}

/* In pages of minutes, since the reader may want only the newest. */
void history_read_rollups(history *self, const rollup_name *first, int32_t end_minute,
                          quality_reader *read, void *context)
{
#define BETWEEN_MINUTES OF_ROLLUPS " AND minute >= ? AND minute < ?"
    for (int64_t end = end_minute; end > first->minute;) {
        int64_t newest = first_or(self,
                                  sql_query(self->db, "SELECT max(minute)" BETWEEN_MINUTES,
                                            ROLLUP_KEY(first), sql_int(end)),
                                  INT64_MIN);
        if (newest == INT64_MIN)
            return;
        end = MAX(first->minute, newest - (int64_t)first->span * ROLLUPS_PER_PAGE);
        sql_row *row = sql_query(
            self->db, "SELECT 0, minute, content" BETWEEN_MINUTES " ORDER BY minute DESC",
            sql_int(first->span), sql_uint(first->cohort), sql_int(end), sql_int(newest + 1));
        if (!read_rows(self, row, read, context))
            return;
    }
}

#define OF_VERSIONS " FROM versions WHERE vehicle = ? AND kind = ?"

void history_put_version(history *self, uint32_t vehicle, const version_report *report,
                         int64_t received_us)
{
    sql_run(self->db, "INSERT INTO versions VALUES(?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            sql_int(vehicle), sql_int(report->kind), sql_int(report->time_us),
            sql_text(report->version), sql_int(received_us));
}

bool history_get_version(history *self, uint32_t vehicle, int64_t before_us, version_report *report)
{
    sql_row *row = sql_query(self->db,
                             "SELECT time_us, version" OF_VERSIONS
                             " AND time_us < ? ORDER BY time_us DESC, version DESC LIMIT 1",
                             sql_int(vehicle), sql_int(report->kind), sql_int(before_us));
    if (!sql_next(self->db, row))
        return false;
    report->time_us = sql_column_int(row, 0);
    snprintf(report->version, sizeof report->version, "%s", sql_column_text(row, 1));
    sql_end(row);
    return true;
}

int64_t history_next_version(history *self, uint32_t vehicle, const version_report *report)
{
    return first_or(self,
                    sql_query(self->db, "SELECT min(time_us)" OF_VERSIONS " AND time_us > ?",
                              sql_int(vehicle), sql_int(report->kind), sql_int(report->time_us)),
                    INT64_MAX);
}

#define ALERTS_TOUCHING                                                                            \
    "SELECT first_minute, last_minute, invalid_share, usual_share, signal, model, version,"        \
    " version_before FROM quality_alerts WHERE last_minute >= ? AND first_minute <= ?"

static void read_alert_numbers(sql_row *row, quality_alert *alert)
{
    alert->first_minute = sql_column_int32(row, 0);
    alert->last_minute = sql_column_int32(row, 1);
    alert->invalid_share = sql_column_real(row, 2);
    alert->usual_share = sql_column_real(row, 3);
}

void history_put_quality_alert(history *self, const quality_alert *alert, int64_t received_us)
{
    history_lock_fleet_rows(self);
    sql_run(self->db, "INSERT INTO quality_alerts VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?)",
            sql_text(alert->signal), sql_text(alert->version), sql_int(alert->first_minute),
            sql_int(alert->last_minute), sql_text(alert->model), sql_text(alert->version_before),
            sql_real(alert->invalid_share), sql_real(alert->usual_share), sql_int(received_us));
}

bool history_find_quality_alert(history *self, int32_t first_minute, int32_t last_minute,
                                quality_alert *alert)
{
    sql_row *row =
        sql_query(self->db, ALERTS_TOUCHING " AND signal = ? AND version = ? ORDER BY first_minute",
                  sql_int(first_minute), sql_int(last_minute), sql_text(alert->signal),
                  sql_text(alert->version));
    if (!sql_next(self->db, row))
        return false;
    read_alert_numbers(row, alert);
    sql_end(row);
    return true;
}

void history_extend_quality_alert(history *self, const quality_alert *alert)
{
    history_lock_fleet_rows(self);
    sql_run(self->db,
            "UPDATE quality_alerts SET last_minute = ?1"
            " WHERE signal = ? AND version = ? AND first_minute = ? AND last_minute < ?1",
            sql_int(alert->last_minute), sql_text(alert->signal), sql_text(alert->version),
            sql_int(alert->first_minute));
}

void history_read_quality_alerts(history *self, int32_t first_minute, int32_t last_minute,
                                 size_t limit,
                                 void (*take)(void *context, const quality_alert *alert),
                                 void *context)
{
    sql_row *row =
        sql_query(self->db, ALERTS_TOUCHING " ORDER BY first_minute DESC, signal LIMIT ?",
                  sql_int(first_minute), sql_int(last_minute), sql_uint(limit));
    while (sql_next(self->db, row)) {
        quality_alert alert = {sql_column_text(row, 4), sql_column_text(row, 5),
                               sql_column_text(row, 6), sql_column_text(row, 7)};
        read_alert_numbers(row, &alert);
        take(context, &alert);
    }
}
