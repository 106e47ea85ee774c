/* Small sums on the bits of whole numbers. */
#pragma once

#include <stdint.h>

/* 0 for 0, 1 for 1, 2 for 2 and 3, and so on. */
static inline unsigned bit_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static inline uint64_t magnitude_of(int64_t value)
{
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

/* The low `bits` of `value`, 1 to 64, as a signed number. */
static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

/* In 256ths, and within 0.01 of the truth. `value` is not 0. */
static inline int32_t log2_256ths(uint64_t value)
{
    unsigned zeros = (unsigned)__builtin_clzll(value);
    uint32_t fraction = (uint32_t)(value << zeros >> 55) & 255;
    return (int32_t)((63 - zeros) * 256 + fraction + (fraction * (256 - fraction) * 89 >> 16));
}

static inline uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b != 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}
