#include "server/store/cluster/groups.h"

enum { READ_GROUPS = 1024, READ_BYTES = 1 << 20, TRIM_GROUPS = 4096 };

int64_t groups_append(sql *db, bytes slices, const uint32_t *starts, unsigned partitions)
{
    buffer list = {0};
    for (unsigned i = 0; i <= partitions; i++)
        buffer_printf(&list, "%c%u", i ? ',' : '{', starts[i]);
    buffer_printf(&list, "}");
    int64_t position = sql_run(db,
                               "WITH head AS (UPDATE heads SET position = position + 1"
                               "  WHERE log = 0 RETURNING position)"
                               " INSERT INTO groups SELECT position, ?::text::int4[], ?::bytea"
                               " FROM head RETURNING position",
                               sql_text(buffer_text(&list)), sql_blob(slices));
    buffer_free(&list);
    return position;
}

void groups_skip_to(sql *db, int64_t position)
{
    sql_run(db, "UPDATE heads SET position = ?1 WHERE log = 0 AND position < ?1",
            sql_int(position));
}

int64_t groups_read(sql *db, unsigned partition, int64_t after, int64_t through, slice_taker *take,
                    void *context)
{
    sql_row *row = sql_query(
        db,
        "SELECT position, substring(entries FROM start + 1 FOR size), before + size FROM ("
        "  SELECT *, sum(size) OVER (ORDER BY position) - size AS before FROM ("
        "    SELECT position, entries, starts[?1::int8 + 1] AS start,"
        "      starts[?1 + 2] - starts[?1 + 1] AS size"
        "    FROM groups WHERE position > ?2 AND position <= ?3 AND starts[?1 + 2] > starts[?1 + 1]"
        "    ORDER BY position LIMIT ?4) AS listed"
        ") AS summed WHERE before < ?5::int8 ORDER BY position",
        sql_int(partition), sql_int(after), sql_int(through), sql_int(READ_GROUPS),
        sql_int(READ_BYTES));
    for (int count = 1; sql_next(db, row); count++) {
        take(context, sql_column_int(row, 0), sql_column_bytes(row, 1));
        if (count == READ_GROUPS || sql_column_int(row, 2) >= READ_BYTES)
            through = sql_column_int(row, 0);
    }
    return through;
}

bool groups_trim(sql *db, int64_t through)
{
    return sql_run(db,
                   "WITH gone AS (DELETE FROM groups WHERE position IN (SELECT position FROM groups"
                   "  WHERE position <= ? ORDER BY position LIMIT ?) RETURNING 1)"
                   " SELECT count(*) FROM gone",
                   sql_int(through), sql_int(TRIM_GROUPS)) == TRIM_GROUPS;
}

void receipts_lock(sql *db)
{
    sql_run(db, "SELECT partitions FROM identity FOR UPDATE");
}
