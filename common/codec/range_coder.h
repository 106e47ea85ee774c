/* A binary range coder that runs both ways, so that one function describes a format for its writer
 * and its reader: each code_ call takes the value to write, and gives the value written or read.
 *
 * Integers only. The writer leaves off trailing zero bytes, and the reader supplies them, so any
 * bytes decode to something: callers bound what they read. docs/codecs.md has the arithmetic.
 */
#pragma once

#include "common/base/buffer.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum { CHANCE_BITS = 16, CHANCE_ONE = 1 << CHANCE_BITS, RANGE_FLOOR = 1 << 24 };

/* A writer only appends, so a copy of the struct is a mark for range_rewind. */
typedef struct {
    uint32_t range;
    bool reading;

    uint32_t code;
    bytes input;
    size_t position; /* may pass the input's end */

    uint64_t low;
    uint8_t held;      /* the byte that a carry may still raise */
    size_t held_count; /* it, and the 0xFF bytes after it */
    buffer *output;
    size_t start, end; /* of what is in `output` */
} range_coder;

/* Appends to `output`. */
range_coder range_writer(buffer *output);
void range_finish(range_coder *self);
/* No less than the size that range_finish would give now. */
size_t range_size_bound(const range_coder *self);
void range_rewind(range_coder *self, const range_coder *mark);

range_coder range_reader(bytes input);
/* False where bytes are left that no writer would have written. */
bool range_read_all(const range_coder *self);

void range_write_byte(range_coder *self);

ALWAYS_INLINE void range_refill(range_coder *self)
{
    while (self->range < RANGE_FLOOR) {
        self->range <<= 8;
        if (self->reading) {
            size_t at = self->position++;
            self->code = self->code << 8 | (at < self->input.size ? self->input.data[at] : 0);
        } else {
            range_write_byte(self);
        }
    }
}

/* `chance` is that of a 1, from 1 to CHANCE_ONE - 1. */
ALWAYS_INLINE bool code_bit_at(range_coder *self, uint32_t chance, bool bit)
{
    uint32_t split = (uint32_t)((uint64_t)self->range * (CHANCE_ONE - chance) >> CHANCE_BITS);
    if (self->reading) {
        bit = self->code >= split;
        self->code -= bit ? split : 0;
    } else {
        self->low += bit ? split : 0;
    }
    self->range = bit ? self->range - split : split;
    range_refill(self);
    return bit;
}

/* The low `count` bits of `value`, 0 to 64, each as likely 0 as 1. */
ALWAYS_INLINE uint64_t code_plain_bits(range_coder *self, unsigned count, uint64_t value)
{
    uint64_t result = 0;
    while (count > 0) {
        unsigned step = count < 12 ? count : 12;
        count -= step;
        uint32_t mask = (1u << step) - 1;
        uint32_t part = (uint32_t)(value >> count) & mask;
        self->range >>= step;
        if (self->reading) {
            part = (self->code / self->range) & mask;
            self->code -= part * self->range;
        } else {
            self->low += part * self->range;
        }
        range_refill(self);
        result = result << step | part;
    }
    return result;
}
