#include "server/stream/repair/drift.h"

#include <math.h>
#include <string.h>

#define MARK_US (30 * SECOND_US)
#define OFF_FOR_US (10 * SECOND_US)
#define IGNITION_FRESH_US (4 * MINUTE_US) /* a bus that sleeps says no more */
#define WHEELS_FRESH_US (30 * SECOND_US)
#define STEADY_M 3.0    /* a fix that stays this near is as good as any */
#define WANDER_M 60.0   /* the most, with nothing else to go by */
#define CARRIED_M 200.0 /* beyond this it is towed or shipped, whatever its bus says */
#define CREEP_M 15.0
#define DRIFT_KMH 15.0

typedef enum { MOTION_UNKNOWN, MOTION_DRIVEN, MOTION_STANDING } motion;

static motion motion_by_bus(witnesses *others, int64_t time_us, int64_t *since_us)
{
    const witnessed *wheels = witness_peek(others, ROLE_SPEED, time_us, WHEELS_FRESH_US);
    /* No reading after this one could make it parked yet. */
    if (wheels && wheels->value != 0 && time_us - wheels->time_us < OFF_FOR_US) {
        witness_rely_on(others, ROLE_SPEED, wheels->time_us);
        return MOTION_DRIVEN;
    }
    witness_rely_on(others, ROLE_SPEED, time_us);
    const witnessed *ignition = witness_ask(others, ROLE_IGNITION, time_us, IGNITION_FRESH_US);
    bool is_off = ignition && ignition->value == 0;
    if (wheels && wheels->value == 0) {
        *since_us = wheels->since_us;
        return time_us - *since_us >= (is_off ? OFF_FOR_US : MINUTE_US) ? MOTION_STANDING
                                                                        : MOTION_DRIVEN;
    }
    if (is_off && time_us - ignition->since_us >= OFF_FOR_US) {
        *since_us = ignition->since_us;
        return wheels ? MOTION_DRIVEN : MOTION_STANDING;
    }
    return wheels || ignition ? MOTION_DRIVEN : MOTION_UNKNOWN;
}

static double distance_m(const place_mark *from, const place_mark *to, double east_m)
{
    double degrees = fabs(to->lon - from->lon);
    double east = MIN(degrees, 360 - degrees) * east_m;
    double north = (to->lat - from->lat) * METRES_PER_DEGREE;
    return sqrt(east * east + north * north);
}

static bool wanders(const drift_watch *self, const place_mark *next, double east_m, motion by_bus,
                    int64_t since_us)
{
    const place_mark *reached = next;
    double farthest_m = 0, net_m = 0, path_m = 0;
    for (size_t i = 0; i < self->count && self->marks[i].time_us >= since_us; i++) {
        net_m = distance_m(next, &self->marks[i], east_m);
        farthest_m = MAX(farthest_m, net_m);
        path_m += distance_m(reached, &self->marks[i], east_m);
        reached = &self->marks[i];
    }
    if (by_bus == MOTION_STANDING)
        return farthest_m > STEADY_M && farthest_m <= CARRIED_M;
    bool creeps = net_m > CREEP_M && net_m > 0.9 * path_m;
    return next->time_us - reached->time_us >= 2 * MARK_US && farthest_m > STEADY_M &&
           farthest_m <= WANDER_M && !creeps;
}

static bool is_fast(witnesses *others, int64_t time_us)
{
    const witnessed *gnss = witness_ask(others, ROLE_GNSS_SPEED, time_us, 2 * SECOND_US);
    return gnss && gnss->value > DRIFT_KMH;
}

bool drift_is_seen(drift_watch *self, witnesses *others, place_mark next, double east_m)
{
    int64_t since_us = INT64_MIN, slot_us = time_floor(next.time_us, MARK_US);
    motion by_bus = motion_by_bus(others, next.time_us, &since_us);
    bool is_seen = by_bus != MOTION_DRIVEN &&
                   wanders(self, &next, east_m, by_bus,
                           MAX(since_us, slot_us - (DRIFT_MARKS - 1) * MARK_US)) &&
                   !is_fast(others, next.time_us);
    if (self->count == 0 || self->marks[0].time_us < slot_us) {
        memmove(self->marks + 1, self->marks, (DRIFT_MARKS - 1) * sizeof next);
        self->marks[0] = next;
        self->count = (uint8_t)MIN(self->count + 1, DRIFT_MARKS);
    }
    return is_seen;
}
