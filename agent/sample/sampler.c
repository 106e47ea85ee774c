#include "agent/sample/sampler.h"

#include "common/base/clock.h"

#include <math.h>

/* A signal that stays invalid says so this often. */
#define INVALID_REPEAT_US (10 * MINUTE_US)

static bool share_slot(int64_t a_us, int64_t b_us, int64_t period_us)
{
    if (a_us - b_us >= period_us || b_us - a_us >= period_us)
        return false;
    return time_floor(a_us, period_us) == time_floor(b_us, period_us);
}

static bool chooses_odd(sampler *self, const signal_def *signal, const sample *next)
{
    bool invalid = next->quality == QUALITY_INVALID;
    if (invalid && self->is_invalid && llabs(next->time_us - self->odd_us) < INVALID_REPEAT_US)
        return false;
    if (self->has_odd && share_slot(next->time_us, self->odd_us, signal->period_us))
        return false;
    self->has_odd = true;
    self->odd_us = next->time_us;
    self->is_invalid |= invalid;
    return true;
}

static bool is_in_dead_band(const sampler *self, const signal_def *signal,
                            const valued_sample *next)
{
    /* 0.3 - 0.2 is a change of 0.1, whatever doubles say. */
    return signal->deadband > 0 && !self->is_invalid &&
           fabs(next->value - self->sent_value) < signal->deadband * (1 - 1e-9) &&
           llabs(next->sample.time_us - self->sent_us) < signal->longest_silence_us;
}

bool sampler_chooses(sampler *self, const signal_def *signal, const valued_sample *next)
{
    if (next->sample.quality != QUALITY_MEASURED)
        return chooses_odd(self, signal, &next->sample);
    int64_t time_us = next->sample.time_us;
    /* One that comes about once a period may land twice in a slot by jitter, and skip the next. */
    bool is_slow = (time_us - self->seen_us) * 10 >= signal->period_us * 9;
    self->seen_us = time_us;
    if (self->has_sent && ((!is_slow && share_slot(time_us, self->sent_us, signal->period_us)) ||
                           is_in_dead_band(self, signal, next)))
        return false;
    self->has_sent = true;
    self->is_invalid = false;
    self->sent_us = time_us;
    self->sent_value = next->value;
    return true;
}
