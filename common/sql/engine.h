/* What an engine provides to sql.h. Its connection and its statement start with these structs. */
#pragma once

#include "common/sql/sql.h"

typedef struct {
    /* Not called after a failure. `bind` may give NULL with one. */
    sql_row *(*bind)(sql *self, const char *text, const sql_value *values);
    bool (*next)(sql *self, sql_row *row);
    void (*begin)(sql *self, bool is_read_only);
    void (*commit)(sql *self);

    void (*end)(sql_row *row);
    bytes (*column_bytes)(sql_row *row, int column);
    const char *(*column_text)(sql_row *row, int column);
    int64_t (*column_int)(sql_row *row, int column);
    double (*column_real)(sql_row *row, int column);
    sql_type (*column_type)(sql_row *row, int column);
    int64_t (*changes)(sql *self, bool in_total);
    void (*settle)(sql *self); /* NULL where no statement is ever left under way */
    void (*rollback)(sql *self);
    bool (*in_transaction)(sql *self);
    void (*close)(sql *self);
} sql_engine;

struct sql {
    const sql_engine *engine;
    bool failed;
    error failure;
};

struct sql_row {
    sql *owner;
};
