#include "common/codec/series.h"

#include <limits.h>

enum { TIME_MISS_BITS = 30, NEW_SERIES = 1 /* a history that holds only its end mark */ };

/* The last two outcomes, and how many of the six before them were misses: none, some or most. */
static unsigned history_class(const miss_record *self)
{
    static const uint8_t MISSES_IN[8] = {0, 1, 1, 2, 1, 2, 2, 3};
    unsigned older = MISSES_IN[self->history >> 2 & 7] + MISSES_IN[self->history >> 5];
    return (self->history & 3u) + (older > 3 ? 8 : older > 0 ? 4 : 0u);
}

static void init_missed(odds missed[MISS_HISTORIES][2])
{
    static const uint8_t PERCENT[MISS_HISTORIES] = {3, 40, 25, 70, 20, 45, 40, 70, 50, 75, 75, 94};
    for (size_t i = 0; i < MISS_HISTORIES; i++)
        missed[i][0] = missed[i][1] = ODDS(PERCENT[i], 4);
}

ALWAYS_INLINE void note_miss(miss_record *self, int64_t miss)
{
    self->history = (uint8_t)(self->history << 1 | (miss != 0));
    if (miss == 0)
        return;
    unsigned length = 16 * bit_length(magnitude_of(miss));
    if (self->count == 0)
        self->length = (uint16_t)length;
    else if (self->count < 3)
        self->length = (uint16_t)((self->length + length) / 2);
    else
        self->length = (uint16_t)((3u * self->length + length + 2) / 4);
    self->count = (uint8_t)(self->count + (self->count < 3));
    self->was_below = miss < 0;
}

static int64_t with_sign(uint64_t magnitude, bool negative)
{
    return (int64_t)(negative ? 0 - magnitude : magnitude);
}

void time_odds_init(time_odds *self)
{
    init_missed(self->missed);
    self->below[0] = ODDS(65, 4);
    self->below[1] = ODDS(35, 4);
    magnitude_odds_init(self->magnitude, COUNT_OF(self->magnitude));
    self->magnitude[0].longer = ODDS(20, 4);
}

time_series time_series_start(int32_t period)
{
    return (time_series){
        .period = period, .paced = period > 0, .misses = {.length = 32, .history = NEW_SERIES}};
}

static void learn_period(time_series *self, int32_t gap)
{
    int32_t miss = abs(gap - self->period);
    if (self->period == 0 || (miss > self->period / 4 && abs(gap - self->last_gap) < miss / 4)) {
        self->period = gap;
        self->paced = false;
    } else if (!self->paced && miss <= self->period / 4) {
        self->period += (gap - self->period) / 4;
    }
    self->last_gap = gap;
}

bool code_time(range_coder *coder, time_odds *model, time_series *self, int32_t nearby,
               int32_t limit, int32_t *time)
{
    miss_record *misses = &self->misses;
    int64_t guess = self->started ? self->last + self->period : nearby;
    int64_t miss = *time - guess;
    if (code_bit(coder, &model->missed[history_class(misses)][self->started], miss != 0)) {
        uint64_t magnitude =
            code_magnitude(coder, &model->magnitude[misses->length >= 24], misses->length / 16,
                           TIME_MISS_BITS, magnitude_of(miss));
        miss = with_sign(magnitude, code_bit(coder, &model->below[misses->was_below], miss < 0));
    } else {
        miss = 0;
    }
    if (guess + miss > limit || guess + miss < -limit)
        return false;
    *time = (int32_t)(guess + miss);
    if (self->started) {
        note_miss(misses, miss);
        learn_period(self, MAX(*time - self->last, 0));
    }
    self->last = *time;
    self->started = true;
    return true;
}

void time_series_follow(time_series *self, const time_series *leader)
{
    self->last = leader->last;
    self->started = true;
    if (!self->paced)
        self->period = leader->period;
}

void value_odds_init(value_odds *self)
{
    init_missed(self->missed);
    ODDS_FILL(self->returned, ODDS(50, 2));
    self->aligned[0] = ODDS(40, 4);
    self->aligned[1] = ODDS(65, 4);
    self->aligned[2] = ODDS(90, 4);
    ODDS_FILL(self->below, ODDS(50, 12));
    magnitude_odds_init(self->magnitude, COUNT_OF(self->magnitude));
    number_odds_init(&self->first);
}

value_series value_series_start(const signal_def *signal)
{
    uint8_t bits = signal->bits >= 1 && signal->bits <= 64 ? signal->bits : 64;
    return (value_series){
        .bits = bits,
        .is_signed = signal->type == SIGNAL_SIGNED,
        .misses = {.length = (uint16_t)(MIN(bits, 24) * 5), .history = NEW_SERIES},
    };
}

static uint64_t fitted(const value_series *self, uint64_t raw)
{
    return self->is_signed ? (uint64_t)sign_extend(raw, self->bits)
                           : raw & UINT64_MAX >> (64 - self->bits);
}

bool value_series_fits(const value_series *self, uint64_t raw)
{
    return fitted(self, raw) == raw;
}

__attribute__((noinline)) static uint64_t code_first_value(range_coder *coder, value_odds *model,
                                                           value_series *self, uint64_t raw)
{
    uint64_t number = self->is_signed ? zigzag((int64_t)raw) : raw;
    number = code_number(coder, &model->first, MIN(self->bits - 1u, 24), self->bits, number);
    self->last = self->is_signed ? (uint64_t)unzigzag(number) : number;
    self->started = true;
    return self->last;
}

/* Arithmetic wraps at the signal's width, as its counters do. */
static int64_t difference(const value_series *self, uint64_t a, uint64_t b)
{
    return sign_extend(a - b, self->bits);
}

ALWAYS_INLINE int64_t code_miss(range_coder *coder, value_odds *model, const value_series *self,
                                int64_t guess, int64_t miss)
{
    const miss_record *misses = &self->misses;
    if (self->bits == 1)
        return -1;
    if (self->returns & 3) {
        int64_t back = difference(self, 0 - (uint64_t)self->last_change, (uint64_t)guess);
        if (back && code_bit(coder, &model->returned[(self->returns & 3) == 3], miss == back))
            return back;
    }
    unsigned shift = self->zero_bits;
    if (shift > 0 && !code_bit(coder, &model->aligned[MAX(misses->count, 1) - 1],
                               (uint64_t)miss << (64 - shift) == 0))
        shift = 0;
    unsigned kind = misses->count < 2 ? 0 : misses->length < 24 ? 1 : 2 + (misses->length >> 3 & 1);
    unsigned expected = MAX(misses->length / 16u, shift) - shift;
    uint64_t magnitude = code_magnitude(coder, &model->magnitude[kind], expected,
                                        self->bits - shift, magnitude_of(miss) >> shift);
    bool below = code_bit(coder, &model->below[self->predictor > 0][misses->was_below], miss < 0);
    return with_sign(magnitude << shift, below);
}

/* The predictor whose misses have been shortest of late makes the next guess. */
ALWAYS_INLINE void judge_predictors(value_series *self, const int64_t guesses[], int64_t step)
{
    unsigned best = UINT_MAX; /* its cost, then its number */
#pragma GCC unroll 5
    for (unsigned i = 0; i < PREDICTOR_COUNT; i++) {
        int64_t miss = difference(self, (uint64_t)step, (uint64_t)guesses[i]);
        unsigned cost = self->costs[i];
        uint64_t magnitude = magnitude_of(miss);
        unsigned length = bit_length(magnitude | 1) - (magnitude == 0); /* with no branch */
        self->costs[i] = (uint16_t)(cost - cost / 8 + 32 * length);
        best = MIN(best, (unsigned)self->costs[i] << 8 | i);
    }
    self->predictor = (uint8_t)best;
}

ALWAYS_INLINE void note_change(value_series *self, int64_t step)
{
    uint8_t zero_bits = (uint8_t)__builtin_ctzll((uint64_t)step);
    self->zero_bits = self->last_change ? MIN(self->zero_bits, zero_bits) : zero_bits;
    bool undone = difference(self, (uint64_t)step, 0 - (uint64_t)self->last_change) == 0;
    self->returns = (uint8_t)(self->returns << 1 | undone);
    self->last_change = step;
}

ALWAYS_INLINE uint64_t code_next_value(range_coder *coder, value_odds *model, value_series *self,
                                       int64_t neighbour_step, uint64_t raw)
{
    const int64_t guesses[PREDICTOR_COUNT] = {0, self->last_step, neighbour_step,
                                              self->last_step / 2, self->last_step / -2};
    int64_t guess = (int64_t)((uint64_t)guesses[self->predictor] & UINT64_MAX << self->zero_bits);
    int64_t miss = difference(self, raw - self->last, (uint64_t)guess);
    odds *missed = &model->missed[history_class(&self->misses)][neighbour_step != 0];
    miss = code_bit(coder, missed, miss != 0) ? code_miss(coder, model, self, guess, miss) : 0;

    int64_t step = sign_extend((uint64_t)guess + (uint64_t)miss, self->bits);
    note_miss(&self->misses, miss);
    if (step != 0)
        note_change(self, step);
    if (step != 0 || self->last_step != 0 || self->predictor != 0)
        judge_predictors(self, guesses, step);
    self->last_step = step;
    self->last = fitted(self, self->last + (uint64_t)step);
    return self->last;
}

uint64_t code_value(range_coder *coder, value_odds *model, value_series *self,
                    int64_t neighbour_step, uint64_t raw)
{
    if (!self->started)
        return code_first_value(coder, model, self, raw);
    if (!coder->reading)
        return code_next_value(coder, model, self, neighbour_step, raw);
    /* This copy of the code keeps the reader in registers, and has no writer in it. */
    range_coder reader;
    reader.range = coder->range;
    reader.reading = true;
    reader.code = coder->code;
    reader.input = coder->input;
    reader.position = coder->position;
    raw = code_next_value(&reader, model, self, neighbour_step, 0);
    coder->range = reader.range;
    coder->code = reader.code;
    coder->position = reader.position;
    return raw;
}
