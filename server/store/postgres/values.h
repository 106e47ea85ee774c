/* Values on their way to and from PostgreSQL. Results come in its binary form. */
#pragma once

#include "common/sql/sql.h"
#include "server/store/postgres/translate.h"

#include <postgresql/libpq-fe.h>

/* From pg_type, where they never change. */
enum {
    OID_BOOL = 16,
    OID_BYTEA = 17,
    OID_INT8 = 20,
    OID_INT2 = 21,
    OID_INT4 = 23,
    OID_TEXT = 25,
    OID_FLOAT8 = 701,
    OID_NUMERIC = 1700,
};

/* What libpq takes. Starts zeroed. */
typedef struct {
    const char *data[MAX_PARAMETERS];
    int sizes[MAX_PARAMETERS], is_binary[MAX_PARAMETERS];
    uint64_t numbers[MAX_PARAMETERS];
    char *owned[MAX_PARAMETERS];
    size_t size;
} arguments;

/* Bytes of a text that are not UTF-8, which PostgreSQL refuses, become U+FFFD. */
void arguments_set(arguments *self, int index, Oid type, const sql_value *value);
void arguments_free(arguments *self);

sql_type field_type(const PGresult *result, int row, int column);
int64_t field_int(const PGresult *result, int row, int column);
double field_real(const PGresult *result, int row, int column);
