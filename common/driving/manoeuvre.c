#include "common/driving/manoeuvre.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#include <math.h>
#include <string.h>

#define CALM_US (3 * SECOND_US)
#define CRASH_CALM_US (5 * SECOND_US)
#define LONGEST_EPISODE_US (30 * SECOND_US)
#define MEMORY_US (90 * SECOND_US) /* longer than a dead band's default silence */
#define FAST_US (300 * MILLISECOND_US)
#define PRECISE_US (2500 * MILLISECOND_US) /* an estimate over longer may hide a manoeuvre */
#define NEAR_PEAK_US (1500 * MILLISECOND_US)

/* More than tyres can give. */
#define MOST_BRAKING_MPS2 12.0
#define MOST_ACCELERATION_MPS2 7.5
#define MOST_CORNERING_MPS2 11.0

#define CRASH_CHANGE_MPS 3.0
#define CRASH_FROM_MPS 8.0
#define WALKING_MPS 1.5
#define ALONG_SHARE 0.45 /* a speed read each second may split a short push in two */

enum { COARSE_STEP_KMH = 2, COARSE_STEPS = 2 };

const char *const MANOEUVRE_TYPES[MANOEUVRE_KIND_COUNT + 1] = {
    "harsh_braking", "harsh_acceleration", "harsh_cornering", "harsh_manoeuvre", "possible_crash",
};

static const char *const SOURCE_NAMES[SENSED_COUNT] = {
    [SENSED_ACCEL_X] = "accelerometer",
    [SENSED_SPEED] = "speed",
    [SENSED_GNSS_SPEED] = "gnss_speed",
    [SENSED_HEADING] = "heading",
};

typedef struct {
    int64_t time_us;
    manoeuvre_kind kind;
    sensed_signal source;
    double excess; /* its strength over its limit */
    double peak_mps2, speed_mps;
} finding;

static double limit_of(const harsh_limits *limits, manoeuvre_kind kind)
{
    return kind == MANOEUVRE_ACCELERATION ? limits->acceleration_mps2
           : kind == MANOEUVRE_CORNERING  ? limits->cornering_mps2
                                          : limits->braking_mps2;
}

static double speed_now_mps(const manoeuvre_finder *self)
{
    return self->motion.has_speed ? self->motion.speed_mps.values[0] : -1;
}

/* An accelerometer gives the push's strength, and the speed its direction. */
static manoeuvre_kind direction_of(const harsh_episode *episode)
{
    double along_mps2 = fabsf(episode->along_mps2);
    if (along_mps2 >= ALONG_SHARE * episode->peak_mps2 && along_mps2 > episode->across_mps2)
        return episode->along_mps2 < 0 ? MANOEUVRE_BRAKING : MANOEUVRE_ACCELERATION;
    return episode->has_direction ? MANOEUVRE_CORNERING : MANOEUVRE_UNDIRECTED;
}

static bool is_borne_out(const manoeuvre_finder *self, const harsh_limits *limits,
                         manoeuvre_kind *kind)
{
    const harsh_episode *episode = &self->episode;
    if (episode->source != SENSED_ACCEL_X)
        return !episode->is_glitch &&
               (*kind != MANOEUVRE_CRASH || speed_now_mps(self) < WALKING_MPS);
    if (*kind == MANOEUVRE_CRASH || episode->speed_mps < 0)
        return true;
    *kind = direction_of(episode);
    bool stood = episode->speed_mps < WALKING_MPS && *kind >= MANOEUVRE_CORNERING;
    return !stood && episode->peak_mps2 >= limit_of(limits, *kind);
}

void manoeuvre_flush(manoeuvre_finder *self, const manoeuvre_sink *sink)
{
    harsh_episode *episode = &self->episode;
    manoeuvre found = {episode->peak_us, episode->kind, episode->peak_mps2,
                       episode->start_mps < 0 ? NAN : 3.6 * episode->start_mps,
                       SOURCE_NAMES[episode->source]};
    if (episode->is_open && !episode->is_told && is_borne_out(self, sink->limits, &found.kind))
        sink->take(sink->context, &found);
    episode->is_told = true;
}

static void note(manoeuvre_finder *self, const finding *next)
{
    harsh_episode *episode = &self->episode;
    if (next->excess < 1)
        return;
    if (!episode->is_open) {
        episode->start_us = self->now_us;
        episode->start_mps = (float)next->speed_mps;
    }
    episode->is_open = true;
    episode->last_us = self->now_us;
    bool is_crash = next->kind == MANOEUVRE_CRASH, was_crash = episode->kind == MANOEUVRE_CRASH;
    if (is_crash == was_crash ? next->excess <= episode->excess : was_crash)
        return;
    episode->peak_us = next->time_us;
    episode->kind = (uint8_t)next->kind;
    episode->source = (uint8_t)next->source;
    episode->excess = (float)next->excess;
    episode->peak_mps2 = (float)next->peak_mps2;
    episode->speed_mps = (float)next->speed_mps;
    episode->along_mps2 = self->along_mps2;
    episode->across_mps2 = self->across_mps2;
    episode->has_direction = false;
}

static void take_push(manoeuvre_finder *self, const push *next, const manoeuvre_sink *sink)
{
    const harsh_limits *limits = sink->limits;
    double speed_mps = speed_now_mps(self), limit_mps2 = limits->braking_mps2;
    if (next->shock_mps2 >= limits->crash_mps2 && next->shock_mps >= CRASH_CHANGE_MPS) {
        note(self, &(finding){next->shock_us, MANOEUVRE_CRASH, SENSED_ACCEL_X, 1, next->shock_mps2,
                              speed_mps});
        manoeuvre_flush(self, sink); /* the power may not last */
    }
    if (self->motion.has_speed)
        limit_mps2 = MIN(limit_mps2, MIN(limits->acceleration_mps2, limits->cornering_mps2));
    else
        note(self, &(finding){next->swing_us, MANOEUVRE_UNDIRECTED, SENSED_ACCEL_X,
                              next->swing_mps2 / limits->swing_mps2, next->swing_peak_mps2, -1});
    note(self, &(finding){next->time_us, MANOEUVRE_UNDIRECTED, SENSED_ACCEL_X,
                          next->mean_mps2 / limit_mps2, next->mean_mps2, speed_mps});
}

/* Single readings of an accelerometer are mostly vibration, so a slow one yields to the speed. */
static bool trusts_accelerometer(const manoeuvre_finder *self)
{
    return self->fast_until_us != 0 || !self->motion.has_speed;
}

static void take_accel(manoeuvre_finder *self, int64_t time_us, int axis, double value_mps2,
                       const manoeuvre_sink *sink)
{
    if (axis == 0) {
        if (time_us > self->accel_us && time_us - self->accel_us <= FAST_US)
            self->fast_until_us = time_us + 2 * SECOND_US;
        self->accel_us = time_us;
    }
    push next;
    if (trusts_accelerometer(self) &&
        inertia_take(&self->inertia, time_us, axis, value_mps2, &next))
        take_push(self, &next, sink);
}

static bool is_near_peak(const harsh_episode *episode, const rate_estimate *rate)
{
    return episode->is_open &&
           llabs(rate->time_us - episode->peak_us) <= MAX(NEAR_PEAK_US, rate->span_us / 2);
}

static void take_along(manoeuvre_finder *self, const rate_estimate *rate, sensed_signal source,
                       const harsh_limits *limits)
{
    harsh_episode *episode = &self->episode;
    self->along_mps2 = (float)rate->mps2;
    if (trusts_accelerometer(self)) {
        if (!is_near_peak(episode, rate))
            return;
        episode->has_direction |= rate->span_us <= PRECISE_US;
        if (fabs(rate->mps2) > fabsf(episode->along_mps2))
            episode->along_mps2 = (float)rate->mps2;
        return;
    }
    manoeuvre_kind kind = rate->mps2 < 0 ? MANOEUVRE_BRAKING : MANOEUVRE_ACCELERATION;
    bool is_abrupt = -rate->mps2 > MOST_BRAKING_MPS2;
    /* A receiver that loses its fix also falls to zero. */
    bool is_crash = is_abrupt && source == SENSED_SPEED && rate->speed_mps >= CRASH_FROM_MPS;
    note(self,
         &(finding){rate->time_us, is_crash ? MANOEUVRE_CRASH : kind, source,
                    fabs(rate->mps2) / limit_of(limits, kind), fabs(rate->mps2), rate->speed_mps});
    if (episode->is_open && ((is_abrupt && !is_crash) || rate->mps2 > MOST_ACCELERATION_MPS2))
        episode->is_glitch = true;
}

static void take_across(manoeuvre_finder *self, const rate_estimate *rate,
                        const harsh_limits *limits)
{
    double across_mps2 = fabs(rate->mps2);
    if (across_mps2 > MOST_CORNERING_MPS2)
        return;
    self->across_mps2 = (float)across_mps2;
    if (!trusts_accelerometer(self))
        note(self, &(finding){rate->time_us, MANOEUVRE_CORNERING, SENSED_HEADING,
                              across_mps2 / limits->cornering_mps2, across_mps2, rate->speed_mps});
    else if (is_near_peak(&self->episode, rate))
        self->episode.across_mps2 = MAX(self->episode.across_mps2, self->across_mps2);
}

/* A dead band is silent too, but not while the speed changes. */
static void time_wheels(speed_sources *self, int64_t time_us, double speed_kmh)
{
    int64_t step_us = time_us - self->wheels_us;
    if (self->wheels_us && step_us < FAST_US)
        return;
    if (step_us <= PRECISE_US)
        self->coarse_steps = 0;
    else if (self->wheels_us && fabs(speed_kmh - self->wheels_kmh) >= COARSE_STEP_KMH)
        self->coarse_steps = (uint8_t)MIN(self->coarse_steps + 1, COARSE_STEPS);
    self->wheels_us = time_us;
    self->wheels_kmh = (float)speed_kmh;
}

/* The wheels' speed is the better, unless it is polled too seldom to show a manoeuvre. */
static void take_speed(manoeuvre_finder *self, int64_t time_us, sensed_signal source,
                       double speed_kmh, const harsh_limits *limits)
{
    speed_sources *speeds = &self->speeds;
    if (source == SENSED_SPEED)
        time_wheels(speeds, time_us, speed_kmh);
    else
        speeds->gnss_us = time_us;
    bool uses_wheels = speeds->wheels_us && (speeds->coarse_steps < COARSE_STEPS ||
                                             time_us - speeds->gnss_us > PRECISE_US);
    if (uses_wheels != (source == SENSED_SPEED))
        return;
    if (uses_wheels != speeds->uses_wheels) /* the two differ, and the step is no manoeuvre */
        memset(&self->motion, 0, sizeof self->motion);
    speeds->uses_wheels = uses_wheels;
    rate_estimate rate;
    if (kinematics_take_speed(&self->motion, time_us, speed_kmh, &rate))
        take_along(self, &rate, source, limits);
}

static void forget(manoeuvre_finder *self)
{
    kinematics *motion = &self->motion;
    speed_sources *speeds = &self->speeds;
    int64_t oldest_us = self->now_us - MEMORY_US;
    if (self->inertia.has_slot && self->inertia.slot_us < oldest_us)
        memset(&self->inertia, 0, sizeof self->inertia);
    if (motion->has_speed && motion->speed_mps.time_us < oldest_us)
        memset(motion, 0, sizeof *motion);
    if (motion->speed_mps.time_us < self->now_us - PRECISE_US)
        self->along_mps2 = 0;
    if (motion->heading_degrees.time_us < self->now_us - PRECISE_US)
        self->across_mps2 = 0;
    if (self->accel_us < oldest_us)
        self->accel_us = 0;
    if (self->fast_until_us < self->now_us)
        self->fast_until_us = 0;
    if (speeds->wheels_us < oldest_us) {
        speeds->wheels_us = speeds->coarse_steps = 0;
        speeds->wheels_kmh = 0;
    }
    if (speeds->gnss_us < oldest_us)
        speeds->gnss_us = 0;
    speeds->uses_wheels &= motion->has_speed;
}

void manoeuvre_advance(manoeuvre_finder *self, int64_t now_us, const manoeuvre_sink *sink)
{
    harsh_episode *episode = &self->episode;
    if (now_us < self->now_us - LONGEST_EPISODE_US) { /* the clock was set back */
        manoeuvre_flush(self, sink);
        memset(self, 0, sizeof *self);
    } else if (now_us <= self->now_us && self->now_us != 0) {
        return;
    }
    self->now_us = now_us;
    int64_t calm_us = episode->kind == MANOEUVRE_CRASH ? CRASH_CALM_US : CALM_US;
    if (episode->is_open &&
        (now_us - episode->last_us > calm_us || now_us - episode->start_us > LONGEST_EPISODE_US)) {
        manoeuvre_flush(self, sink);
        memset(episode, 0, sizeof *episode);
    }
    forget(self);
}

void manoeuvre_take(manoeuvre_finder *self, int64_t time_us, sensed_signal signal, double value,
                    const manoeuvre_sink *sink)
{
    rate_estimate rate;
    manoeuvre_advance(self, time_us, sink);
    if (!isfinite(value))
        return;
    if (signal <= SENSED_ACCEL_Z) {
        take_accel(self, time_us, (int)signal, value, sink);
    } else if (signal != SENSED_HEADING) {
        take_speed(self, time_us, signal, value, sink->limits);
    } else {
        self->across_mps2 = 0;
        if (kinematics_take_heading(&self->motion, time_us, value, &rate))
            take_across(self, &rate, sink->limits);
    }
}
