#include "server/monitor/thresholds.h"

#include "common/base/clock.h"

#include <math.h>

enum { ENOUGH_READINGS = 20, UNUSUAL_MINUTES = 5 };

#define FIGURE_NAME(name, slack, has_low) #name,
const char *const FIGURE_NAMES[FIGURE_COUNT] = {WATCHED_FIGURES(FIGURE_NAME)};

#define FIGURE_RULE(name, slack, has_low) {slack, has_low},
static const struct {
    double slack;
    bool has_low;
} RULES[FIGURE_COUNT] = {WATCHED_FIGURES(FIGURE_RULE)};

static void end_minute(thresholds *self, int figure)
{
    threshold *limits = &self->of[figure];
    limits->value = self->sums[figure] / self->count;
    bool is_beyond = limits->value < limits->low || limits->value > limits->high;
    limits->minutes_beyond = is_beyond ? limits->minutes_beyond + 1 : 0;
    baseline_learn(&self->learned[figure], self->minute_us, limits->value);
}

static void start_minute(thresholds *self, int figure, int64_t minute_us)
{
    threshold *limits = &self->of[figure];
    usual_range usual = limits->usual = baseline_usual(&self->learned[figure], minute_us);
    double slack = RULES[figure].slack;
    limits->low = usual.weeks && RULES[figure].has_low ? fmax(0, usual.lowest / 2 - slack) : NAN;
    limits->high = usual.weeks ? usual.highest * 2 + slack : NAN;
    self->sums[figure] = 0;
}

void thresholds_take(thresholds *self, int64_t time_us, const double values[FIGURE_COUNT])
{
    int64_t minute_us = time_floor(time_us, MINUTE_US);
    if (minute_us != self->minute_us) {
        for (int figure = 0; figure < FIGURE_COUNT; figure++) {
            if (self->count >= ENOUGH_READINGS)
                end_minute(self, figure);
            start_minute(self, figure, minute_us);
        }
        self->minute_us = minute_us;
        self->count = 0;
    }
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        self->sums[figure] += values[figure];
    self->count++;
}

int thresholds_find_unusual(const thresholds *self)
{
    int longest = 0;
    for (int figure = 1; figure < FIGURE_COUNT; figure++)
        if (self->of[figure].minutes_beyond > self->of[longest].minutes_beyond)
            longest = figure;
    return self->of[longest].minutes_beyond >= UNUSUAL_MINUTES ? longest : -1;
}
