#include "common/driving/kinematics.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#include <math.h>
#include <string.h>

#define SLOT_US (250 * MILLISECOND_US)
#define STALE_US (3 * SECOND_US)
#define QUICK_CHANGE_MPS 0.5
#define LEAST_TURNING_MPS 5.0 /* below it, a receiver's heading means little */

enum { SHORTEST_MS = 750, WANTED_MS = 900, LONGEST_MS = 6500, LONGEST_TURN_MS = 2500 };

static bool trace_add(trace *self, bool *has_points, int64_t time_us, double value)
{
    if (*has_points && time_floor(time_us, SLOT_US) <= time_floor(self->time_us, SLOT_US))
        return false;
    int64_t step_ms = (time_us - self->time_us + MILLISECOND_US - 1) / MILLISECOND_US;
    if (!*has_points || step_ms > LONGEST_MS) {
        memset(self, 0, sizeof *self);
        step_ms = 0;
    }
    memmove(self->values + 1, self->values, sizeof self->values - sizeof *self->values);
    memmove(self->step_ms + 1, self->step_ms, sizeof self->step_ms - sizeof *self->step_ms);
    self->values[0] = (float)value;
    self->step_ms[0] = (uint16_t)step_ms;
    self->time_us = time_us;
    *has_points = true;
    return true;
}

/* The newest point that is about a second old, and its age; 0 for none. */
static int trace_reach_back(const trace *self, int *span_ms)
{
    int index = 0;
    for (*span_ms = 0; index + 1 < TRACE_POINTS && self->step_ms[index] && *span_ms < WANTED_MS;)
        *span_ms += self->step_ms[index++];
    return *span_ms >= SHORTEST_MS ? index : 0;
}

/* Loggers that cut times to whole seconds turn a steady 1.8 s into 2, 2, 1, 2. */
static int true_span_ms(const trace *self, int span_ms)
{
    int sum_ms = 0, count = 0;
    for (; count < TRACE_POINTS && self->step_ms[count]; count++) {
        if (self->step_ms[count] % 1000 != 0)
            return span_ms;
        sum_ms += self->step_ms[count];
    }
    return CLAMP(sum_ms / MAX(count, 1), span_ms, span_ms + 1000);
}

/* Loggers repeat a value until they have polled the next, which then seems to jump. */
static bool is_stale(const trace *self, int64_t time_us, double value)
{
    return (float)value == self->values[0] && self->step_ms[0] &&
           fabsf(self->values[0] - self->values[1]) >= QUICK_CHANGE_MPS &&
           time_us - self->time_us < STALE_US;
}

static rate_estimate estimate_at(int64_t end_us, int span_ms, double change_mps, double speed_mps)
{
    int64_t span_us = span_ms * MILLISECOND_US;
    return (rate_estimate){end_us - span_us / 2, span_us, 1000 * change_mps / span_ms, speed_mps};
}

bool kinematics_take_speed(kinematics *self, int64_t time_us, double speed_kmh, rate_estimate *out)
{
    trace *speed = &self->speed_mps;
    double speed_mps = fabs(speed_kmh) / 3.6;
    if (is_stale(speed, time_us, speed_mps) ||
        !trace_add(speed, &self->has_speed, time_us, speed_mps))
        return false;
    int span_ms = 0, old = trace_reach_back(speed, &span_ms);
    if (old > 0)
        *out = estimate_at(time_us, true_span_ms(speed, span_ms),
                           speed->values[0] - speed->values[old], speed->values[old]);
    return old > 0;
}

bool kinematics_take_heading(kinematics *self, int64_t time_us, double degrees, rate_estimate *out)
{
    trace *heading = &self->heading_degrees;
    if (is_stale(heading, time_us, degrees) ||
        !trace_add(heading, &self->has_heading, time_us, degrees))
        return false;
    double before_mps2 = self->turn_mps2, speed_mps = self->speed_mps.values[0];
    int span_ms = 0, old = trace_reach_back(heading, &span_ms);
    self->turn_mps2 = 0;
    if (old == 0 || span_ms > LONGEST_TURN_MS || speed_mps < LEAST_TURNING_MPS)
        return false;
    double turn = remainder(heading->values[0] - heading->values[old], 360) * M_PI / 180;
    *out = estimate_at(time_us, true_span_ms(heading, span_ms), speed_mps * turn, speed_mps);
    self->turn_mps2 = (float)out->mps2;
    /* One wrong heading looks like a turn and its opposite, and a late one like a sharper turn. */
    if (fabs(before_mps2) < fabs(out->mps2))
        out->mps2 = before_mps2;
    return before_mps2 * self->turn_mps2 > 0;
}
