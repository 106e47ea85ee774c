/* Fills short gaps in one track: a signal from one sender. The live stream and history both use it,
 * so filled samples are never stored. Does no I/O and reads no clock.
 *
 * A track's beat is the period that its catalog promises (under a dead band, the longest silence),
 * or the multiple of that which its last two intervals show. A silence of over one and a half beats
 * is a gap. States are held across it, and all else follows a straight line.
 */
#pragma once

#include "common/signal/signal.h"

enum {
    FILL_MAX_SAMPLES = 2000, /* a gap that would take more stays a gap */
    FILL_MEMORY = 3,         /* no sample further back than so many limits affects a fill */
};

/* Starts zeroed. */
typedef struct {
    bool has_last; /* false after an invalid sample: nothing is filled across one */
    int64_t last_us;
    double last_value;
    int64_t interval_us, interval_before_us; /* 0 where unknown */
} fill_state;

/* Takes the track's next sample, and appends what goes before it. Outliers count as missing. Gives
 * the beat where it filled, else 0. */
int64_t fill_before(fill_state *self, const signal_def *signal, const sample *next,
                    int64_t limit_us, sample_list *filled);

/* Filled samples follow a gap's start a beat apart, for as long as this holds. */
static inline bool fill_fits(int64_t time_us, int64_t gap_end_us, int64_t beat_us)
{
    return 2 * (gap_end_us - time_us) > beat_us;
}
