/* Bytes: a borrowed view, and a growing buffer. */
#pragma once

#include "common/base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *data;
    size_t size;
} bytes;

/* Starts zeroed. Once it has data, a NUL follows it, so text in it is a C string. */
typedef struct {
    uint8_t *data;
    size_t size, capacity;
} buffer;

void buffer_free(buffer *self);
void buffer_clear(buffer *self);

/* Adds `size` bytes for the caller to fill, and points at them. */
uint8_t *buffer_extend(buffer *self, size_t size);
void buffer_truncate(buffer *self, size_t size);
void buffer_append(buffer *self, const void *data, size_t size);
void buffer_printf(buffer *self, const char *format, ...) PRINTF_LIKE(2);

static inline bytes buffer_bytes(const buffer *self)
{
    return (bytes){self->data, self->size};
}

static inline const char *buffer_text(const buffer *self)
{
    return self->data ? (const char *)self->data : "";
}

bytes bytes_of_text(const char *text);
bool bytes_equal(bytes a, bytes b);

enum { VARINT_MAX_SIZE = 10 };

/* Writes a varint, as protobuf does, and gives its end. */
static inline uint8_t *varint_put(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at = (uint8_t)value;
    return at + 1;
}

/* Taking moves `rest` on, and fails where it ends too soon. */
void buffer_append_varint(buffer *self, uint64_t value);
bool bytes_take_varint(bytes *rest, uint64_t *value);
bool bytes_take(bytes *rest, uint64_t size, bytes *taken);

static inline uint64_t zigzag(int64_t value)
{
    return ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t unzigzag(uint64_t value)
{
    return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

/* `text` has room for twice the size and a NUL. */
void hex_format(bytes data, char *text);
/* Either letter case. Fails on anything but an even number of digits that fit. */
bool hex_parse(const char *text, uint8_t *data, size_t capacity, size_t *size);
