#include "common/codec/rhythm.h"

enum {
    MAX_BEATS = 64,
    MAX_TICK = 1 << 24,
    MAX_NUDGE = 12, /* some converters add a little to a time, to keep all times distinct */
    FIRST_WINDOW = 12,
    LAST_WINDOW = 192,
    MAX_STRAYS = 3,
};

/* The gains are those of a least-squares line through the last `beats` times. */
static void fit_line(rhythm *self, int64_t miss_256ths)
{
    self->beats = (uint8_t)MIN(self->beats + 1, MAX_BEATS);
    int64_t n = self->beats;
    self->period_256ths += miss_256ths * 6 / (n * (n + 1));
    self->period_256ths = CLAMP(self->period_256ths, 0, MAX_INTERVAL * 256);
    self->lead_256ths =
        self->period_256ths - miss_256ths + miss_256ths * (4 * n - 2) / (n * (n + 1));
}

void rhythm_learn(rhythm *self, uint64_t time)
{
    int64_t gap = self->beats > 0 ? MAX(interval(self->last, time), 0) : 0;
    int64_t miss_256ths = gap * 256 - self->lead_256ths;
    bool surprise = (int64_t)magnitude_of(miss_256ths) > self->period_256ths * 3 / 4;
    if (self->beats >= 2 && !surprise) {
        fit_line(self, miss_256ths);
    } else {
        /* One lost or extra frame moves the phase. Only more of them change the period. */
        if (self->beats < 4 || self->surprises & 1) {
            self->period_256ths = gap * 256;
            self->beats = self->beats > 0 ? 2 : 1;
        }
        self->lead_256ths = self->period_256ths;
    }
    self->surprises = (uint8_t)(self->surprises << 1 | surprise);
    self->gaps[1] = self->gaps[0];
    self->gaps[0] = gap;
    self->last = time;
    self->due = time + (uint64_t)((self->lead_256ths + 128) >> 8);
}

time_grid time_grid_start(uint64_t time)
{
    return (time_grid){.anchor = time, .tick = 1, .last = time, .window = FIRST_WINDOW};
}

void time_grid_learn(time_grid *self, uint64_t time)
{
    uint64_t gap = magnitude_of(interval(self->last, time));
    if (gap <= MAX_NUDGE)
        return;
    self->last = time;
    self->divisor = common_divisor(gap, self->divisor);
    self->strays = (uint16_t)(self->strays + (gap % self->tick != 0));
    if (++self->gaps < self->window && self->strays < MAX_STRAYS)
        return;
    self->tick = self->divisor <= MAX_TICK ? (uint32_t)self->divisor : 1;
    self->anchor = time;
    self->divisor = self->gaps = self->strays = 0;
    self->window = (uint16_t)MIN(2 * self->window, LAST_WINDOW);
}
