/* The tokens that stand for a column's misses, and the tables that code them, for misses.c. */
#pragma once

#include "common/codec/bit_stream.h"

enum {
    RUN_TOKENS = 17,   /* a run of zeros, by the bit length of its length */
    EXACT_TOKENS = 31, /* the misses from 1 to 31 */
    TOKEN_COUNT = RUN_TOKENS + EXACT_TOKENS + 2 * (64 - 5), /* the rest, by their top two bits */
    MAX_TABLES = 16,
    MIN_TABLE_BITS = 5,
    MAX_TABLE_BITS = 10,
};

static inline unsigned token_of_run(size_t length)
{
    return bit_length(length >> 1);
}

static inline unsigned token_of_miss(uint64_t miss)
{
    if (miss <= EXACT_TOKENS)
        return RUN_TOKENS + (unsigned)miss - 1;
    unsigned length = bit_length(miss);
    return RUN_TOKENS + EXACT_TOKENS + 2 * (length - 6) + (miss >> (length - 2) & 1);
}

/* A token's number is its head, then this many bits that follow it in the stream. */
static inline unsigned token_tail_bits(unsigned token)
{
    if (token < RUN_TOKENS + EXACT_TOKENS)
        return token < RUN_TOKENS ? token : 0;
    return 4 + (token - RUN_TOKENS - EXACT_TOKENS) / 2;
}

static inline unsigned token_head(unsigned token)
{
    if (token < RUN_TOKENS + EXACT_TOKENS)
        return token < RUN_TOKENS ? 1 : token - RUN_TOKENS + 1;
    return 2 + (token - RUN_TOKENS - EXACT_TOKENS) % 2;
}

/* Where a column has several tables, the number of the one in use follows the misses' size. */
static inline unsigned table_after(unsigned table, unsigned token)
{
    if (token < RUN_TOKENS)
        return token >= 2 ? 0 : table / 2;
    unsigned length = bit_length(token_head(token)) + token_tail_bits(token);
    unsigned next = (table + length + 1 + (length >= table)) / 2;
    return next < MAX_TABLES ? next : MAX_TABLES - 1;
}

/* How common each token is, in steps of the root of two; 0 where it does not occur. */
typedef struct {
    uint8_t levels[TOKEN_COUNT];
    unsigned first, end; /* the tokens that occur lie between these */
} miss_table;

miss_table miss_table_from_counts(const uint32_t counts[TOKEN_COUNT]);
void miss_table_write(const miss_table *self, bit_writer *out);
bool miss_table_read(miss_table *self, bit_reader *in);

/* Shares 2^`bits` states among the tokens by their levels. Gives each token's number of states,
 * from `first` to `end`, and each state's token. Fails where the states are too few. */
bool miss_table_spread(const miss_table *self, unsigned bits, uint16_t shares[TOKEN_COUNT],
                       uint8_t *state_tokens);
