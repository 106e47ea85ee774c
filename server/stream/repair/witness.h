/* The last readings of the signals that repair reads together, as they were sent.
 *
 * Signals often overtake each other by a moment, and nearly always that changes no verdict. So each
 * remembers up to when it was consulted, and only a reading from before then upsets the whole.
 */
#pragma once

#include "common/base/clock.h"
#include "server/stream/repair/role.h"

#define WITNESS_SLOT_US (10 * SECOND_US)

enum { WITNESS_SLOTS = 3, KEPT_SLOTS = WITNESS_SLOTS + 2 };

typedef struct {
    int64_t time_us;
    int64_t since_us; /* it has had this value since then, with no silence over a minute */
    double value;
} witnessed;

typedef struct {
    witnessed last, before;
    int64_t consulted_us;
    uint8_t count; /* of those two */
    bool was_consulted;
} witness;

typedef struct {
    uint32_t number, count;
    float sum;
} slot_sum;

/* Starts zeroed. */
typedef struct {
    witness of[ROLE_OTHER];
    slot_sum speeds[2][KEPT_SLOTS]; /* from the wheels, and from GNSS */
    bool is_upset; /* a verdict differs, or may, from the one that readings in order would give */
} witnesses;

/* Takes from `now` the roles that it has a newer reading of. */
void witnesses_take(witnesses *self, instant *now);

/* Says that a verdict rests on there being no more readings of it up to that time. */
void witness_rely_on(witnesses *self, signal_role role, int64_t time_us);
/* The last reading up to that time, or NULL if it is older than `fresh_us`. */
const witnessed *witness_peek(witnesses *self, signal_role role, int64_t time_us, int64_t fresh_us);
/* Both of the above. */
const witnessed *witness_ask(witnesses *self, signal_role role, int64_t time_us, int64_t fresh_us);

typedef struct {
    double lowest, highest;
} speed_range;

/* Where the whole slots before that time begin. */
static inline int64_t witness_slots_start(int64_t time_us)
{
    return time_floor(time_us, WITNESS_SLOT_US) - WITNESS_SLOTS * WITNESS_SLOT_US;
}

/* The range of a speed's means in those slots. False if one is empty. */
bool witness_speeds(witnesses *self, signal_role role, int64_t time_us, speed_range *range);
