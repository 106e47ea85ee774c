/* Fields of a few bits each, packed from the low end of each byte. */
#pragma once

#include "common/base/buffer.h"
#include "common/codec/bits.h"

#include <endian.h>
#include <string.h>

enum { BITS_MAX_FIELD = 56 };

/* Starts as `{output}`, and appends to it. */
typedef struct {
    buffer *output;
    uint64_t pending;
    unsigned pending_count;
} bit_writer;

/* Starts as `{input}`. Past the input's end it reads zeros. */
typedef struct {
    bytes input;
    size_t position; /* in bits */
} bit_reader;

static inline uint64_t low_bits(uint64_t value, unsigned count)
{
    return value & ((UINT64_C(1) << count) - 1);
}

static inline void bits_write_bytes(bit_writer *self, unsigned count)
{
    uint64_t ordered = htole64(self->pending);
    buffer_append(self->output, &ordered, count);
}

static inline void bits_put(bit_writer *self, uint64_t value, unsigned count)
{
    if (self->pending_count + count > 63) {
        unsigned whole = self->pending_count / 8;
        bits_write_bytes(self, whole);
        self->pending >>= 8 * whole;
        self->pending_count %= 8;
    }
    self->pending |= low_bits(value, count) << self->pending_count;
    self->pending_count += count;
}

static inline void bits_finish(bit_writer *self)
{
    bits_write_bytes(self, (self->pending_count + 7) / 8);
}

/* At least the next BITS_MAX_FIELD bits. */
static inline uint64_t bits_peek(const bit_reader *self)
{
    size_t at = self->position / 8;
    uint64_t word = 0;
    if (__builtin_expect(at + sizeof word <= self->input.size, 1)) {
        memcpy(&word, self->input.data + at, sizeof word);
        return le64toh(word) >> self->position % 8;
    }
    for (size_t i = at; i < self->input.size; i++)
        word |= (uint64_t)self->input.data[i] << 8 * (i - at);
    return word >> self->position % 8;
}

static inline uint64_t bits_take(bit_reader *self, unsigned count)
{
    uint64_t value = low_bits(bits_peek(self), count);
    self->position += count;
    return value;
}

/* Elias's gamma code, for numbers under 2^16: 0 takes one bit, 1 and 2 take three. */
static inline void bits_put_small(bit_writer *self, uint32_t value)
{
    unsigned rest = bit_length((value + 1) >> 1);
    bits_put(self, UINT64_C(1) << rest, rest + 1);
    bits_put(self, value + 1, rest);
}

static inline uint32_t bits_take_small(bit_reader *self)
{
    unsigned rest = (unsigned)__builtin_ctzll(bits_peek(self) | 1u << 16);
    self->position += rest + 1;
    return (1u << rest | (uint32_t)bits_take(self, rest)) - 1;
}
