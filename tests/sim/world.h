/* One seed's run: its time, its only source of chance, and its verdict. A run has a process to
 * itself, so this is global, and nothing that lasts as long as the run is ever freed.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/random.h"
#include "tests/sim/outcome.h"

#define NEVER_US INT64_MAX

/* Stands in for the product's `name`: tools/make/simulate.mk passes each to the linker's --wrap. */
#define WRAP(name) __typeof__(name) wrap_##name __asm__("__wrap_" #name)
#define REAL(name) __typeof__(name) real_##name __asm__("__real_" #name)

typedef struct {
    int64_t start_us, now_us; /* true UTC */
    prng random;
    bool is_traced;
    outcome *outcome;
} world_state;

extern world_state world;

bool chance(double probability);
int64_t between(int64_t low, int64_t high);
/* As likely within each order of magnitude. `low` is positive. */
int64_t spread(int64_t low, int64_t high);

void strike(fault kind, side where);
const char *fault_meaning(fault kind);
void digest_number(uint64_t number);
void digest_bytes(bytes data);

void trace(const char *format, ...) PRINTF_LIKE(1);
/* Ends the run. `check` is one word, by which tests tell the checks apart. */
_Noreturn void violate(const char *check, const char *format, ...) PRINTF_LIKE(2);
