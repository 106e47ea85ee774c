#include "server/stream/repair/fill.h"

#include "server/stream/value.h"

#include <math.h>

enum { MEAN_STEPS = 8 };

/* More than this by the second of the gap, and the fixes are wrong. */
#define MOST_SURPLUS_KMH 3.0

static double seconds_of(const gap *hole)
{
    return (double)(hole->to_us - hole->from_us) / SECOND_US;
}

static double rise_of(const gap *hole)
{
    return kind_wraps(hole->kind) ? remainder(hole->to - hole->from, 360) : hole->to - hole->from;
}

/* How far a spline under tension lies off the straight line. That is the expected path of a value
 * whose slope forgets itself in `trend_s`: a cubic where that is long, and the line at 0. */
static double bend_at(const gap *hole, double share)
{
    if (hole->trend_s <= 0 || !isfinite(hole->leaving))
        return 0;
    double seconds = seconds_of(hole), mean = rise_of(hole) / seconds;
    double leaving = hole->leaving - mean;
    double arriving = isfinite(hole->arriving) ? hole->arriving - mean : 0;
    double tension = CLAMP(seconds / hole->trend_s, 0.1, 200), half = tension / 2,
           off = share - 0.5;
    double even = (cosh(half) - cosh(tension * off)) / (tension * sinh(half));
    double odd =
        (sinh(tension * off) - 2 * off * sinh(half)) / (tension * cosh(half) - 2 * sinh(half));
    return seconds * ((leaving - arriving) * even + (leaving + arriving) * odd) / 2;
}

/* What a speed's curve lacks, in the mean, to cover the leg. */
static double lacking_kmh(const gap *hole, const leg *travelled)
{
    double surplus = leg_surplus_kmh(travelled);
    if (MIN(hole->from, hole->to) < 0 || !(fabs(surplus) <= MOST_SURPLUS_KMH * seconds_of(hole)) ||
        MAX(hole->from, hole->to) == 0)
        return 0;
    for (int step = 0; step < MEAN_STEPS; step++)
        surplus -= bend_at(hole, (step + 0.5) / MEAN_STEPS) / MEAN_STEPS;
    return surplus;
}

static double on_circle(double angle, double lowest)
{
    return angle - 360 * floor((angle - lowest) / 360);
}

static double value_at(const gap *hole, const leg *travelled, double lacking, int64_t time_us)
{
    double share = (double)(time_us - hole->from_us) / (double)(hole->to_us - hole->from_us);
    double line = hole->from + rise_of(hole) * share;
    double curve = travelled && hole->role <= ROLE_LON
                       ? leg_degrees_at(travelled, hole->role, time_us)
                       : line + bend_at(hole, share) + lacking * 6 * share * (1 - share);
    switch (hole->kind) {
    case SIGNAL_STATE:
        return hole->from;
    case SIGNAL_COUNTER: /* one that fell was reset, at an unknown time */
        return hole->to < hole->from ? hole->from : line;
    case SIGNAL_ANGLE:
        return on_circle(curve, hole->from < 0 || hole->to < 0 ? -180 : 0);
    case SIGNAL_LONGITUDE:
        return on_circle(curve, -180);
    case SIGNAL_LATITUDE:
        return CLAMP(curve, -90, 90);
    default:
        return CLAMP(curve, hole->lowest, hole->highest);
    }
}

void fill_gap(const gap *hole, const leg *travelled, sample_list *filled)
{
    double lacking = travelled && hole->role > ROLE_LON ? lacking_kmh(hole, travelled) : 0;
    sample made = hole->made;
    for (made.time_us = hole->from_us + hole->beat_us;
         gap_fits(made.time_us, hole->to_us, hole->beat_us); made.time_us += hole->beat_us) {
        made.raw = double_bits(value_at(hole, travelled, lacking, made.time_us));
        array_push(filled, made);
    }
}
