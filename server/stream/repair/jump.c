#include "server/stream/repair/jump.h"

#include <math.h>
#include <string.h>

#define MEMORY_US (5 * MINUTE_US)
#define CLOSE_US (10 * SECOND_US) /* over a longer step, the speed at its end says too little */
#define NOISE_M 50.0
#define TOP_SPEED_M_S 100.0
#define TOP_ACCELERATION_M_S2 4.0

static double distance_m(axis_fix from, axis_fix to, double metres)
{
    double degrees = fabs(to.degrees - from.degrees);
    return MIN(degrees, 360 - degrees) * metres;
}

static double seconds_between(axis_fix from, axis_fix to)
{
    return (double)(to.time_us - from.time_us) / SECOND_US;
}

static double top_speed_m_s(witnesses *others, int64_t time_us, double seconds)
{
    const witnessed *wheels = witness_ask(others, ROLE_SPEED, time_us, 2 * SECOND_US);
    const witnessed *gnss = witness_ask(others, ROLE_GNSS_SPEED, time_us, 2 * SECOND_US);
    if (!wheels && !gnss)
        return TOP_SPEED_M_S;
    double kmh = MAX(wheels ? fabs(wheels->value) : 0, gnss ? gnss->value : 0);
    return MIN(TOP_SPEED_M_S, 1.2 * kmh / KMH_PER_M_S + TOP_ACCELERATION_M_S2 * (seconds + 2));
}

/* A step that keeps up `pace_m_s` needs no witness, so a dead speed sensor condemns no fix. */
static bool agrees(witnesses *others, axis_fix from, axis_fix to, double metres, double pace_m_s)
{
    double seconds = seconds_between(from, to), beyond_m = distance_m(from, to, metres) - NOISE_M;
    if (to.time_us - from.time_us > MEMORY_US || beyond_m > TOP_SPEED_M_S * seconds)
        return false;
    return to.time_us - from.time_us > CLOSE_US || beyond_m <= pace_m_s * seconds ||
           beyond_m <= top_speed_m_s(others, to.time_us, seconds) * seconds;
}

static double last_pace_m_s(const jump_watch *self, double metres)
{
    const axis_fix *recent = self->recent;
    if (self->count < 2 || recent[0].time_us - recent[1].time_us > CLOSE_US)
        return TOP_SPEED_M_S;
    return distance_m(recent[1], recent[0], metres) / seconds_between(recent[1], recent[0]);
}

static bool is_backed(const jump_watch *self, witnesses *others, axis_fix next, double metres)
{
    if (self->has_anchor && next.time_us - self->anchor_run_us <= MEMORY_US)
        return agrees(others, self->anchor, next, metres, 0);
    bool found = self->count == 0 || next.time_us - self->recent[0].time_us > MEMORY_US;
    for (size_t i = 0; i < self->count && !found; i++)
        found = agrees(others, self->recent[i], next, metres, TOP_SPEED_M_S);
    return found;
}

bool jump_is_made(jump_watch *self, witnesses *others, axis_fix next, double metres)
{
    bool follows = self->count > 0 &&
                   agrees(others, self->recent[0], next, metres, last_pace_m_s(self, metres));
    self->agreeing = follows ? (uint8_t)MIN(self->agreeing + 1, JUMP_RUN) : 0;
    int64_t run_us = self->recent[JUMP_RUN - 1].time_us;
    bool ends_run = self->agreeing == JUMP_RUN && next.time_us - run_us <= MEMORY_US;
    bool is_jump = !ends_run && !is_backed(self, others, next, metres);
    if (ends_run) {
        self->has_anchor = true;
        self->anchor = next;
        self->anchor_run_us = run_us;
    }
    memmove(self->recent + 1, self->recent, (JUMP_RUN - 1) * sizeof next);
    self->recent[0] = next;
    self->count = (uint8_t)MIN(self->count + 1, JUMP_RUN);
    return is_jump;
}
