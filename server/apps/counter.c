#include "server/apps/counter.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

/* Where counters of so many digits, or of 16 or 24 bits in whole units or tenths, start again. */
static const double TOPS[] = {1e4, 1e5, 1e6, 6553.6, 65536, 1677721.6};

/* Negative where the one reading does not follow from the other. */
static double growth(const counter_limits *limits, double from, double to, int64_t elapsed_us)
{
    double most =
        MIN(limits->slack + limits->per_hour * (double)elapsed_us / HOUR_US, limits->largest);
    if (to >= from)
        return to - from <= most ? to - from : -1;
    for (size_t i = 0; i < COUNT_OF(TOPS); i++)
        if (from < TOPS[i] && TOPS[i] - from + to <= MIN(most, TOPS[i] / 1000))
            return TOPS[i] - from + to;
    return -1;
}

double counter_take(counter_state *self, const counter_limits *limits, int64_t time_us,
                    double value)
{
    if (value <= 0 && self->value > 0) {
        self->has_doubt = true;
        return 0;
    }
    double grown =
        self->has_value ? growth(limits, self->value, value, time_us - self->time_us) : 0;
    if (grown < 0 && self->doubted_value > 0)
        grown = growth(limits, self->doubted_value, value, time_us - self->doubted_us);
    self->has_doubt = grown < 0;
    self->doubted_value = grown < 0 ? value : 0;
    self->doubted_us = grown < 0 ? time_us : 0;
    if (grown < 0)
        return 0;
    self->has_value = true;
    self->value = value;
    self->time_us = time_us;
    return grown;
}
