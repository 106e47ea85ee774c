#include "server/monitor/flow.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#define STEADY_US (30 * SECOND_US)
#define FADING_US (10 * MINUTE_US)
#define SILENCE_US (6 * SECOND_US)

/* Chance leaves out so many records once in hundreds of millions of times. */
enum { MISSED_RECORDS = 20, SEVERAL_VEHICLES = 5 };

static bool is_beyond_chance(const flow_watch *self)
{
    return self->connections >= SEVERAL_VEHICLES && self->flowed_us >= STEADY_US &&
           self->silent_us >= SILENCE_US && (double)self->silent_us > 2 * self->longest_pause_us &&
           self->rate * (double)self->silent_us / SECOND_US >= MISSED_RECORDS;
}

bool flow_is_cut_off(flow_watch *self, double rate, uint64_t connections, int64_t elapsed_us)
{
    if (rate == 0) {
        self->silent_us += elapsed_us;
        return is_beyond_chance(self);
    }
    /* A long silence is no pause between flushes: the flow starts anew. */
    if (self->silent_us > 2 * MINUTE_US || self->flowed_us == 0)
        *self = (flow_watch){.rate = rate};
    double span_us = (double)(self->silent_us + elapsed_us);
    self->rate +=
        (rate * (double)elapsed_us / span_us - self->rate) * span_us / (span_us + STEADY_US);
    self->longest_pause_us =
        MAX((double)self->silent_us, self->longest_pause_us * FADING_US / (FADING_US + span_us));
    self->flowed_us += self->silent_us + elapsed_us;
    self->silent_us = 0;
    self->connections = connections;
    return false;
}
