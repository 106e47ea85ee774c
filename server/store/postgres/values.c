#include "server/store/postgres/values.h"

#include "common/base/memory.h"

#include <endian.h>
#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static void set_binary(arguments *self, int index, bytes value)
{
    self->data[index] = value.data ? (const char *)value.data : "";
    self->sizes[index] = (int)value.size;
    self->is_binary[index] = true;
}

static void set_bits(arguments *self, int index, const void *eight_bytes)
{
    uint64_t *number = &self->numbers[index];
    memcpy(number, eight_bytes, sizeof *number);
    *number = htobe64(*number);
    set_binary(self, index, (bytes){(const uint8_t *)number, sizeof *number});
}

/* As text, a value fits any type that it can be read as. */
void arguments_set(arguments *self, int index, Oid type, const sql_value *value)
{
    const char *text = (const char *)value->data.data;
    if (value->type == SQL_INTEGER && type == OID_INT8)
        set_bits(self, index, &value->integer);
    else if (value->type == SQL_INTEGER)
        self->data[index] = self->owned[index] = g_strdup_printf("%" PRId64, value->integer);
    else if (value->type == SQL_REAL && !isnan(value->real)) /* NULL, as in SQLite */
        self->data[index] = self->owned[index] = g_strdup_printf("%.17g", value->real);
    else if (value->type == SQL_BLOB || (value->type == SQL_TEXT && type == OID_BYTEA))
        set_binary(self, index, value->data);
    else if (value->type == SQL_TEXT && g_utf8_validate(text, -1, NULL))
        self->data[index] = text;
    else if (value->type == SQL_TEXT)
        self->data[index] = self->owned[index] = g_utf8_make_valid(text, -1);
    self->size += 16 + value->data.size;
}

void arguments_free(arguments *self)
{
    for (size_t i = 0; i < COUNT_OF(self->owned); i++)
        g_free(self->owned[i]);
}

sql_type field_type(const PGresult *result, int row, int column)
{
    if (PQgetisnull(result, row, column))
        return SQL_NULL;
    switch (PQftype(result, column)) {
    case OID_BOOL:
    case OID_INT2:
    case OID_INT4:
    case OID_INT8:
        return SQL_INTEGER;
    case OID_FLOAT8:
        return SQL_REAL;
    case OID_BYTEA:
        return SQL_BLOB;
    default:
        return SQL_TEXT;
    }
}

/* Big-endian and signed, of any width. */
static int64_t bits_of(const PGresult *result, int row, int column)
{
    const uint8_t *data = (const uint8_t *)PQgetvalue(result, row, column);
    uint64_t bits = data[0] & 0x80 ? UINT64_MAX : 0;
    for (int i = 0, size = PQgetlength(result, row, column); i < size; i++)
        bits = bits << 8 | data[i];
    return (int64_t)bits;
}

int64_t field_int(const PGresult *result, int row, int column)
{
    return field_type(result, row, column) == SQL_INTEGER ? bits_of(result, row, column) : 0;
}

double field_real(const PGresult *result, int row, int column)
{
    if (field_type(result, row, column) != SQL_REAL)
        return (double)field_int(result, row, column);
    int64_t bits = bits_of(result, row, column);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}
