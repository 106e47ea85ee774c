/* What `make fuzz` runs under libFuzzer, and the unit tests run on seeded mutations. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/random.h"

typedef struct {
    const char *name;
    /* Appends an input that `run` accepts. */
    void (*make_seed)(prng *random, buffer *input);
    /* Gives whether the input was accepted. Aborts where a promise is broken. */
    bool (*run)(bytes input);
} fuzz_target;

/* clang-format off */
#define FUZZ_TARGETS(ROW) \
    ROW(column) ROW(samples) ROW(frames) ROW(catalog) ROW(pack) ROW(unpack) ROW(block) \
    ROW(dbc) ROW(log) ROW(nmea) ROW(query)
/* clang-format on */

#define DECLARE_TARGET(name)                                                                       \
    void seed_##name(prng *random, buffer *input);                                                 \
    bool fuzz_##name(bytes input);
FUZZ_TARGETS(DECLARE_TARGET)

#define TARGET_ROW(name) {#name, seed_##name, fuzz_##name},
