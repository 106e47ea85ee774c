#include "server/store/registry/orders.h"

#include "common/base/memory.h"
#include "server/store/registry/database.h"

#include <stdio.h>

registry_result registry_order_capture(registry *self, uint32_t vehicle, uint32_t duration_s,
                                       const char *ids, int64_t now_us, error *err)
{
    if (!check_text("ids", ids, CAPTURE_IDS_SIZE - 1, err))
        return REGISTRY_INVALID;
    /* Ids follow the clock, so that they still grow after a restore from a backup. */
    sql_run(registry_begin_change(self),
            "INSERT INTO captures VALUES (?1, ?2, ?3, ?4, ?5, 0) ON CONFLICT(vehicle) DO UPDATE"
            " SET id = CASE WHEN captures.id < ?2 THEN ?2 ELSE captures.id + 1 END,"
            " duration_s = ?3, ids = ?4, ordered_us = ?5, taken_us = 0",
            sql_int(vehicle), sql_int(MAX(now_us / SECOND_US, 1)), sql_int(duration_s),
            sql_text(ids), sql_int(now_us));
    return registry_end_change(self, REGISTRY_OK, err);
}

registry_result registry_last_capture(registry *self, uint32_t vehicle, capture_order *order,
                                      error *err)
{
    sql *db = registry_begin_read(self);
    sql_row *row = sql_query(
        db, "SELECT id, duration_s, ids, ordered_us, taken_us FROM captures WHERE vehicle = ?",
        sql_int(vehicle));
    registry_result result = refuse(REGISTRY_NOT_FOUND, err, "no capture was ordered");
    for (; sql_next(db, row); result = REGISTRY_OK) {
        *order = (capture_order){.id = sql_column_uint(row, 0),
                                 .duration_s = (uint32_t)sql_column_int(row, 1),
                                 .ordered_us = sql_column_int(row, 3),
                                 .taken_us = sql_column_int(row, 4)};
        COPY_COLUMN(order->ids, row, 2);
    }
    return registry_end_read(self, result, err);
}

static void end_rotation(sql *db, uint32_t vehicle, uint32_t generation)
{
    if (sql_run(db,
                "UPDATE keys SET state = ? WHERE vehicle = ? AND generation = ? AND state = ?"
                "  RETURNING 1",
                sql_int(KEY_CURRENT), sql_int(vehicle), sql_int(generation), sql_int(KEY_NEXT)))
        sql_run(db, "UPDATE keys SET state = ?, secret = NULL WHERE vehicle = ? AND generation < ?",
                sql_int(KEY_RETIRED), sql_int(vehicle), sql_int(generation));
}

static sql_value hash_or_null(bool present, const content_hash *hash)
{
    return present ? sql_blob(hash_view(hash)) : sql_null();
}

static void note_running(sql *db, const vehicle_report *report)
{
    const link_running *running = &report->running;
    sql_run(db,
            "INSERT INTO running VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT(vehicle) DO UPDATE"
            "  SET config = ?2, refused = ?3, refusal = ?4, since_us = ?5"
            "  WHERE (running.config, running.refused, running.refusal)"
            "  IS DISTINCT FROM (?2, ?3, ?4)",
            sql_int(report->vehicle), hash_or_null(running->has_config, &running->config),
            hash_or_null(running->has_refused, &running->refused), sql_text(running->refusal),
            sql_int(report->time_us));
    const onboard_queries *onboard = &running->onboard;
    sql_run(db,
            "INSERT INTO onboard VALUES (?1, ?2, ?3, ?4) ON CONFLICT(vehicle) DO UPDATE"
            "  SET is_able = ?2, queries = ?3, verdicts = ?4"
            "  WHERE (onboard.is_able, onboard.queries, onboard.verdicts) != (?2, ?3, ?4)",
            sql_int(report->vehicle), sql_int(onboard->is_able),
            sql_blob(hash_view(&onboard->hash)),
            sql_blob((bytes){onboard->verdicts, sizeof onboard->verdicts}));
    sql_run(db, "UPDATE captures SET taken_us = ? WHERE vehicle = ? AND id = ? AND taken_us = 0",
            sql_int(report->time_us), sql_int(report->vehicle), sql_uint(running->capture_id));
}

registry_result registry_note_reports(registry *self, const vehicle_report *reports, size_t count,
                                      error *err)
{
    sql *db = registry_begin_change(self);
    bool ends_rotation = false;
    for (const vehicle_report *report = reports; report < reports + count; report++) {
        if (report->generation)
            end_rotation(db, report->vehicle, report->generation);
        if (report->has_running)
            note_running(db, report);
        ends_rotation |= report->generation != 0;
    }
    return ends_rotation ? registry_end_change(self, REGISTRY_OK, err)
                         : registry_end_note(self, err);
}

registry_result registry_list_refusers(registry *self, vehicle_set *refusers, error *err)
{
    sql *db = registry_begin_read(self);
    for (sql_row *row = sql_query(db, "SELECT vehicle FROM running WHERE refused IS NOT NULL");
         sql_next(db, row);)
        vehicle_set_add(refusers, (uint32_t)sql_column_int(row, 0));
    return registry_end_read(self, REGISTRY_OK, err);
}

registry_result registry_last_running(registry *self, uint32_t vehicle, link_running *running,
                                      int64_t *since_us, error *err)
{
    sql *db = registry_begin_read(self);
    sql_row *row =
        sql_query(db, "SELECT config, refused, refusal, since_us FROM running WHERE vehicle = ?",
                  sql_int(vehicle));
    registry_result result = refuse(REGISTRY_NOT_FOUND, err, "the vehicle has not reported");
    for (*running = (link_running){0}; sql_next(db, row); result = REGISTRY_OK) {
        running->has_config = hash_from(sql_column_bytes(row, 0), &running->config);
        running->has_refused = hash_from(sql_column_bytes(row, 1), &running->refused);
        COPY_COLUMN(running->refusal, row, 2);
        *since_us = sql_column_int(row, 3);
    }
    return registry_end_read(self, result, err);
}
