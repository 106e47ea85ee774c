#include "server/store/learned.h"

#include "server/store/history_db.h"

#include <string.h>

#define JUDGED_EVENTS                                                                              \
    "SELECT e.vehicle, e.time_us, e.id, e.body, v.verdict FROM events e LEFT JOIN verdicts v"      \
    " ON (v.vehicle, v.time_us, v.id) = (e.vehicle, e.time_us, e.id) WHERE e.time_us >= ?1 AND "

enum { EVENTS_PER_PAGE = 256 };

/* Those before `last`, which it moves on. False once there are no more, or none are wanted. */
static bool read_page(history *self, uint32_t vehicle, int64_t from_us, stored_event *last,
                      judged_event_reader *take, void *context)
{
    static const char OF_FLEET[] =
        JUDGED_EVENTS "(e.time_us, e.vehicle, e.id) < (?2, ?3, ?4)"
                      " ORDER BY e.time_us DESC, e.vehicle DESC, e.id DESC LIMIT ?5";
    static const char OF_VEHICLE[] = JUDGED_EVENTS "e.vehicle = ?3 AND (e.time_us, e.id) < (?2, ?4)"
                                                   " ORDER BY e.time_us DESC, e.id DESC LIMIT ?5";
    sql_row *row = sql_query(self->db, vehicle ? OF_VEHICLE : OF_FLEET, sql_int(from_us),
                             sql_int(last->time_us), sql_int(vehicle ? vehicle : last->vehicle),
                             sql_uint(last->id), sql_int(EVENTS_PER_PAGE));
    int count = 0;
    for (; sql_next(self->db, row); count++) {
        judged_event next = {{(uint32_t)sql_column_int(row, 0), sql_column_int(row, 1),
                              sql_column_uint(row, 2), .body = sql_column_bytes(row, 3)},
                             .was_judged = !sql_column_is_null(row, 4)};
        next.verdict = (event_verdict)CLAMP(sql_column_int32(row, 4), 0, VERDICT_DISMISSED);
        bool is_repeat = next.event.vehicle == last->vehicle && next.event.id == last->id &&
                         next.event.time_us == last->time_us;
        *last = next.event;
        if (!is_repeat && !take(context, &next)) {
            sql_end(row);
            return false;
        }
    }
    return count == EVENTS_PER_PAGE;
}

void history_read_newest_events(history *self, uint32_t vehicle, int64_t from_us,
                                const stored_event *before, judged_event_reader *take,
                                void *context)
{
    for (stored_event last = *before; read_page(self, vehicle, from_us, &last, take, context);)
        continue;
}

bool history_find_event_time(history *self, uint32_t vehicle, uint64_t id, int64_t *time_us)
{
    sql_row *row = sql_query(
        self->db, "SELECT time_us FROM events WHERE vehicle = ? AND id = ? ORDER BY time_us DESC",
        sql_int(vehicle), sql_uint(id));
    if (!sql_next(self->db, row))
        return false;
    *time_us = sql_column_int(row, 0);
    sql_end(row);
    return true;
}

void history_put_verdict(history *self, const stored_event *event, event_verdict verdict)
{
    sql_run(self->db,
            "INSERT INTO verdicts VALUES(?, ?, ?, ?)"
            " ON CONFLICT(vehicle, time_us, id) DO UPDATE SET verdict = excluded.verdict",
            sql_int(event->vehicle), sql_int(event->time_us), sql_uint(event->id),
            sql_int(verdict));
}

void history_get_learner(history *self, const learner_row *row)
{
    memset(row->state, 0, row->size);
    sql_row *found =
        sql_query(self->db, "SELECT state FROM learners WHERE vehicle = ? AND name = ?",
                  sql_int(row->vehicle), sql_text(row->name));
    while (sql_next(self->db, found))
        if (sql_column_bytes(found, 0).size == row->size)
            memcpy(row->state, sql_column_bytes(found, 0).data, row->size);
}

void history_put_learner(history *self, const learner_row *row, int64_t now_us)
{
    sql_run(self->db,
            "INSERT INTO learners VALUES(?, ?, ?, ?) ON CONFLICT(vehicle, name)"
            " DO UPDATE SET received_us = excluded.received_us, state = excluded.state",
            sql_int(row->vehicle), sql_text(row->name), sql_int(now_us),
            sql_blob((bytes){row->state, row->size}));
}

size_t history_delete_learners(history *self, uint32_t vehicle)
{
    sql_run(self->db, "DELETE FROM learners WHERE vehicle = ?", sql_int(vehicle));
    return history_changes(self);
}
