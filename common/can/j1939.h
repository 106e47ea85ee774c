/* SAE J1939: what a 29-bit identifier holds, and the values that mean "no value". */
#pragma once

#include "common/can/bit_field.h"

enum { J1939_MAX_SIZE = 1785, J1939_NULL_ADDRESS = 0xFE, J1939_GLOBAL_ADDRESS = 0xFF };

static inline bool j1939_has_destination(uint32_t pgn)
{
    return (pgn >> 8 & 0xFF) < 240;
}

/* The parameter group number. */
static inline uint32_t j1939_pgn(uint32_t id)
{
    uint32_t pgn = id >> 8 & 0x3FFFF;
    return j1939_has_destination(pgn) ? pgn & ~0xFFu : pgn;
}

static inline uint8_t j1939_source(uint32_t id)
{
    return (uint8_t)id;
}

/* The lowest raw value that means "not available". Fields of whole nibbles, from a byte up, say it
 * in their top byte; others are all ones. Not for one-bit fields. */
static inline uint64_t j1939_not_available(unsigned bits)
{
    return bits >= 8 && bits % 4 == 0 ? UINT64_C(0xFF) << (bits - 8) : all_ones(bits);
}

/* The same for "error", which lies just below. Short fields of odd widths have no such value. */
static inline uint64_t j1939_error(unsigned bits)
{
    if (bits >= 8 && bits % 4 == 0)
        return UINT64_C(0xFE) << (bits - 8);
    return bits == 2 || bits == 4 || bits > 8 ? all_ones(bits) - 1 : all_ones(bits);
}
