/* History's chains and segments, and the queue of lanes between the two. */
#include "server/store/history_db.h"

#include "common/base/clock.h"
#include "server/store/blob_part.h"

#define CHAINS_BY_TIME "chains" SQLITE_ONLY(" INDEXED BY chains_by_time")
#define CHAIN_COLUMNS                                                                              \
    "vehicle, epoch, lane, first, source, kind, count, readable, broken, samples, boot,"           \
    " offset_us, from_us, to_us, received_us"
#define IS_WAITING "count > readable AND broken = 0"
#define WAITING_CHAINS " FROM chains" SQLITE_ONLY(" INDEXED BY chains_waiting")

enum { CHAIN_RECORDS_COLUMN = 15 };

static chain_info chain_of_row(sql_row *row)
{
    return (chain_info){
        .lane.vehicle = (uint32_t)sql_column_uint(row, 0),
        .lane.epoch = sql_column_uint(row, 1),
        .lane.lane = (uint32_t)sql_column_uint(row, 2),
        .first = sql_column_uint(row, 3),
        .lane.source = sql_column_uint(row, 4),
        .kind = (chain_kind)sql_column_int32(row, 5),
        .count = (uint32_t)sql_column_uint(row, 6),
        .readable = (uint32_t)sql_column_uint(row, 7),
        .broken = sql_column_int32(row, 8),
        .samples = sql_column_uint(row, 9),
        .boot = sql_column_uint(row, 10),
        .offset_us = sql_column_int(row, 11),
        .from_us = sql_column_int(row, 12),
        .to_us = sql_column_int(row, 13),
        .received_us = sql_column_int(row, 14),
    };
}

static void list_chains(history *self, sql_row *row, chain_list *chains)
{
    while (sql_next(self->db, row))
        array_push(chains, chain_of_row(row));
}

void history_put_chain(history *self, const chain_info *chain, bytes records)
{
    sql_run(self->db,
            "INSERT INTO chains VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
            " ON CONFLICT(vehicle, epoch, lane, first) DO UPDATE SET source = ?5, kind = ?6,"
            " count = ?7, readable = ?8, broken = ?9, samples = ?10, boot = ?11, offset_us = ?12,"
            " from_us = ?13, to_us = ?14, received_us = ?15, records = ?16",
            LANE_KEY(&chain->lane), sql_uint(chain->first), sql_uint(chain->lane.source),
            sql_int(chain->kind), sql_int(chain->count), sql_int(chain->readable),
            sql_int(chain->broken), sql_uint(chain->samples), sql_uint(chain->boot),
            sql_int(chain->offset_us), sql_int(chain->from_us), sql_int(chain->to_us),
            sql_int(chain->received_us), sql_blob(records));
}

bool history_get_chain(history *self, chain_info *chain, buffer *records)
{
    sql_row *row = sql_query(self->db,
                             "SELECT " CHAIN_COLUMNS ", records FROM chains"
                             " WHERE vehicle = ? AND epoch = ? AND lane = ? AND first = ?",
                             LANE_KEY(&chain->lane), sql_uint(chain->first));
    buffer_clear(records);
    if (!sql_next(self->db, row))
        return false;
    *chain = chain_of_row(row);
    bytes stored = sql_column_bytes(row, CHAIN_RECORDS_COLUMN);
    buffer_append(records, stored.data, stored.size);
    sql_end(row);
    return true;
}

bool history_delete_chain(history *self, const chain_info *chain)
{
    sql_run(self->db,
            "DELETE FROM chains WHERE vehicle = ? AND epoch = ? AND lane = ? AND first = ?"
            " AND count = ?",
            LANE_KEY(&chain->lane), sql_uint(chain->first), sql_int(chain->count));
    return history_changes(self) > 0;
}

void history_list_waiting(history *self, uint32_t vehicle, chain_list *chains)
{
    list_chains(self,
                sql_query(self->db,
                          "SELECT " CHAIN_COLUMNS WAITING_CHAINS
                          " WHERE vehicle = ? AND " IS_WAITING " ORDER BY from_us, first",
                          sql_int(vehicle)),
                chains);
}

void history_list_waiting_vehicles(history *self, vehicle_list *vehicles)
{
    sql_row *row =
        sql_query(self->db, "SELECT DISTINCT vehicle" WAITING_CHAINS " WHERE " IS_WAITING);
    while (sql_next(self->db, row))
        array_push(vehicles, (uint32_t)sql_column_uint(row, 0));
}

void history_list_clockless(history *self, int64_t before_us, clock_list *estimates)
{
    sql_row *row = sql_query(self->db,
                             "SELECT vehicle, boot, min(received_us - from_us) - ?1" WAITING_CHAINS
                             " WHERE " IS_WAITING " AND boot != 0"
                             " GROUP BY vehicle, boot HAVING max(received_us) < ?2",
                             sql_int(MINUTE_US), sql_int(before_us));
    while (sql_next(self->db, row))
        array_push(estimates, (boot_clock){(uint32_t)sql_column_uint(row, 0),
                                           sql_column_uint(row, 1), sql_column_int(row, 2)});
}

void history_list_chains(history *self, const chain_info *after, size_t limit, chain_list *chains)
{
    list_chains(self,
                sql_query(self->db,
                          "SELECT " CHAIN_COLUMNS " FROM " CHAINS_BY_TIME
                          " WHERE vehicle = ?1 AND kind = ?5 AND readable > 0"
                          " AND (from_us, epoch, lane, first) > (?6, ?2, ?3, ?4)"
                          " ORDER BY from_us, epoch, lane, first LIMIT ?7",
                          LANE_KEY(&after->lane), sql_uint(after->first), sql_int(after->kind),
                          sql_int(after->from_us), sql_uint(limit)),
                chains);
}

void history_list_lane(history *self, const lane_name *name, uint64_t after, size_t limit,
                       chain_list *chains)
{
    list_chains(self,
                sql_query(self->db,
                          "SELECT " CHAIN_COLUMNS " FROM chains"
                          " WHERE vehicle = ? AND epoch = ? AND lane = ? AND first > ?"
                          " AND +kind = ? AND readable = count ORDER BY first LIMIT ?",
                          LANE_KEY(name), sql_uint(after), sql_int(CHAIN_SAMPLES), sql_uint(limit)),
                chains);
}

size_t history_list_queued_lanes(history *self, partition_set partitions, int64_t before_us,
                                 size_t limit, lane_name *names)
{
    sql_row *row = sql_query(
        self->db,
        "SELECT vehicle, lane, epoch, source FROM lanes"
        " WHERE queued_us <= ? AND (CAST(? AS BIGINT) >> CAST(vehicle % 64 AS INT)) & 1 = 1"
        " ORDER BY queued_us LIMIT ?",
        sql_int(before_us), sql_uint(partitions), sql_uint(limit));
    size_t count = 0;
    while (sql_next(self->db, row))
        names[count++] =
            (lane_name){(uint32_t)sql_column_uint(row, 0), (uint32_t)sql_column_uint(row, 1),
                        sql_column_uint(row, 2), sql_column_uint(row, 3)};
    return count;
}

void history_unqueue_lane(history *self, const lane_name *name, bytes state)
{
    sql_run(self->db,
            "UPDATE lanes SET queued_us = CASE WHEN state != ?4 THEN received_us END"
            " WHERE vehicle = ?1 AND epoch = ?2 AND lane = ?3",
            LANE_KEY(name), sql_blob(state));
}

void history_put_segment(history *self, const segment_info *segment, bytes content)
{
    sql_run(self->db, "INSERT INTO contents(content) VALUES(?)", sql_blob(content));
    sql_run(self->db,
            "INSERT INTO segments VALUES(?, ?, " PER_ENGINE("last_insert_rowid()",
                                                            "lastval()") ", ?, ?, ?, ?, ?, ?)",
            sql_int(segment->vehicle), sql_int(segment->from_us), sql_int(segment->to_us),
            sql_uint(segment->epoch), sql_uint(segment->source),
            sql_blob(hash_view(&segment->catalog)), sql_uint(segment->samples),
            sql_int(segment->received_us));
}

bool history_read_segment(history *self, int64_t id, size_t offset, size_t size, buffer *part)
{
    static const blob_column CONTENT = BLOB_COLUMN("contents", "content");
    buffer_clear(part);
    bool has_read = blob_read_part(self->db, &CONTENT, id, offset, size, part, &(size_t){0}) &&
                    part->size == size;
    if (!has_read)
        history_report_damage(self, "a segment");
    return has_read;
}

bool history_delete_segment(history *self, int64_t id)
{
    sql_run(self->db, "DELETE FROM segments WHERE id = ?", sql_int(id));
    return history_changes(self) > 0;
}

void history_list_segments(history *self, uint32_t vehicle, int64_t from_us, int64_t to_us,
                           size_t limit, segment_list *segments)
{
    sql_row *row = sql_query(
        self->db,
        "SELECT id, epoch, source, samples, from_us, to_us, received_us, catalog FROM segments"
        " WHERE vehicle = ? AND from_us >= ? AND from_us < ? AND to_us >= ?"
        " ORDER BY from_us, id LIMIT ?",
        sql_int(vehicle), sql_int(time_floor(from_us, DAY_US)), sql_int(to_us), sql_int(from_us),
        sql_uint(limit));
    while (sql_next(self->db, row)) {
        segment_info segment = {
            .id = sql_column_int(row, 0),
            .vehicle = vehicle,
            .epoch = sql_column_uint(row, 1),
            .source = sql_column_uint(row, 2),
            .samples = sql_column_uint(row, 3),
            .from_us = sql_column_int(row, 4),
            .to_us = sql_column_int(row, 5),
            .received_us = sql_column_int(row, 6),
        };
        hash_from(sql_column_bytes(row, 7), &segment.catalog);
        array_push(segments, segment);
    }
}
