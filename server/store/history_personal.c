#include "server/store/personal.h"

#include "common/record/limits.h"
#include "server/store/history_db.h"

#include <stdio.h>

#define SELECT_DUTY "SELECT vehicle, time_us, event_id, is_on, driver FROM duty "

void history_put_duty(history *self, const duty_mark *mark)
{
    sql_run(self->db, "INSERT INTO duty VALUES(?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            sql_int(mark->vehicle), sql_int(mark->time_us), sql_uint(mark->event_id),
            sql_int(mark->is_on), sql_text(mark->driver));
}

static void add_marks(history *self, sql_row *row, duty_list *marks)
{
    while (sql_next(self->db, row)) {
        duty_mark mark = {(uint32_t)sql_column_int(row, 0), sql_column_int(row, 1),
                          sql_column_uint(row, 2), sql_column_int32(row, 3)};
        snprintf(mark.driver, sizeof mark.driver, "%s", sql_column_text(row, 4));
        array_push(marks, mark);
    }
}

void history_list_duty_around(history *self, uint32_t vehicle, int64_t time_us, duty_list *marks)
{
    add_marks(
        self,
        sql_query(self->db,
                  SELECT_DUTY
                  "WHERE vehicle = ?1 AND time_us BETWEEN coalesce("
                  "(SELECT time_us FROM duty WHERE vehicle = ?1 AND time_us <= ?2 AND is_on = 1"
                  " ORDER BY time_us DESC LIMIT 1), ?3) AND coalesce("
                  "(SELECT min(time_us) FROM duty WHERE vehicle = ?1 AND time_us > ?2), ?2)"
                  " ORDER BY time_us, event_id",
                  sql_int(vehicle), sql_int(time_us), sql_int(INT64_MIN)),
        marks);
}

void history_list_duty_starts(history *self, const char *driver, duty_list *marks)
{
    add_marks(self,
              sql_query(self->db, SELECT_DUTY "WHERE driver = ? AND is_on = 1", sql_text(driver)),
              marks);
}

void history_set_withholding(history *self, uint32_t vehicle, bool withholds)
{
    sql_run(self->db,
            withholds ? "INSERT INTO withholding VALUES(?) ON CONFLICT DO NOTHING"
                      : "DELETE FROM withholding WHERE vehicle = ?",
            sql_int(vehicle));
}

bool history_withholds_any(history *self)
{
    return sql_run(self->db, "SELECT 1 FROM withholding LIMIT 1");
}

bool history_withholds(history *self, uint32_t vehicle)
{
    return sql_run(self->db, "SELECT 1 FROM withholding WHERE vehicle = ?", sql_int(vehicle));
}

void history_list_withholding(history *self, vehicle_list *vehicles)
{
    for (sql_row *row = sql_query(self->db, "SELECT vehicle FROM withholding");
         sql_next(self->db, row);)
        array_push(vehicles, (uint32_t)sql_column_int(row, 0));
}

/* PostgreSQL folds only text, so it compares the two as escaped text. */
#define FOLDED_BYTES(blob)                                                                         \
    PER_ENGINE("CAST(lower(" blob ") AS BLOB)", "lower(encode(" blob ", 'escape') COLLATE \"C\")")

/* A vehicle at a time, so that no statement takes long. */
void history_search_events(history *self, const char *text,
                           void (*take)(void *context, const stored_event *event), void *context)
{
    static const char NEXT_VEHICLE[] = "SELECT min(vehicle) FROM events WHERE vehicle > ?";
    static const char MATCHES[] =
        "SELECT time_us, id, body FROM events WHERE vehicle = ?1 AND " CONTAINS(
            FOLDED_BYTES("body"), FOLDED_BYTES("?2"));
    for (int64_t vehicle = 0; (vehicle = sql_run(self->db, NEXT_VEHICLE, sql_int(vehicle)));) {
        sql_row *row = sql_query(self->db, MATCHES, sql_int(vehicle), sql_text(text));
        while (sql_next(self->db, row))
            take(context,
                 &(stored_event){(uint32_t)vehicle, sql_column_int(row, 0), sql_column_uint(row, 1),
                                 .body = sql_column_bytes(row, 2)});
    }
}

void history_replace_event_body(history *self, const stored_event *event)
{
    sql_run(self->db, "UPDATE events SET body = ? WHERE vehicle = ? AND time_us = ? AND id = ?",
            sql_blob(event->body), sql_int(event->vehicle), sql_int(event->time_us),
            sql_uint(event->id));
}

void history_delete_event(history *self, const stored_event *event)
{
    sql_run(self->db, "DELETE FROM events WHERE vehicle = ? AND time_us = ? AND id = ?",
            sql_int(event->vehicle), sql_int(event->time_us), sql_uint(event->id));
}

/* Only of readable samples is the true span known. */
void history_list_chains_touching(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us,
                                  chain_list *chains)
{
    sql_row *row = sql_query(
        self->db,
        "SELECT lane, epoch, source, first FROM chains WHERE vehicle = ?1 AND from_us < ?3"
        " AND to_us + CASE WHEN kind = ?4 AND readable = count THEN 0 ELSE CAST(?5 AS BIGINT) END"
        " >= ?2",
        sql_int(vehicle), sql_int(from_us), sql_int(to_us), sql_int(CHAIN_SAMPLES),
        sql_int(CHAIN_MAX_SPAN_US));
    while (sql_next(self->db, row))
        array_push(chains, (chain_info){{vehicle, (uint32_t)sql_column_int32(row, 0),
                                         sql_column_uint(row, 1), sql_column_uint(row, 2)},
                                        sql_column_uint(row, 3)});
}

void history_delete_events(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us)
{
    sql_run(self->db, "DELETE FROM events WHERE vehicle = ? AND time_us >= ? AND time_us < ?",
            sql_int(vehicle), sql_int(from_us), sql_int(to_us));
}

void history_delete_frozen_slices(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us)
{
#define FROZEN                                                                                     \
    "FROM slices WHERE vehicle = ?1 AND slice_us >= ?2 AND slice_us < ?3 AND state IS NULL"
    sql_value id = sql_int(vehicle), from = sql_int(from_us), to = sql_int(to_us);
    sql_run(self->db,
            "DELETE FROM totals WHERE vehicle = ?1 AND slice_us IN (SELECT slice_us " FROZEN ")",
            id, from, to);
    sql_run(self->db, "DELETE " FROZEN, id, from, to);
}

bool history_has_slices(history *self, uint32_t vehicle)
{
    return sql_run(self->db, "SELECT 1 FROM slices WHERE vehicle = ? LIMIT 1", sql_int(vehicle));
}

void history_delete_results(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us)
{
    sql_run(self->db, "DELETE FROM outputs WHERE vehicle = ? AND start_us >= ? AND start_us < ?",
            sql_int(vehicle), sql_int(from_us), sql_int(to_us));
}

void history_delete_driver_results(history *self, uint32_t vehicle, const char *driver)
{
    sql_run(self->db,
            "DELETE FROM outputs WHERE vehicle = ? AND " FOLDED("driver") " = " FOLDED("?"),
            sql_int(vehicle), sql_text(driver));
    sql_run(self->db,
            "DELETE FROM totals WHERE vehicle = ? AND " FOLDED("driver") " = " FOLDED("?"),
            sql_int(vehicle), sql_text(driver));
}

bool history_has_samples(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us)
{
    segment_list segments = {0};
    history_list_segments(self, vehicle, from_us, to_us, 1, &segments);
    free(segments.items);
    return segments.count > 0 ||
           sql_run(self->db,
                   "SELECT 1 FROM chains WHERE vehicle = ?1 AND kind = ?2 AND from_us >= ?5"
                   " AND from_us < ?4 AND to_us >= ?3 LIMIT 1",
                   sql_int(vehicle), sql_int(CHAIN_SAMPLES), sql_int(from_us), sql_int(to_us),
                   sql_int(MAX(from_us, INT64_MIN / 2) - 2 * CHAIN_MAX_SPAN_US));
}
