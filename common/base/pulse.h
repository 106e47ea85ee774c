/* What a stage tells of its work. Reading takes no lock, so a stage that hangs can still be seen.
 * Times are clock_boot_us().
 */
#pragma once

#include "common/base/memory.h"

#include <stdatomic.h>
#include <stdint.h>

/* Starts zeroed. One thread at a time writes it. */
typedef struct {
    _Atomic int64_t beat_us;  /* when it last finished a turn, be that an idle one */
    _Atomic int64_t began_us; /* of the turn under way, or 0 */
    _Atomic int64_t busy_us;  /* in all finished turns */
    _Atomic uint64_t items;
    _Atomic int64_t queue, delay_us; /* at the last turn; the stage sets them */
} pulse;

static inline void pulse_begin(pulse *self, int64_t now_us)
{
    self->began_us = now_us;
}

/* Gives how long the turn took. */
static inline int64_t pulse_end(pulse *self, int64_t now_us, uint64_t items)
{
    int64_t took_us = now_us - atomic_exchange(&self->began_us, 0);
    self->busy_us += took_us;
    self->items += items;
    self->beat_us = now_us;
    return took_us;
}

/* Adds one of `count` threads that share a stage's work to `sum`, which starts zeroed. The stage is
 * as busy as they are on average, and as late as the latest. */
static inline void pulse_merge(pulse *sum, const pulse *one, size_t count)
{
    int64_t beat_us = one->beat_us, began_us = one->began_us, delay_us = one->delay_us;
    sum->beat_us = sum->beat_us ? MIN(sum->beat_us, beat_us) : beat_us;
    if (began_us && (!sum->began_us || began_us < sum->began_us))
        sum->began_us = began_us;
    sum->delay_us = MAX(sum->delay_us, delay_us);
    sum->busy_us += one->busy_us / (int64_t)count;
    sum->items += one->items;
    sum->queue += one->queue;
}
