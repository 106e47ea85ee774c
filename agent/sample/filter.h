/* Tells one signal's outliers from its real values: by physical range, by rate of change, and by a
 * robust spike test over a ring of recent steps.
 *
 * A value that fits is given out at once. A suspect is held until later ones show whether the
 * signal came back (a spike) or stayed (a real step). Every sample comes out exactly once, in
 * order, and only its quality can change. Does no I/O and reads no clock.
 */
#pragma once

#include "common/signal/signal.h"

enum { FILTER_RING = 16, FILTER_MAX_HELD = 3 };

typedef struct {
    double minimum, maximum; /* may be infinite */
    double max_per_second;   /* 0: no limit */
    double noise;            /* a jump this small is never a spike; infinite for no spike test */
    /* Where `noise` is a guess, the DBC's range can lower it. That range alone discards nothing. */
    bool noise_is_guessed;
    double declared_minimum, declared_maximum;
    signal_kind kind;
} filter_limits;

/* For a well-known signal from what is physically possible, else from its width. */
filter_limits filter_limits_of(const signal_def *signal);

typedef struct {
    uint64_t range, rate, spike;
} outlier_counts;

typedef struct {
    sample sample;
    double value;
} valued_sample;

/* Starts zeroed. */
typedef struct {
    double last_value; /* the last one accepted */
    int64_t last_us, interval_us;
    float steps[FILTER_RING];
    uint8_t step_count, next_step, held_count;
    bool anchored;
    valued_sample held[FILTER_MAX_HELD];
} filter;

/* Start it zeroed for each call. */
typedef struct {
    valued_sample items[FILTER_MAX_HELD + 1];
    size_t count;
    outlier_counts outliers;
} filter_output;

void filter_push(filter *self, const filter_limits *limits, const valued_sample *next,
                 filter_output *out);
/* Judges suspects that no later sample came for by `now_us`; INT64_MAX for all of them. */
void filter_expire(filter *self, const filter_limits *limits, int64_t now_us, filter_output *out);
