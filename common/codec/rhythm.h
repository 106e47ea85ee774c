/* Learns when something that recurs will come next, and the tick of the clock that stamps it.
 *
 * Times are in any one unit, and wrap at 64 bits.
 */
#pragma once

#include "common/base/memory.h"
#include "common/codec/bits.h"

#define MAX_INTERVAL (INT64_C(1) << 40)

/* Cut down to MAX_INTERVAL either way, so that sums of a few cannot overflow. */
static inline int64_t interval(uint64_t from, uint64_t to)
{
    return CLAMP((int64_t)(to - from), -MAX_INTERVAL, MAX_INTERVAL);
}

/* Starts zeroed. */
typedef struct {
    uint64_t last, due;
    int64_t period_256ths, lead_256ths; /* the lead is from `last` to `due` */
    int64_t gaps[2];                    /* the latest first */
    uint8_t beats;                      /* how many times the fit rests on */
    uint8_t surprises;                  /* a bit for each time: was it far from when it was due? */
} rhythm;

void rhythm_learn(rhythm *self, uint64_t time);

static inline int64_t rhythm_period(const rhythm *self)
{
    return (self->period_256ths + 128) >> 8;
}

/* Most times are `anchor` plus a multiple of `tick`. */
typedef struct {
    uint64_t anchor;
    uint32_t tick;
    uint64_t last, divisor; /* of the gaps in this window */
    uint16_t gaps, window, strays;
} time_grid;

time_grid time_grid_start(uint64_t time);
void time_grid_learn(time_grid *self, uint64_t time);
