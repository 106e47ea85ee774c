#include "agent/sample/filter.h"

#include "common/base/clock.h"
#include "common/signal/well_known.h"

#include <math.h>
#include <string.h>

/* A spike stands out by this many usual steps. */
#define SPIKE_STEPS 4.0
/* A signal that we know nothing about first shows how it moves. */
enum { MIN_STEPS_SEEN = FILTER_RING / 2 };
/* And it may really cross its guessed noise, there and back, in this long. */
#define GUESSED_REVERSAL_S 0.25
/* Samples further apart than this do not judge each other. */
#define LONGEST_PATIENCE_US (15 * SECOND_US)

filter_limits filter_limits_of(const signal_def *signal)
{
    const well_known_signal *known = well_known_find(signal->name);
    if (known)
        return (filter_limits){known->minimum, known->maximum, known->max_per_second,
                               known->noise > 0 ? known->noise : INFINITY, .kind = known->kind};
    filter_limits limits = {-INFINITY, INFINITY, .noise = INFINITY, .kind = signal->kind};
    if (signal->kind == SIGNAL_STATE || signal->kind == SIGNAL_ANGLE)
        return limits;
    limits.noise_is_guessed = true;
    limits.declared_minimum = signal->minimum;
    limits.declared_maximum = signal->maximum;
    if (signal->type == SIGNAL_UNSIGNED || signal->type == SIGNAL_SIGNED)
        limits.noise = fabs(signal->factor) * MAX(ldexp(1, signal->bits - 4), 32);
    return limits;
}

static double difference(const filter_limits *limits, double to, double from)
{
    bool wraps = limits->kind == SIGNAL_LONGITUDE || limits->kind == SIGNAL_ANGLE;
    return wraps ? remainder(to - from, 360) : to - from;
}

static double seconds_between(int64_t a_us, int64_t b_us)
{
    return fabs((double)(a_us - b_us)) / SECOND_US;
}

static bool is_declared(const filter_limits *limits, double value)
{
    return value >= limits->declared_minimum && value <= limits->declared_maximum;
}

static double noise_floor(const filter *self, const filter_limits *limits, double value)
{
    if (!limits->noise_is_guessed)
        return limits->noise;
    if (self->step_count < MIN_STEPS_SEEN)
        return INFINITY;
    double span = limits->declared_maximum - limits->declared_minimum;
    if (span <= 0 || !is_declared(limits, self->last_value) || is_declared(limits, value))
        return limits->noise;
    return isinf(limits->noise) ? span / 2 : CLAMP(span / 2, limits->noise / 8, limits->noise);
}

static int by_size_falling(const void *a, const void *b)
{
    return (*(const float *)a < *(const float *)b) - (*(const float *)a > *(const float *)b);
}

/* The upper quartile, so that neither a few real jumps nor a calm majority set it. */
static double usual_step(const filter *self)
{
    float sorted[FILTER_RING];
    memcpy(sorted, self->steps, sizeof sorted);
    qsort(sorted, FILTER_RING, sizeof *sorted, by_size_falling);
    return sorted[self->step_count / 4];
}

/* How far a real value can go out in this time and come back in the same: far less than it can go
 * one way. An engine reaches any speed at once, so more time widens its swings only a little. */
static double real_swing(const filter_limits *limits, double seconds)
{
    bool is_quick = limits->max_per_second > 20 * limits->noise;
    return limits->max_per_second * (is_quick ? MIN(seconds, sqrt(seconds)) / 16 : seconds / 12);
}

static bool stands_out(const filter *self, const filter_limits *limits, double value, double by,
                       double seconds)
{
    double bar = noise_floor(self, limits, value);
    if (limits->max_per_second > 0)
        bar += real_swing(limits, seconds);
    else if (limits->noise_is_guessed)
        bar *= 1 + seconds / GUESSED_REVERSAL_S;
    return by > bar && by > SPIKE_STEPS * usual_step(self);
}

static bool is_too_fast(const filter *self, const filter_limits *limits, const valued_sample *next)
{
    if (limits->max_per_second == 0)
        return false;
    double slack = isinf(limits->noise) || limits->noise_is_guessed ? 0 : limits->noise;
    return fabs(difference(limits, next->value, self->last_value)) >
           slack + limits->max_per_second * seconds_between(next->sample.time_us, self->last_us);
}

static bool is_suspect(const filter *self, const filter_limits *limits, const valued_sample *next)
{
    double step = fabs(difference(limits, next->value, self->last_value));
    /* Half the bar: a spike against the trend makes a smaller step than its height. */
    double seconds = seconds_between(next->sample.time_us, self->last_us);
    return self->anchored && step > 0 &&
           (is_too_fast(self, limits, next) ||
            stands_out(self, limits, next->value, 2 * step,
                       MIN(seconds, (double)self->interval_us / SECOND_US)));
}

/* The longest time without a sample, from the last good value through the suspects to `after`. */
static int64_t longest_silence_us(const filter *self, const valued_sample *after)
{
    int64_t longest_us = 0, before_us = self->last_us;
    for (const valued_sample *held = self->held; held < self->held + self->held_count; held++) {
        longest_us = MAX(longest_us, held->sample.time_us - before_us);
        before_us = MAX(before_us, held->sample.time_us);
    }
    return MAX(longest_us, after->sample.time_us - before_us);
}

/* It lies far off the line from the last good value to `after`, which is back near that value. */
static bool is_spike(const filter *self, const filter_limits *limits, const valued_sample *held,
                     const valued_sample *after)
{
    double before_s = seconds_between(held->sample.time_us, self->last_us);
    double after_s = seconds_between(after->sample.time_us, held->sample.time_us);
    /* In a silence on either side the signal had time to get there, or back. */
    int64_t silence_us = longest_silence_us(self, after);
    if (silence_us > LONGEST_PATIENCE_US)
        return false;
    double swing_s = MAX(MIN(before_s, after_s), (double)silence_us / SECOND_US);
    double share = before_s + after_s > 0 ? before_s / (before_s + after_s) : 0.5;
    double net = difference(limits, after->value, self->last_value);
    double height = fabs(difference(limits, held->value, self->last_value) - net * share);
    return height > fabs(net) && stands_out(self, limits, held->value, height, swing_s);
}

static void give(filter_output *out, const valued_sample *item, sample_quality quality)
{
    out->items[out->count] = *item;
    out->items[out->count++].sample.quality = (uint8_t)quality;
}

static void note_step(filter *self, const filter_limits *limits, double to)
{
    self->steps[self->next_step] = (float)MIN(fabs(difference(limits, to, self->last_value)), 1e30);
    self->next_step = (uint8_t)((self->next_step + 1) % FILTER_RING);
    self->step_count = (uint8_t)MIN(self->step_count + 1, FILTER_RING);
}

static void accept_value(filter *self, const filter_limits *limits, const valued_sample *item,
                         filter_output *out)
{
    if (self->anchored) {
        note_step(self, limits, item->value);
        self->interval_us = item->sample.time_us - self->last_us;
    }
    self->anchored = true;
    self->last_value = item->value;
    self->last_us = item->sample.time_us;
    give(out, item, QUALITY_MEASURED);
}

/* `after` is the next sample, if it is one to judge by. */
static void judge_held(filter *self, const filter_limits *limits, const valued_sample *after,
                       filter_output *out)
{
    for (const valued_sample *held = self->held; held < self->held + self->held_count; held++) {
        bool too_fast = is_too_fast(self, limits, held);
        if (too_fast || (after && is_spike(self, limits, held, after))) {
            *(too_fast ? &out->outliers.rate : &out->outliers.spike) += 1;
            give(out, held, QUALITY_OUTLIER);
            /* Where spikes are frequent in a signal that we do not know, they are its nature. */
            for (int way = 0; way < 2 && limits->noise_is_guessed; way++)
                note_step(self, limits, held->value);
        } else {
            accept_value(self, limits, held, out);
        }
    }
    self->held_count = 0;
}

/* The signal stayed where it could not have gone: the last good value was the wrong one, or the
 * vehicle was moved. The held values that `after` agrees with are real. */
static void anchor_anew(filter *self, const filter_limits *limits, const valued_sample *after,
                        filter_output *out)
{
    filter at_after = {.last_value = after->value, .last_us = after->sample.time_us};
    for (const valued_sample *held = self->held; held < self->held + self->held_count; held++) {
        if (is_too_fast(&at_after, limits, held)) {
            out->outliers.rate++;
            give(out, held, QUALITY_OUTLIER);
        } else {
            accept_value(self, limits, held, out);
        }
    }
    self->held_count = 0;
}

/* `next` settles nothing, since it is as far off as what is held. */
static bool stays_away(const filter *self, const filter_limits *limits, const valued_sample *next)
{
    if (is_too_fast(self, limits, self->held) && is_too_fast(self, limits, next))
        return true;
    /* A glitch may last two samples. */
    double jump = fabs(difference(limits, self->held->value, self->last_value));
    return self->held_count == 1 && !limits->noise_is_guessed &&
           fabs(difference(limits, next->value, self->held->value)) < jump / 2;
}

/* A receiver without a fix says 0. */
static bool is_missing_position(const filter_limits *limits, double value)
{
    return value == 0 && (limits->kind == SIGNAL_LATITUDE || limits->kind == SIGNAL_LONGITUDE);
}

void filter_push(filter *self, const filter_limits *limits, const valued_sample *next,
                 filter_output *out)
{
    if (next->sample.quality == QUALITY_INVALID || is_missing_position(limits, next->value)) {
        judge_held(self, limits, NULL, out);
        give(out, next, QUALITY_INVALID);
        out->items[out->count - 1].sample.raw = 0;
        return;
    }
    if (next->value < limits->minimum || next->value > limits->maximum) {
        judge_held(self, limits, NULL, out);
        out->outliers.range++;
        give(out, next, QUALITY_OUTLIER);
        return;
    }
    if (self->held_count) {
        if (!stays_away(self, limits, next))
            judge_held(self, limits, next, out);
        else if (self->held_count == FILTER_MAX_HELD)
            anchor_anew(self, limits, next, out);
    }
    if (self->held_count || is_suspect(self, limits, next))
        self->held[self->held_count++] = *next;
    else
        accept_value(self, limits, next, out);
}

void filter_expire(filter *self, const filter_limits *limits, int64_t now_us, filter_output *out)
{
    if (!self->held_count)
        return;
    int64_t wait_us = CLAMP(self->interval_us * 5 / 2, SECOND_US, LONGEST_PATIENCE_US);
    if (now_us > self->held[self->held_count - 1].sample.time_us + wait_us)
        judge_held(self, limits, NULL, out);
}
