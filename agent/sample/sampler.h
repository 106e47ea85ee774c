/* Thins one signal to its rate and dead band. Does no I/O and reads no clock.
 *
 * Time is cut into slots of one period, and each gives its first real value. Outliers and changes
 * to invalid come on top of that, at most one in a slot.
 */
#pragma once

#include "agent/sample/filter.h"

/* Starts zeroed. */
typedef struct {
    int64_t seen_us, sent_us,
        odd_us; /* the last real value seen and sent; the last other one sent */
    double sent_value;
    bool has_sent, has_odd, is_invalid;
} sampler;

/* By the signal's period, dead band and longest silence. */
bool sampler_chooses(sampler *self, const signal_def *signal, const valued_sample *next);
