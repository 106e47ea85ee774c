#include "server/stream/repair/route.h"

#include <complex.h>
#include <math.h>
#include <string.h>

#ifndef CMPLX /* glibc keeps it from clang */
#define CMPLX(real, imaginary) __builtin_complex(real, imaginary)
#endif

/* A reading belongs to a fix from so long before it to so long after. */
#define COURSE_BEFORE_US (750 * MILLISECOND_US)
#define COURSE_AFTER_US (250 * MILLISECOND_US)
#define PAIRING_US (100 * MILLISECOND_US)
#define HEADING_M_S 1.5 /* any slower, and a heading is noise */

enum { WHEELS, GNSS, HEADING, COURSE_PARTS, ARC_STEPS = 8 };

static float as_float(double value)
{
    return (float)CLAMP(value, -1e6, 1e6);
}

static void open_waypoint(route *self, witnesses *others, const instant *now)
{
    memmove(self->points + 1, self->points, (WAYPOINTS - 1) * sizeof(waypoint));
    self->count = (uint8_t)MIN(self->count + 1, WAYPOINTS);
    const witnessed *lon = witness_peek(others, ROLE_LON, now->time_us, PAIRING_US);
    self->points[0] = (waypoint){now->time_us, now->values[ROLE_LAT], lon ? lon->value : NAN};
    for (unsigned part = 0; part < COURSE_PARTS; part++) {
        const witnessed *known =
            witness_peek(others, ROLE_SPEED + part, now->time_us + COURSE_AFTER_US,
                         COURSE_BEFORE_US + COURSE_AFTER_US);
        self->points[0].course[part] = known ? as_float(known->value) : NAN;
    }
}

void route_take(route *self, witnesses *others, const instant *now)
{
    waypoint *points = self->points;
    if (instant_is_sound(now, ROLE_LAT))
        open_waypoint(self, others, now);
    if (instant_is_sound(now, ROLE_LON) && self->count > 0 && isnan(points->lon) &&
        now->time_us - points->time_us <= PAIRING_US)
        points->lon = now->values[ROLE_LON];
    for (size_t i = 0; i < self->count && now->time_us <= points[i].time_us + COURSE_AFTER_US; i++)
        for (unsigned part = 0; part < COURSE_PARTS; part++)
            if (instant_has(now, ROLE_SPEED + part) &&
                now->time_us >= points[i].time_us - COURSE_BEFORE_US)
                points[i].course[part] = as_float(now->values[ROLE_SPEED + part]);
}

static double seconds_between(const waypoint *from, const waypoint *to)
{
    return (double)(to->time_us - from->time_us) / SECOND_US;
}

static double complex step_m(const leg *self, const waypoint *from, const waypoint *to)
{
    return CMPLX(remainder(to->lon - from->lon, 360) * self->east_m,
                 (to->lat - from->lat) * METRES_PER_DEGREE);
}

/* What the fixes beside one end say: their velocity less the leg's mean, and their distance in time
 * as a share of the leg. Both 0 without a neighbour. */
typedef struct {
    double complex excess_m_s;
    double share;
} shoulder;

static shoulder shoulder_of(const leg *self, const waypoint *from, const waypoint *to,
                            int64_t near_us)
{
    if (!from || !to || isnan(from->lon) || isnan(to->lon) || to->time_us - from->time_us > near_us)
        return (shoulder){0};
    double seconds = seconds_between(from, to);
    return (shoulder){step_m(self, from, to) / seconds - self->end_m / self->seconds,
                      seconds / self->seconds};
}

/* The velocity, at the near end, of the cubic through the leg's ends and their neighbours. */
static double complex velocity_by_fixes(const leg *self, shoulder near, shoulder far)
{
    double near_own = (1 + near.share) * (1 + near.share),
           near_other = near.share * (1 + near.share);
    double far_own = (1 + far.share) * (1 + far.share), far_other = far.share * (1 + far.share);
    return self->end_m / self->seconds + (far_own * near.excess_m_s - near_other * far.excess_m_s) /
                                             (near_own * far_own - near_other * far_other);
}

/* Speed and heading mend what the fixes say, unless they are so far off as to be wrong. */
static double complex velocity_at(const leg *self, const waypoint *end, shoulder near, shoulder far)
{
    double complex by_fixes = velocity_by_fixes(self, near, far);
    double seconds = near.share > 0 ? near.share * self->seconds : self->seconds;
    double speed =
        fabs((double)end->course[isnan(end->course[GNSS]) ? WHEELS : GNSS]) / KMH_PER_M_S;
    double pace = cabs(by_fixes), doubt_m_s = 3 + seconds + pace / 4;
    if (!(fabs(speed - pace) <= doubt_m_s) || pace == 0)
        return by_fixes;
    double complex by_speed = by_fixes / pace * speed;
    double heading = (double)end->course[HEADING] * M_PI / 180;
    double complex by_heading = speed * CMPLX(sin(heading), cos(heading));
    if (speed < HEADING_M_S || !(cabs(by_heading - by_speed) <= doubt_m_s))
        return by_speed;
    return by_speed + (by_heading - by_speed) * CLAMP(seconds / 2, 0.5, 1);
}

bool route_find_leg(const route *self, const leg_query *query, leg *found)
{
    const waypoint *points = self->points, *last = points + self->count;
    for (const waypoint *end = points; end + 1 < last; end++) {
        const waypoint *start = end + 1;
        if (llabs(end->time_us - query->to_us) > query->within_us ||
            llabs(start->time_us - query->from_us) > query->within_us || isnan(start->lon) ||
            isnan(end->lon) || fabs(start->lat) > 89)
            continue;
        *found = (leg){*start, seconds_between(start, end),
                       METRES_PER_DEGREE * cos(start->lat * M_PI / 180)};
        found->end_m = step_m(found, start, end);
        shoulder before =
            shoulder_of(found, start + 1 < last ? start + 1 : NULL, start, query->near_us);
        shoulder after = shoulder_of(found, end, end > points ? end - 1 : NULL, query->near_us);
        found->leaving_m_s = velocity_at(found, start, before, after);
        found->arriving_m_s = velocity_at(found, end, after, before);
        return true;
    }
    return false;
}

static double complex place_m(const leg *self, double share)
{
    double complex leaving = self->leaving_m_s * self->seconds - self->end_m;
    double complex arriving = self->arriving_m_s * self->seconds - self->end_m;
    return self->end_m * share + share * (1 - share) * (leaving * (1 - share) - arriving * share);
}

double leg_degrees_at(const leg *self, signal_role axis, int64_t time_us)
{
    double complex place =
        place_m(self, (double)(time_us - self->start.time_us) / SECOND_US / self->seconds);
    return axis == ROLE_LAT ? self->start.lat + cimag(place) / METRES_PER_DEGREE
                            : self->start.lon + creal(place) / self->east_m;
}

double leg_surplus_kmh(const leg *self)
{
    double length_m = 0;
    for (int step = 0; step < ARC_STEPS; step++)
        length_m +=
            cabs(place_m(self, (step + 1.0) / ARC_STEPS) - place_m(self, (double)step / ARC_STEPS));
    double at_ends_m_s = (cabs(self->leaving_m_s) + cabs(self->arriving_m_s)) / 2;
    return (length_m / self->seconds - at_ends_m_s) * KMH_PER_M_S;
}
