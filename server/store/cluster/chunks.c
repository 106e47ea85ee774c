#include "server/store/cluster/chunks.h"

#include "common/base/memory.h"

enum { CHUNKS_AT_ONCE = 16, TRIM_CHUNKS = 4096 };

int64_t chunks_publish(sql *db, node_life writer, head_name log, bytes entries, int64_t now_us)
{
    return sql_run(db,
                   "WITH head AS (UPDATE heads SET position = position + length(?2::bytea)"
                   "  WHERE log = ?1 AND (EXISTS (SELECT FROM nodes WHERE id = ?4 AND life = ?5)"
                   " OR ?4 = 0)"
                   "  RETURNING position)"
                   " INSERT INTO feed SELECT ?1, position, ?3::int8, ?2 FROM head RETURNING finish",
                   sql_int(log), sql_blob(entries), sql_int(now_us), sql_int(writer.node),
                   sql_int(writer.life));
}

int64_t chunks_append(sql *db, head_name log, bytes entries, int64_t now_us)
{
    return chunks_publish(db, (node_life){0}, log, entries, now_us);
}

int64_t chunks_read(sql *db, head_name log, int64_t offset, buffer *entries)
{
    buffer_clear(entries);
    sql_row *row = sql_query(
        db, "SELECT finish, entries FROM feed WHERE log = ? AND finish > ? ORDER BY finish LIMIT ?",
        sql_int(log), sql_int(offset), sql_int(CHUNKS_AT_ONCE));
    int64_t finish = offset;
    while (sql_next(db, row)) {
        bytes chunk = sql_column_bytes(row, 1);
        buffer_append(entries, chunk.data, chunk.size);
        finish = sql_column_int(row, 0);
    }
    return finish - (int64_t)entries->size;
}

void chunks_trim(sql *db, head_name log, chunk_limits kept, chunk_limits held)
{
    int64_t trimmed = sql_run(db, "SELECT trimmed FROM heads WHERE log = ?", sql_int(log));
    sql_row *row = sql_query(db,
                             "SELECT finish, written_us FROM feed WHERE log = ? AND finish > ?"
                             " ORDER BY finish LIMIT 1",
                             sql_int(log), sql_int(trimmed));
    bool has_work = false;
    while (sql_next(db, row)) {
        int64_t finish = sql_column_int(row, 0), written_us = sql_column_int(row, 1);
        has_work = (written_us < kept.written_us || finish <= kept.offset) &&
                   (written_us < held.written_us || finish <= held.offset);
    }
    if (!has_work)
        return;
    sql_run(db,
            "WITH oldest AS (SELECT finish, bool_and((written_us < ?3 OR finish <= ?4) AND"
            "    (written_us < ?5 OR finish <= ?6)) OVER (ORDER BY finish) AS is_past"
            "    FROM feed WHERE log = ?1 AND finish > ?2 ORDER BY finish LIMIT ?7),"
            "  gone AS (DELETE FROM feed WHERE log = ?1 AND finish > ?2 AND"
            "    finish <= (SELECT max(finish) FROM oldest WHERE is_past) RETURNING finish)"
            " UPDATE heads SET trimmed = greatest(trimmed, (SELECT max(finish) FROM gone))"
            " WHERE log = ?1",
            sql_int(log), sql_int(trimmed), sql_int(kept.written_us), sql_int(kept.offset),
            sql_int(held.written_us), sql_int(held.offset), sql_int(TRIM_CHUNKS));
}

typedef struct {
    int64_t finish;
    buffer entries;
} chunk;

int64_t chunks_edit(sql *db, head_name log, int64_t offset,
                    bool (*edit)(void *context, buffer *entries), void *context)
{
    sql_row *row = sql_query(db,
                             "SELECT finish, entries FROM feed WHERE log = ? AND finish > ?"
                             " ORDER BY finish LIMIT ? FOR UPDATE",
                             sql_int(log), sql_int(offset), sql_int(CHUNKS_AT_ONCE));
    ARRAY(chunk) found = {0};
    while (sql_next(db, row)) {
        chunk next = {sql_column_int(row, 0)};
        bytes entries = sql_column_bytes(row, 1);
        buffer_append(&next.entries, entries.data, entries.size);
        array_push(&found, next);
    }
    int64_t reached = 0;
    for (size_t i = 0; i < found.count; i++) {
        chunk *next = &found.items[i];
        if (edit(context, &next->entries))
            sql_run(db, "UPDATE feed SET entries = ? WHERE log = ? AND finish = ?",
                    sql_blob(buffer_bytes(&next->entries)), sql_int(log), sql_int(next->finish));
        reached = next->finish;
        buffer_free(&next->entries);
    }
    free(found.items);
    return reached;
}
