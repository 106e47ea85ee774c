/* How one signal's next time and next value are predicted and coded, for sample_codec.c.
 *
 * What is particular to a signal is in its small `_series` structs. The probabilities are shared by
 * all signals and chosen by each one's recent history, so that they learn within a few records.
 */
#pragma once

#include "common/codec/odds.h"
#include "common/signal/signal.h"

/* What the misses of a prediction have been like. */
typedef struct {
    uint16_t length; /* the mean bit length of those that were not 0, in 16ths */
    uint8_t history; /* a bit for each, the latest lowest: was it other than 0? */
    uint8_t count;   /* of those that were not 0, up to 3 */
    bool was_below;  /* the last of those */
} miss_record;

enum { MISS_HISTORIES = 12 };

typedef struct {
    odds missed[MISS_HISTORIES][2];
    odds below[2];
    magnitude_odds magnitude[2];
} time_odds;

/* In ticks from the chain's origin. */
typedef struct {
    int32_t last, period, last_gap;
    miss_record misses;
    bool started;
    bool paced; /* the period is the sampler's, and exact */
} time_series;

enum { PREDICTOR_COUNT = 5 };

typedef struct {
    odds missed[MISS_HISTORIES][2];
    odds returned[2], aligned[3], below[2][2];
    magnitude_odds magnitude[4];
    number_odds first;
} value_odds;

typedef struct {
    uint64_t last;
    int64_t last_step, last_change; /* a change is a step other than 0 */
    uint16_t costs[PREDICTOR_COUNT];
    miss_record misses;
    uint8_t bits;
    uint8_t zero_bits; /* at the low end of every step so far */
    uint8_t returns;   /* a bit for each change: did it undo the one before? */
    uint8_t predictor;
    bool is_signed, started;
} value_series;

void time_odds_init(time_odds *self);
void value_odds_init(value_odds *self);

/* A `period` of 0 is unknown. */
time_series time_series_start(int32_t period);
value_series value_series_start(const signal_def *signal);

/* `nearby` is the guess for a series' first time. Fails where the time is over `limit` from 0. */
bool code_time(range_coder *coder, time_odds *model, time_series *self, int32_t nearby,
               int32_t limit, int32_t *time);
/* For a series whose times were those of `leader`, and so were not coded. */
void time_series_follow(time_series *self, const time_series *leader);

/* A value that does not fit the series' `bits` can be coded only once they are raised to 64. */
bool value_series_fits(const value_series *self, uint64_t raw);
/* `neighbour_step` is how far the signal before this one moved at the same point. */
uint64_t code_value(range_coder *coder, value_odds *model, value_series *self,
                    int64_t neighbour_step, uint64_t raw);
