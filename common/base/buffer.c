#include "common/base/buffer.h"

#include "common/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void buffer_free(buffer *self)
{
    free(self->data);
    *self = (buffer){0};
}

void buffer_clear(buffer *self)
{
    buffer_truncate(self, 0);
}

uint8_t *buffer_extend(buffer *self, size_t size)
{
    self->data = array_grow(self->data, &self->capacity, self->size + size + 1, 1);
    self->size += size;
    self->data[self->size] = 0;
    return self->data + self->size - size;
}

void buffer_truncate(buffer *self, size_t size)
{
    if (size < self->size) {
        self->size = size;
        self->data[size] = 0;
    }
}

void buffer_append(buffer *self, const void *data, size_t size)
{
    if (size)
        memcpy(buffer_extend(self, size), data, size);
}

void buffer_printf(buffer *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length <= 0)
        return;
    va_start(arguments, format);
    vsnprintf((char *)buffer_extend(self, (size_t)length), (size_t)length + 1, format, arguments);
    va_end(arguments);
}

bytes bytes_of_text(const char *text)
{
    return (bytes){(const uint8_t *)text, strlen(text)};
}

bool bytes_equal(bytes a, bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

void buffer_append_varint(buffer *self, uint64_t value)
{
    uint8_t *end = varint_put(buffer_extend(self, VARINT_MAX_SIZE), value);
    buffer_truncate(self, (size_t)(end - self->data));
}

bool bytes_take_varint(bytes *rest, uint64_t *value)
{
    *value = 0;
    for (size_t i = 0; i < rest->size && i < 10; i++) {
        *value |= (uint64_t)(rest->data[i] & 0x7F) << (7 * i);
        if (rest->data[i] < 0x80) {
            *rest = (bytes){rest->data + i + 1, rest->size - i - 1};
            return true;
        }
    }
    return false;
}

bool bytes_take(bytes *rest, uint64_t size, bytes *taken)
{
    if (size > rest->size)
        return false;
    *taken = (bytes){rest->data, (size_t)size};
    if (size)
        *rest = (bytes){rest->data + size, rest->size - (size_t)size};
    return true;
}

void hex_format(bytes data, char *text)
{
    text[0] = '\0';
    for (size_t i = 0; i < data.size; i++)
        snprintf(text + 2 * i, 3, "%02x", data.data[i]);
}

bool hex_parse(const char *text, uint8_t *data, size_t capacity, size_t *size)
{
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    if (text[digits] || digits % 2 || digits / 2 > capacity)
        return false;
    *size = digits / 2;
    for (size_t i = 0; i < *size; i++)
        data[i] = (uint8_t)strtoul((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
    return true;
}
