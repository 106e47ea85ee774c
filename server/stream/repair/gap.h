/* Finds the short gaps in one track: a signal from one sender.
 *
 * A track's beat is the period that its catalog promises (under a dead band, the longest silence),
 * or the multiple of that which its last two intervals show. Without a period, it is what its last
 * three intervals agree on. A silence of over one and a half beats is a gap.
 */
#pragma once

#include "server/stream/repair/habit.h"
#include "server/stream/repair/role.h"

/* A gap is filled when the samples of at most so long after it are known. */
#define GAP_LOOKAHEAD_US (8 * SECOND_US)

enum {
    GAP_MAX_SAMPLES = 2000, /* a gap that would take more stays a gap */
    GAP_MEMORY = 4,         /* no sample further back than so many limits sets a beat */
};

/* Starts zeroed. */
typedef struct {
    int64_t last_us; /* of the last sound sample */
    double last_value, value_before;
    uint32_t intervals_us[3]; /* the newest first; 0 where unknown */
    bool has_last;            /* false after an invalid sample: nothing is filled across one */
} gap_finder;

typedef struct {
    uint64_t track; /* the caller's name for it */
    sample made;    /* what its filled samples share */
    signal_kind kind;
    signal_role role;
    int64_t from_us, to_us, beat_us;
    int64_t due_us; /* no later sample affects it */
    double from, to;
    double leaving, arriving; /* the slopes beside it, by the second; NaN where unknown */
    double trend_s;           /* how long a slope lasts; 0 for a straight line */
    double lowest, highest;
} gap;

/* Takes the track's next sample that is no outlier. True if that ends a gap; `found` then lacks
 * only its track, its role, its trend and the slope after it. */
bool gap_find(gap_finder *self, const signal_def *signal, const sample *next, double value,
              int64_t limit_us, gap *found);

double gap_slope(signal_kind kind, double from, double to, int64_t interval_us);

static inline bool kind_wraps(signal_kind kind)
{
    return kind == SIGNAL_ANGLE || kind == SIGNAL_LONGITUDE;
}

/* Filled samples follow a gap's start a beat apart, for as long as this holds. */
static inline bool gap_fits(int64_t time_us, int64_t gap_end_us, int64_t beat_us)
{
    return 2 * (gap_end_us - time_us) > beat_us;
}
