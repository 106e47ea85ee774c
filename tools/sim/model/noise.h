/* Seeded noise and lags for the model. A `share` is a step's length over a time constant. */
#pragma once

#include "common/base/random.h"

#include <math.h>

static inline double noise_between(prng *random, double low, double high)
{
    return low + (high - low) * prng_unit(random);
}

/* Nearly normal, and never past 3.5 deviations: the sum of four uniform numbers. */
static inline double noise_normal(prng *random, double deviation)
{
    uint64_t bits = prng_next(random);
    uint64_t sum = (bits & 0xFFFF) + (bits >> 16 & 0xFFFF) + (bits >> 32 & 0xFFFF) + (bits >> 48);
    return ((double)sum / 0xFFFF - 2) * sqrt(3) * deviation;
}

/* Moves `value` toward `target`. Stable for a step of any length. */
static inline double lag(double value, double target, double share)
{
    return value + (target - value) * share / (1 + share);
}

/* The next value of a random walk that is drawn back to zero, and keeps to `deviation`. */
static inline double noise_wander(prng *random, double value, double deviation, double share)
{
    double kept = 1 / (1 + share);
    return value * kept + noise_normal(random, deviation * sqrt(1 - kept * kept));
}
