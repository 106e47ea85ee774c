#include "server/cluster/calls/fields.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void put_number(buffer *out, int64_t value)
{
    buffer_append_varint(out, zigzag(value));
}

int64_t take_number(bytes *rest)
{
    uint64_t value = 0;
    return bytes_take_varint(rest, &value) ? unzigzag(value) : 0;
}

void put_real(buffer *out, double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    put_number(out, bits);
}

double take_real(bytes *rest)
{
    int64_t bits = take_number(rest);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void put_bytes(buffer *out, bytes value)
{
    put_number(out, (int64_t)value.size);
    buffer_append(out, value.data, value.size);
}

bytes take_bytes(bytes *rest)
{
    bytes value = {0};
    return bytes_take(rest, (uint64_t)take_number(rest), &value) ? value : (bytes){0};
}

void take_text(bytes *rest, char *text, size_t capacity)
{
    bytes value = take_bytes(rest);
    snprintf(text, capacity, "%.*s", (int)value.size, value.data ? (const char *)value.data : "");
}

void put_document(buffer *out, const json_t *value)
{
    char *text = value ? json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY) : NULL;
    put_bytes(out, bytes_of_text(text ? text : ""));
    free(text);
}

json_t *take_document(bytes *rest)
{
    bytes text = take_bytes(rest);
    return text.size ? json_loadb((const char *)text.data, text.size, JSON_DECODE_ANY, NULL) : NULL;
}
