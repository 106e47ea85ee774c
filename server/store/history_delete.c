/* Retention, erasure, and the removal of imports. Deleted bytes are overwritten, which goes through
 * the WAL, so large deletions come in slices that a nearly full disk still has room for.
 */
#include "server/store/history_db.h"
#include "server/store/learned.h"
#include "server/store/results.h"

#define DELETE_SOME(table, key, condition, most)                                                   \
    "DELETE FROM " table SOME_ROWS(table, key, condition, most, "")
#define EXPIRE_SOME(table, key, condition, most)                                                   \
    "DELETE FROM " table SOME_ROWS(table, key, condition, most, UNLESS_LOCKED)

#define delete_rows(self, ...) (sql_run((self)->db, __VA_ARGS__), history_changes(self))

static size_t expire_quality(history *self, sql_value samples, sql_value results)
{
    static const char ROLLUPS[] =
        EXPIRE_SOME("quality_rollups", "rowid", "span = ? AND received_us < ?", 256);
    size_t count =
        delete_rows(self, EXPIRE_SOME("quality_sheets", "rowid", "received_us < ?", 1024), samples);
    sql_run(self->db, ROLLUPS, sql_int(1), samples);
    sql_run(self->db, ROLLUPS, sql_int(60), results);
    sql_run(self->db, ROLLUPS, sql_int(1440), results);
    sql_run(self->db, EXPIRE_SOME("quality_alerts", "rowid", "received_us < ?", 1024), results);
    sql_run(self->db, EXPIRE_SOME("versions", "rowid", "received_us < ?", 1024), results);
    return count;
}

size_t history_expire(history *self, const receipt_limits *limits)
{
    static const char CHAINS[] = EXPIRE_SOME("chains", "rowid", "kind = ? AND received_us < ?", 32);
    sql_value samples = sql_int(limits->samples_us), results = sql_int(limits->results_us);
    size_t count = delete_rows(self, CHAINS, sql_int(CHAIN_FRAMES), sql_int(limits->captures_us));
    count += delete_rows(self, CHAINS, sql_int(CHAIN_SAMPLES), samples);
    count += delete_rows(self, CHAINS, sql_int(CHAIN_NOTE), results);
    count += delete_rows(self, EXPIRE_SOME("segments", "id", "received_us < ?", 32), samples);
    count += delete_rows(self, EXPIRE_SOME("unknown", "rowid", "received_us < ?", 1024), samples);
    count += delete_rows(self, EXPIRE_SOME("events", "rowid", "received_us < ?", 1024), results);
    sql_run(self->db, EXPIRE_SOME("clocks", "vehicle, boot", "received_us < ?", 1024), samples);
    sql_run(self->db, EXPIRE_SOME("learners", "rowid", "vehicle != 0 AND received_us < ?", 1024),
            results);
    sql_run(self->db, EXPIRE_SOME("retractions", "rowid", "received_us < ?", 1024), results);
    count += expire_quality(self, samples, results);
    count += history_expire_results(self, limits);
    /* An import can be made again once its samples are gone. */
    sql_run(
        self->db,
        EXPIRE_SOME("lanes", "vehicle, epoch, lane", "queued_us IS NULL AND received_us < ?", 1024),
        samples);
    return count;
}

size_t history_erase(history *self, uint32_t vehicle)
{
    sql_value id = sql_int(vehicle);
    size_t count = delete_rows(self, DELETE_SOME("chains", "rowid", "vehicle = ?", 32), id);
    count += delete_rows(self, DELETE_SOME("segments", "id", "vehicle = ?", 32), id);
    count += delete_rows(self, DELETE_SOME("events", "rowid", "vehicle = ?", 1024), id);
    count += delete_rows(self, DELETE_SOME("unknown", "rowid", "vehicle = ?", 1024), id);
    count += delete_rows(self, DELETE_SOME("quality_sheets", "rowid", "vehicle = ?", 1024), id);
    sql_run(self->db, "DELETE FROM versions WHERE vehicle = ?", id);
    count += history_erase_results(self, vehicle);
    history_lock_learners(self);
    history_delete_learners(self, vehicle);
    sql_run(self->db, "DELETE FROM retractions WHERE vehicle = ?", id);
    sql_run(self->db, "DELETE FROM lanes WHERE vehicle = ? AND source != 0", id);
    return count;
}

void history_remove_source(history *self, uint32_t vehicle, uint64_t source, int64_t *from_us,
                           int64_t *to_us)
{
#define OF_SOURCE " WHERE vehicle = ?1 AND source = ?2"
    sql_value id = sql_int(vehicle), import = sql_uint(source);
    sql_row *row = sql_query(self->db,
                             "SELECT from_us, to_us FROM chains" OF_SOURCE " AND samples > 0"
                             " UNION ALL SELECT from_us, to_us FROM segments" OF_SOURCE
                             " UNION ALL SELECT time_us, time_us FROM events" OF_SOURCE,
                             id, import);
    while (sql_next(self->db, row)) {
        *from_us = MIN(*from_us, sql_column_int(row, 0));
        *to_us = MAX(*to_us, sql_column_int(row, 1));
    }
    sql_run(self->db, "DELETE FROM chains" OF_SOURCE, id, import);
    sql_run(self->db, "DELETE FROM segments" OF_SOURCE, id, import);
    sql_run(self->db, "DELETE FROM events" OF_SOURCE, id, import);
    sql_run(self->db, "DELETE FROM unknown" OF_SOURCE, id, import);
    sql_run(self->db, "DELETE FROM lanes" OF_SOURCE, id, import);
}
