/* Probabilities that learn, and whole numbers coded with them. */
#pragma once

#include "common/base/memory.h"
#include "common/codec/bits.h"
#include "common/codec/range_coder.h"

/* The chance of a 1: the mean of the bits seen, and later of the recent ones. */
typedef struct {
    uint16_t chance;
    uint16_t seen;
} odds;

enum { ODDS_MEMORY = 62 };

/* Starts at `percent`, held as firmly as if `weight` bits had shown it. */
#define ODDS(percent, weight) ((odds){(uint16_t)((percent) * (CHANCE_ONE - 1) / 100), weight})

extern const uint16_t ODDS_RATES[ODDS_MEMORY + 1];

void odds_fill(odds *first, size_t count, odds value);
#define ODDS_FILL(array, value) odds_fill((odds *)(array), sizeof(array) / (sizeof(odds)), value)

ALWAYS_INLINE void odds_learn(odds *self, bool bit)
{
    uint32_t chance = self->chance, rate = ODDS_RATES[self->seen];
    uint32_t up = (CHANCE_ONE - 1 - chance) * rate >> 16, down = chance * rate >> 16;
    self->chance = (uint16_t)(bit ? chance + up : chance - down);
    self->seen = (uint16_t)(self->seen + (self->seen < ODDS_MEMORY));
}

ALWAYS_INLINE bool code_bit(range_coder *coder, odds *model, bool bit)
{
    bit = code_bit_at(coder, model->chance, bit);
    odds_learn(model, bit);
    return bit;
}

enum { MAGNITUDE_STEPS = 4 };

/* For numbers from 1 up whose bit length is roughly known. */
typedef struct {
    odds longer;
    odds up[MAGNITUDE_STEPS], down[MAGNITUDE_STEPS];
    odds second_bit[2];
} magnitude_odds;

void magnitude_odds_init(magnitude_odds *first, size_t count);

/* `value` has 1 to `max_length` bits, and likely `expected` or one more. */
ALWAYS_INLINE uint64_t code_magnitude(range_coder *coder, magnitude_odds *model, unsigned expected,
                                      unsigned max_length, uint64_t value)
{
    unsigned actual = bit_length(value), length = CLAMP(expected, 1, max_length);
    bool longer = length < max_length && code_bit(coder, &model->longer, actual > length);
    odds *steps = longer ? model->up : model->down;
    length += longer;
    for (unsigned step = 0; longer ? length < max_length : length > 1;
         step += step < MAGNITUDE_STEPS - 1) {
        if (!code_bit(coder, &steps[step], actual != length))
            break;
        length = longer ? length + 1 : length - 1;
    }
    if (length <= 1)
        return 1;
    unsigned rest = length - 2;
    uint64_t top = 2u | code_bit(coder, &model->second_bit[longer], value >> rest & 1);
    return top << rest | code_plain_bits(coder, rest, value);
}

/* For numbers from 0 up, where speed does not matter. */
typedef struct {
    odds nonzero;
    magnitude_odds magnitude;
} number_odds;

void number_odds_init(number_odds *self);
/* `value` has at most `max_length` bits. */
uint64_t code_number(range_coder *coder, number_odds *model, unsigned expected_length,
                     unsigned max_length, uint64_t value);
