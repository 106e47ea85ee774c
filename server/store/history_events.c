/* History's events. One that came from several sources has a row for each. */
#include "server/store/history_db.h"

#define EVENT_KEY(event) sql_int((event)->vehicle), sql_int((event)->time_us), sql_uint((event)->id)

void history_put_event(history *self, const stored_event *event)
{
    sql_run(self->db, "INSERT INTO events VALUES(?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            EVENT_KEY(event), sql_uint(event->source), sql_int(event->received_us),
            sql_blob(event->body));
}

bool history_has_event(history *self, const stored_event *event)
{
    return sql_run(self->db, "SELECT 1 FROM events WHERE vehicle = ? AND time_us = ? AND id = ?",
                   EVENT_KEY(event));
}

size_t history_read_events(history *self, const stored_event *after, int64_t to_us, size_t limit,
                           void (*take)(void *context, const stored_event *event), void *context)
{
    stored_event event = {.vehicle = after->vehicle};
    /* Of each event, the row that was received first. */
    sql_row *row =
        sql_query(self->db,
                  PER_ENGINE("SELECT time_us, id, min(received_us), body",
                             "SELECT DISTINCT ON (time_us, id) time_us, id, received_us, "
                             "body") " FROM events WHERE vehicle = ? AND (time_us, id) > (?, "
                                     "?) AND time_us < ?" PER_ENGINE(" GROUP BY time_us, id "
                                                                     "ORDER BY time_us, id",
                                                                     " ORDER BY time_us, id, "
                                                                     "received_us") " LIMIT "
                                                                                    "?",
                  EVENT_KEY(after), sql_int(to_us), sql_uint(limit));
    size_t count = 0;
    for (; sql_next(self->db, row); count++) {
        event.time_us = sql_column_int(row, 0);
        event.id = sql_column_uint(row, 1);
        event.received_us = sql_column_int(row, 2);
        event.body = sql_column_bytes(row, 3);
        take(context, &event);
    }
    return count;
}

void history_list_derived_events(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us,
                                 event_key_list *keys)
{
    sql_row *row = sql_query(self->db,
                             "SELECT time_us, id, source FROM events WHERE vehicle = ?"
                             " AND time_us BETWEEN ? AND ? AND source != 0"
                             " ORDER BY time_us, id, source",
                             sql_int(vehicle), sql_int(from_us), sql_int(to_us));
    while (sql_next(self->db, row))
        array_push(keys, (event_key){sql_column_int(row, 0), sql_column_uint(row, 1),
                                     sql_column_uint(row, 2)});
}

bool history_retract_event(history *self, uint32_t vehicle, const event_key *key, int64_t now_us,
                           buffer *body)
{
    const stored_event event = {vehicle, key->time_us, key->id};
    sql_row *row = sql_query(self->db,
                             "DELETE FROM events WHERE vehicle = ? AND time_us = ? AND id = ?"
                             " AND source = ? RETURNING body",
                             EVENT_KEY(&event), sql_uint(key->source));
    for (buffer_clear(body); sql_next(self->db, row);)
        buffer_append(body, sql_column_bytes(row, 0).data, sql_column_bytes(row, 0).size);
    if (body->size == 0 || history_has_event(self, &event))
        return false;
    sql_run(self->db,
            "INSERT INTO retractions VALUES(?, ?, ?, 1, ?4)"
            " ON CONFLICT(vehicle, time_us, id)"
            " DO UPDATE SET count = retractions.count + 1, received_us = ?4",
            EVENT_KEY(&event), sql_int(now_us));
    return true;
}

uint32_t history_count_retractions(history *self, const stored_event *event)
{
    return (uint32_t)sql_run(
        self->db, "SELECT count FROM retractions WHERE vehicle = ? AND time_us = ? AND id = ?",
        EVENT_KEY(event));
}
