#include "server/stream/repair/gap.h"

#include <math.h>
#include <string.h>

/* A whole bus jitters too much for one missing frame to be told from a late one. */
#define SHORTEST_SEEN_BEAT_US (100 * MILLISECOND_US)

static bool may_be_silent(const signal_def *signal)
{
    return signal->deadband > 0 || signal->longest_silence_us > 0;
}

static int64_t seen_beat(const uint32_t *intervals_us)
{
    int64_t least_us = MIN(intervals_us[0], MIN(intervals_us[1], intervals_us[2]));
    int64_t most_us = MAX(intervals_us[0], MAX(intervals_us[1], intervals_us[2]));
    int64_t middle_us =
        (int64_t)intervals_us[0] + intervals_us[1] + intervals_us[2] - least_us - most_us;
    /* The longest may have been a gap itself. */
    return least_us >= SHORTEST_SEEN_BEAT_US && 10 * middle_us <= 11 * least_us ? middle_us : 0;
}

/* 0 where the track has none, or where `gap_us` is plainly no gap. */
static int64_t beat_of(const gap_finder *self, const signal_def *signal, int64_t gap_us)
{
    const uint32_t *intervals_us = self->intervals_us;
    int64_t period_us = may_be_silent(signal) ? signal->longest_silence_us : signal->period_us;
    if (period_us <= 0)
        return may_be_silent(signal) ? 0 : seen_beat(intervals_us);
    if (intervals_us[0] == 0 || !gap_fits(MIN(period_us, gap_us), gap_us, period_us))
        return 0;
    int64_t seen_us = intervals_us[1] ? MIN(intervals_us[0], intervals_us[1]) : intervals_us[0];
    return period_us * MAX(1, (seen_us + period_us / 2) / period_us);
}

double gap_slope(signal_kind kind, double from, double to, int64_t interval_us)
{
    double step = kind_wraps(kind) ? remainder(to - from, 360) : to - from;
    return step * SECOND_US / (double)interval_us;
}

static gap describe(const gap_finder *self, const signal_def *signal, const sample *next,
                    double value, int64_t beat_us)
{
    bool is_curved =
        signal->kind != SIGNAL_STATE && signal->kind != SIGNAL_COUNTER && !may_be_silent(signal);
    bool is_share = strcmp(signal->unit, "%") == 0 && MAX(self->last_value, value) <= 100;
    return (gap){
        .made = {.signal = next->signal, .sender = next->sender, .quality = QUALITY_FILLED},
        .kind = signal->kind,
        .from_us = self->last_us,
        .to_us = next->time_us,
        .beat_us = beat_us,
        .due_us = next->time_us + (is_curved ? MIN(beat_us * 3 / 2, GAP_LOOKAHEAD_US) : 0),
        .from = self->last_value,
        .to = value,
        .leaving = is_curved ? gap_slope(signal->kind, self->value_before, self->last_value,
                                         self->intervals_us[0])
                             : NAN,
        .arriving = NAN,
        .lowest = MIN(self->last_value, value) >= 0 ? 0 : -INFINITY,
        .highest = is_share ? 100 : INFINITY,
    };
}

bool gap_find(gap_finder *self, const signal_def *signal, const sample *next, double value,
              int64_t limit_us, gap *found)
{
    bool is_valid = next->quality != QUALITY_INVALID && isfinite(value), is_found = false;
    int64_t gap_us = next->time_us - self->last_us;
    uint32_t *intervals_us = self->intervals_us;
    if (!is_valid || !self->has_last || gap_us > MIN(limit_us, UINT32_MAX)) {
        memset(intervals_us, 0, sizeof self->intervals_us);
    } else if (gap_us > 0) {
        int64_t beat_us = beat_of(self, signal, gap_us);
        is_found = beat_us > 0 && gap_fits(beat_us, gap_us, beat_us) &&
                   gap_us <= GAP_MAX_SAMPLES * beat_us;
        if (is_found)
            *found = describe(self, signal, next, value, beat_us);
        intervals_us[2] = intervals_us[1];
        intervals_us[1] = intervals_us[0];
        intervals_us[0] = (uint32_t)gap_us;
        self->value_before = self->last_value;
    }
    self->has_last = is_valid;
    self->last_us = next->time_us;
    self->last_value = value;
    return is_found;
}
