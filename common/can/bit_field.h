/* Where an integer of 1 to 64 bits lies in a message, in either byte order. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    uint16_t low_byte;    /* the one with the least significant bit */
    uint16_t size_needed; /* bytes that a message must have to hold it */
    uint8_t shift;        /* of that bit within its byte */
    uint8_t bits;
    int8_t step; /* to the next more significant byte */
    bool is_signed;
} bit_field;

/* `first_bit` is its least significant; 0 is the lowest bit of the first byte. */
static inline bit_field bit_field_little(unsigned first_bit, unsigned bits, bool is_signed)
{
    return (bit_field){.low_byte = (uint16_t)(first_bit / 8),
                       .size_needed = (uint16_t)((first_bit + bits + 7) / 8),
                       .shift = (uint8_t)(first_bit % 8),
                       .bits = (uint8_t)bits,
                       .step = 1,
                       .is_signed = is_signed};
}

/* `first_bit` is its most significant; 0 is the highest bit of the first byte. */
static inline bit_field bit_field_big(unsigned first_bit, unsigned bits, bool is_signed)
{
    unsigned last_bit = first_bit + bits - 1;
    return (bit_field){.low_byte = (uint16_t)(last_bit / 8),
                       .size_needed = (uint16_t)(last_bit / 8 + 1),
                       .shift = (uint8_t)(7 - last_bit % 8),
                       .bits = (uint8_t)bits,
                       .step = -1,
                       .is_signed = is_signed};
}

static inline uint64_t all_ones(unsigned bits)
{
    return bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;
}

/* Sign-extended where signed. `data` has at least `size_needed` bytes. */
static inline uint64_t bit_field_read(const bit_field *self, const uint8_t *data)
{
    const uint8_t *byte = data + self->low_byte;
    uint64_t value = *byte >> self->shift;
    for (unsigned have = 8u - self->shift; have < self->bits; have += 8) {
        byte += self->step;
        value |= (uint64_t)*byte << have;
    }
    uint64_t mask = all_ones(self->bits);
    value &= mask;
    return self->is_signed && value > mask >> 1 ? value | ~mask : value;
}

enum { BIT_FIELD_MARGIN = 8 };

/* The same in one load, where BIT_FIELD_MARGIN bytes on both sides of `data` may be read. */
static inline uint64_t bit_field_read_fast(const bit_field *self, const uint8_t *data)
{
    int above = 64 - self->shift - self->bits;
    if (above < 0)
        return bit_field_read(self, data);
    uint64_t word = 0;
    memcpy(&word, data + self->low_byte - (self->step < 0 ? 7 : 0), sizeof word);
    word = (self->step < 0 ? be64toh(word) : le64toh(word)) << above;
    uint64_t sign = (uint64_t)self->is_signed << (self->bits - 1);
    return (word >> (64 - self->bits) ^ sign) - sign;
}
