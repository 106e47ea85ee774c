/* Reads part of a large blob, at about the part's cost. */
#pragma once

#include "common/sql/sql.h"

/* The table's INTEGER PRIMARY KEY must be called `id`. */
typedef struct {
    const char *table, *column, *postgres_query;
} blob_column;

#define BLOB_COLUMN(table, column)                                                                 \
    {                                                                                              \
        table, column,                                                                             \
            "SELECT length(" column "), substr(" column ", CAST(? AS BIGINT)::int + 1,"            \
            " CAST(? AS BIGINT)::int) FROM " table " WHERE id = ?"                                 \
    }

/* In the schema. Compressed, PostgreSQL would read the blob from its start. */
#define BLOB_READ_IN_PARTS(table, column)                                                          \
    POSTGRES_ONLY("ALTER TABLE " table " ALTER " column " SET STORAGE EXTERNAL;")

/* Appends up to `max_size` bytes. False if there is no such row, or it cannot be read. */
bool blob_read_part(sql *db, const blob_column *from, int64_t id, size_t offset, size_t max_size,
                    buffer *part, size_t *whole_size);
