#include "server/store/blob_part.h"

#include "common/base/memory.h"
#include "common/sql/sqlite.h"

enum { MAX_BLOB_SIZE = 1000000000 }; /* in either engine */

/* Through a handle, since substr() would load the whole blob. */
static bool read_from_sqlite(sql *db, const blob_column *from, int64_t id, size_t offset,
                             size_t max_size, buffer *part, size_t *whole_size)
{
    sqlite3_blob *blob = NULL;
    if (sqlite3_blob_open(sql_handle(db), "main", from->table, from->column, id, 0, &blob) !=
        SQLITE_OK)
        return false;
    *whole_size = (size_t)sqlite3_blob_bytes(blob);
    size_t size = offset < *whole_size ? MIN(*whole_size - offset, max_size) : 0;
    bool ok = !size || sqlite3_blob_read(blob, buffer_extend(part, size), (int)size, (int)offset) ==
                           SQLITE_OK;
    sqlite3_blob_close(blob);
    return ok;
}

bool blob_read_part(sql *db, const blob_column *from, int64_t id, size_t offset, size_t max_size,
                    buffer *part, size_t *whole_size)
{
    if (sql_is_sqlite(db))
        return read_from_sqlite(db, from, id, offset, max_size, part, whole_size);
    sql_row *row = sql_query(db, from->postgres_query, sql_uint(MIN(offset, MAX_BLOB_SIZE)),
                             sql_uint(MIN(max_size, MAX_BLOB_SIZE)), sql_int(id));
    if (!sql_next(db, row))
        return false;
    *whole_size = sql_column_uint(row, 0);
    buffer_append(part, sql_column_bytes(row, 1).data, sql_column_bytes(row, 1).size);
    sql_end(row);
    return true;
}
