#include "server/store/results.h"

#include "server/store/history_db.h"

#define RANGE(vehicle, from_us, to_us) sql_int(vehicle), sql_int(from_us), sql_int(to_us)

size_t history_read_results(history *self, const result_query *query,
                            void (*take)(void *context, const stored_output *result), void *context)
{
    sql_row *row = sql_query(
        self->db,
        "SELECT id, made_us, start_us, end_us, lapses_us, driver, changes, body FROM outputs"
        " WHERE vehicle = ?1 AND start_us >= ?2 AND start_us < ?3 AND type = ?4"
        " AND body IS NOT NULL AND (driver = ?5 OR ?5 IS NULL) ORDER BY start_us LIMIT ?6",
        RANGE(query->vehicle, query->from_us, query->to_us), sql_text(query->type),
        sql_text(query->driver), sql_uint(query->limit));
    size_t count = 0;
    for (; sql_next(self->db, row); count++)
        take(context,
             &(stored_output){query->vehicle, sql_column_uint(row, 0), sql_column_int(row, 1),
                              query->type, sql_column_int(row, 2), sql_column_int(row, 3),
                              sql_column_int(row, 4), sql_column_text(row, 5),
                              (uint32_t)sql_column_uint(row, 6), sql_column_bytes(row, 7)});
    return count;
}

int64_t history_result_reaching(history *self, uint32_t vehicle, const char *type, int64_t from_us)
{
    sql_row *row = sql_query(self->db,
                             "SELECT start_us, end_us FROM outputs WHERE vehicle = ?"
                             " AND type = ? AND start_us < ? AND body IS NOT NULL"
                             " ORDER BY start_us DESC LIMIT 1",
                             sql_int(vehicle), sql_text(type), sql_int(from_us));
    while (sql_next(self->db, row))
        if (sql_column_int(row, 1) > from_us)
            from_us = sql_column_int(row, 0);
    return from_us;
}

void history_read_totals(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us,
                         void (*take)(void *context, const stored_totals *totals), void *context)
{
    sql_row *row = sql_query(self->db,
                             "SELECT bucket_us, driver, sums FROM totals WHERE vehicle = ?"
                             " AND bucket_us >= ? AND bucket_us < ?"
                             " ORDER BY bucket_us, driver, slice_us",
                             RANGE(vehicle, from_us, to_us));
    while (sql_next(self->db, row))
        take(context, &(stored_totals){vehicle, sql_column_int(row, 0), sql_column_text(row, 1),
                                       sql_column_bytes(row, 2)});
}

int64_t history_newest_bucket(history *self, uint32_t vehicle)
{
    return sql_run(self->db, "SELECT max(bucket_us) FROM totals WHERE vehicle = ?",
                   sql_int(vehicle));
}

void history_read_reported_events(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us,
                                  void (*take)(void *context, const stored_event *event),
                                  void *context)
{
    sql_row *row = sql_query(self->db,
                             "SELECT time_us, id, body FROM events WHERE vehicle = ?"
                             " AND time_us >= ? AND time_us < ? AND source != ?"
                             " ORDER BY time_us, id, source",
                             RANGE(vehicle, from_us, to_us), sql_uint(APPLICATIONS_SOURCE));
    while (sql_next(self->db, row))
        take(context, &(stored_event){vehicle, sql_column_int(row, 0), sql_column_uint(row, 1),
                                      .body = sql_column_bytes(row, 2)});
}

static output_change compare_output(history *self, stored_output *output)
{
    sql_row *row = sql_query(
        self->db,
        "SELECT changes, end_us, lapses_us, body FROM outputs WHERE vehicle = ? AND id = ?",
        sql_int(output->vehicle), sql_uint(output->id));
    output_change change = output->lapses_us ? OUTPUT_IS_REVISED : OUTPUT_IS_FIRST_OVER;
    output->changes = 0;
    while (sql_next(self->db, row)) {
        if (sql_column_int(row, 1) == output->end_us &&
            bytes_equal(sql_column_bytes(row, 3), output->body))
            change = OUTPUT_IS_SAME;
        else if (sql_column_int(row, 2) == 0)
            change = OUTPUT_IS_REVISED;
        output->changes = (uint32_t)sql_column_uint(row, 0) + (change != OUTPUT_IS_SAME);
    }
    return change;
}

output_change history_put_output(history *self, stored_output *output, int64_t now_us)
{
    output_change change = output->type ? compare_output(self, output) : OUTPUT_IS_SAME;
    sql_run(self->db,
            "INSERT INTO outputs VALUES(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)"
            " ON CONFLICT(vehicle, id) DO UPDATE SET made_us = ?3, end_us = ?6, lapses_us = ?7,"
            " driver = ?8, changes = ?9, body = ?11",
            sql_int(output->vehicle), sql_uint(output->id), sql_int(output->made_us),
            sql_text(output->type), sql_int(output->start_us), sql_int(output->end_us),
            sql_int(output->lapses_us), sql_text(output->driver), sql_int(output->changes),
            sql_int(now_us), output->type ? sql_blob(output->body) : sql_null());
    return change;
}

int64_t history_output_made_us(history *self, uint32_t vehicle, uint64_t id)
{
    sql_row *row = sql_query(
        self->db,
        "SELECT made_us FROM outputs WHERE vehicle = ? AND id = ? AND made_us IS NOT NULL",
        sql_int(vehicle), sql_uint(id));
    int64_t made_us = INT64_MIN;
    while (sql_next(self->db, row))
        made_us = sql_column_int(row, 0);
    return made_us;
}

void history_list_outputs(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us,
                          output_key_list *keys)
{
    sql_row *row = sql_query(self->db,
                             "SELECT id, start_us, end_us, type IS NULL FROM outputs"
                             " WHERE vehicle = ? AND made_us >= ? AND made_us < ?"
                             " ORDER BY made_us",
                             RANGE(vehicle, from_us, to_us));
    while (sql_next(self->db, row))
        array_push(keys, (output_key){sql_column_uint(row, 0), sql_column_int(row, 1),
                                      sql_column_int(row, 2), sql_column_int32(row, 3)});
}

uint32_t history_retract_output(history *self, uint32_t vehicle, const output_key *key,
                                buffer *body)
{
#define OF_KEY " WHERE vehicle = ? AND id = ?"
    sql_value owner = sql_int(vehicle), id = sql_uint(key->id);
    if (key->is_event)
        return (uint32_t)sql_run(self->db, "DELETE FROM outputs" OF_KEY, owner, id);
    history_take_blob(self, sql_query(self->db, "SELECT body FROM outputs" OF_KEY, owner, id),
                      body);
    return (uint32_t)sql_run(self->db,
                             "UPDATE outputs SET changes = changes + 1, made_us = NULL,"
                             " driver = NULL, body = NULL" OF_KEY " RETURNING changes",
                             owner, id);
}

void history_put_totals(history *self, const stored_totals *totals, int64_t slice_us)
{
    if (totals->sums.size > 0)
        sql_run(self->db, "INSERT INTO totals VALUES(?, ?, ?, ?, ?)", sql_int(totals->vehicle),
                sql_int(totals->bucket_us), sql_text(totals->driver), sql_int(slice_us),
                sql_blob(totals->sums));
}

void history_clear_totals(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us)
{
    sql_run(self->db, "DELETE FROM totals WHERE vehicle = ? AND slice_us >= ? AND slice_us < ?",
            RANGE(vehicle, from_us, to_us));
}

void history_put_slice(history *self, uint32_t vehicle, int64_t slice_us, bytes state,
                       int64_t now_us)
{
    sql_run(self->db,
            "INSERT INTO slices VALUES(?1, ?2, ?3, ?4)"
            " ON CONFLICT(vehicle, slice_us) DO UPDATE SET state = ?4",
            sql_int(vehicle), sql_int(slice_us), sql_int(now_us), sql_blob(state));
}

void history_clear_slices(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us)
{
    sql_run(self->db, "DELETE FROM slices WHERE vehicle = ? AND slice_us >= ? AND slice_us < ?",
            RANGE(vehicle, from_us, to_us));
}

bool history_find_slice(history *self, uint32_t vehicle, int64_t *slice_us, buffer *state)
{
    sql_row *row = sql_query(self->db,
                             "SELECT slice_us, state FROM slices WHERE vehicle = ?"
                             " AND slice_us <= ? ORDER BY slice_us DESC LIMIT 1",
                             sql_int(vehicle), sql_int(*slice_us));
    bool found = false;
    for (buffer_clear(state); sql_next(self->db, row); found = true) {
        *slice_us = sql_column_int(row, 0);
        buffer_append(state, sql_column_bytes(row, 1).data, sql_column_bytes(row, 1).size);
    }
    return found;
}

bool history_find_next_slice(history *self, uint32_t vehicle, int64_t from_us, buffer *state)
{
    sql_row *row = sql_query(self->db,
                             "SELECT state FROM slices WHERE vehicle = ? AND slice_us >= ?"
                             " ORDER BY slice_us LIMIT 1",
                             sql_int(vehicle), sql_int(from_us));
    bool found = false;
    for (buffer_clear(state); sql_next(self->db, row); found = true)
        buffer_append(state, sql_column_bytes(row, 0).data, sql_column_bytes(row, 0).size);
    return found;
}

int64_t history_find_frozen_slice(history *self, uint32_t vehicle, int64_t from_us)
{
    sql_row *row = sql_query(self->db,
                             "SELECT slice_us FROM slices WHERE vehicle = ? AND slice_us >= ?"
                             " AND state IS NULL ORDER BY slice_us LIMIT 1",
                             sql_int(vehicle), sql_int(from_us));
    int64_t slice_us = INT64_MAX;
    while (sql_next(self->db, row))
        slice_us = sql_column_int(row, 0);
    return slice_us;
}

void history_set_behind(history *self, uint32_t vehicle, bool is_behind)
{
    sql_run(self->db,
            is_behind ? "INSERT INTO vehicles_behind VALUES(?) ON CONFLICT DO NOTHING"
                      : "DELETE FROM vehicles_behind WHERE vehicle = ?",
            sql_int(vehicle));
}

void history_list_behind(history *self, vehicle_list *vehicles)
{
    sql_row *row = sql_query(self->db, "SELECT vehicle FROM vehicles_behind");
    while (sql_next(self->db, row))
        array_push(vehicles, (uint32_t)sql_column_uint(row, 0));
}

static size_t expire_frozen_slices(history *self, sql_value before)
{
    sql_row *row = sql_query(
        self->db,
        "DELETE FROM slices" SOME_ROWS("slices", "rowid", "state IS NULL AND received_us < ?", 1024,
                                       UNLESS_LOCKED) " RETURNING vehicle, slice_us",
        before);
    size_t count = 0;
    for (; sql_next(self->db, row); count++)
        sql_run(self->db, "DELETE FROM totals WHERE vehicle = ? AND slice_us = ?",
                sql_int(sql_column_int(row, 0)), sql_int(sql_column_int(row, 1)));
    return count;
}

size_t history_expire_results(history *self, const receipt_limits *limits)
{
    sql_value results = sql_int(limits->results_us);
    sql_run(self->db,
            "UPDATE slices SET state = NULL" SOME_ROWS(
                "slices", "rowid", "state IS NOT NULL AND received_us < ?", 1024, UNLESS_LOCKED),
            sql_int(MAX(limits->samples_us, limits->results_us)));
    size_t count = history_changes(self);
    count += expire_frozen_slices(self, results);
    sql_run(
        self->db,
        "DELETE FROM outputs" SOME_ROWS("outputs", "rowid", "received_us < ?", 1024, UNLESS_LOCKED),
        results);
    return count + history_changes(self);
}

size_t history_erase_results(history *self, uint32_t vehicle)
{
    sql_value id = sql_int(vehicle);
    sql_run(self->db, "DELETE FROM outputs" SOME_ROWS("outputs", "rowid", "vehicle = ?", 1024, ""),
            id);
    size_t count = history_changes(self);
    sql_run(self->db, "DELETE FROM slices" SOME_ROWS("slices", "rowid", "vehicle = ?", 1024, ""),
            id);
    count += history_changes(self);
    sql_run(self->db,
            "DELETE FROM totals WHERE vehicle = ?1 AND slice_us IN"
            " (SELECT slice_us FROM totals WHERE vehicle = ?1 LIMIT 1024)",
            id);
    count += history_changes(self);
    history_set_behind(self, vehicle, false);
    return count;
}
