#include "common/codec/odds.h"

#define RATE(seen) (CHANCE_ONE / ((seen) + 2))
#define RATES_3(seen) RATE(seen), RATE((seen) + 1), RATE((seen) + 2)
#define RATES_9(seen) RATES_3(seen), RATES_3((seen) + 3), RATES_3((seen) + 6)

const uint16_t ODDS_RATES[ODDS_MEMORY + 1] = {
    RATES_9(0), RATES_9(9), RATES_9(18), RATES_9(27), RATES_9(36), RATES_9(45), RATES_9(54),
};

void odds_fill(odds *first, size_t count, odds value)
{
    for (size_t i = 0; i < count; i++)
        first[i] = value;
}

void magnitude_odds_init(magnitude_odds *first, size_t count)
{
    for (magnitude_odds *self = first; self < first + count; self++) {
        self->longer = ODDS(50, 8);
        ODDS_FILL(self->up, ODDS(45, 6));
        ODDS_FILL(self->down, ODDS(50, 6));
        self->up[MAGNITUDE_STEPS - 1] = self->down[MAGNITUDE_STEPS - 1] = ODDS(60, 3);
        self->second_bit[0] = ODDS(46, 24);
        self->second_bit[1] = ODDS(38, 24);
    }
}

void number_odds_init(number_odds *self)
{
    self->nonzero = ODDS(50, 0);
    magnitude_odds_init(&self->magnitude, 1);
}

uint64_t code_number(range_coder *coder, number_odds *model, unsigned expected_length,
                     unsigned max_length, uint64_t value)
{
    if (!code_bit(coder, &model->nonzero, value != 0))
        return 0;
    return code_magnitude(coder, &model->magnitude, expected_length, max_length, value);
}
