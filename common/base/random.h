/* Randomness: the system's for keys and ids, and a seeded kind for jitter, tests and simulation. */
#pragma once

#include <stddef.h>
#include <stdint.h>

void random_secure(void *data, size_t size);

/* Seed it as `prng random = {seed}`. The same on every architecture (SplitMix64). */
typedef struct {
    uint64_t state;
} prng;

uint64_t prng_next(prng *self);
/* From `low` to `high`, both included. */
int64_t prng_between(prng *self, int64_t low, int64_t high);
/* From 0 up to, but not including, 1. */
double prng_unit(prng *self);
