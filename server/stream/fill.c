#include "server/stream/fill.h"

#include "server/stream/value.h"

#include <math.h>

/* 0 where the track has none. */
static int64_t beat_of(const fill_state *self, const signal_def *signal, int64_t limit_us)
{
    bool may_be_silent = signal->deadband > 0 || signal->longest_silence_us > 0;
    int64_t period_us = may_be_silent ? signal->longest_silence_us : signal->period_us;
    if (period_us <= 0 || period_us > limit_us || self->interval_us == 0)
        return 0;
    int64_t seen_us = self->interval_before_us ? MIN(self->interval_us, self->interval_before_us)
                                               : self->interval_us;
    return period_us * MAX(1, (seen_us + period_us / 2) / period_us);
}

static double around_circle(double from, double to, double share, double lowest)
{
    double angle = from + remainder(to - from, 360) * share;
    return angle - 360 * floor((angle - lowest) / 360);
}

static double value_between(signal_kind kind, double from, double to, double share)
{
    switch (kind) {
    case SIGNAL_STATE:
        return from;
    case SIGNAL_COUNTER: /* one that fell was reset, at an unknown time */
        return to < from ? from : from + (to - from) * share;
    case SIGNAL_ANGLE:
        return around_circle(from, to, share, from < 0 || to < 0 ? -180 : 0);
    case SIGNAL_LONGITUDE:
        return around_circle(from, to, share, -180);
    default:
        return from + (to - from) * share;
    }
}

static void fill_gap(const fill_state *self, const signal_def *signal, const sample *next,
                     int64_t beat_us, sample_list *filled)
{
    int64_t gap_us = next->time_us - self->last_us;
    double next_value = sample_value(signal, next);
    sample made = {.signal = next->signal, .sender = next->sender, .quality = QUALITY_FILLED};
    for (int64_t into_us = beat_us; fill_fits(into_us, gap_us, beat_us); into_us += beat_us) {
        made.time_us = self->last_us + into_us;
        made.raw = double_bits(value_between(signal->kind, self->last_value, next_value,
                                             (double)into_us / (double)gap_us));
        array_push(filled, made);
    }
}

int64_t fill_before(fill_state *self, const signal_def *signal, const sample *next,
                    int64_t limit_us, sample_list *filled)
{
    if (next->quality == QUALITY_OUTLIER)
        return 0;
    int64_t gap_us = next->time_us - self->last_us, filled_beat_us = 0;
    if (next->quality == QUALITY_INVALID || !self->has_last || gap_us > limit_us) {
        self->interval_us = self->interval_before_us = 0;
    } else if (gap_us > 0) {
        int64_t beat_us = beat_of(self, signal, limit_us);
        if (beat_us > 0 && fill_fits(beat_us, gap_us, beat_us) &&
            gap_us <= FILL_MAX_SAMPLES * beat_us) {
            fill_gap(self, signal, next, beat_us, filled);
            filled_beat_us = beat_us;
        }
        self->interval_before_us = self->interval_us;
        self->interval_us = gap_us;
    }
    self->has_last = next->quality != QUALITY_INVALID;
    self->last_us = next->time_us;
    self->last_value = sample_value(signal, next);
    return filled_beat_us;
}
