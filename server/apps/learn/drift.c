#include "server/apps/learn/drift.h"

#include "common/base/memory.h"

#include <math.h>

#define STRETCH_KM 20.0
#define LEAST_DEVIATION 0.04 /* so that a very steady vehicle raises no alarm for a trifle */
#define SPEED_RIDGE 0.05

/* In deviations: what a stretch may be off for free, the most that one counts, and the alarm. */
#define SLACK 0.75
#define LARGEST_STEP 3.0
#define ALARM_SUM 7.0

enum { WARM_UP_STRETCHES = 20, LEARNED_STRETCHES = 100 };

static void learn_normal(drift *self, double speed, double use)
{
    double speed_gap = speed - self->speed, use_gap = use - self->use;
    self->count++;
    self->speed += speed_gap / self->count;
    self->use += use_gap / self->count;
    self->speed_speed += speed_gap * (speed - self->speed);
    self->speed_use += speed_gap * (use - self->use);
    self->use_use += use_gap * (use - self->use);
}

static bool departs(drift *self, const drift_trip *stretch, double speed, double use,
                    drift_alarm *alarm)
{
    double slope = self->speed_use / (self->speed_speed + SPEED_RIDGE);
    double variance = MAX(self->use_use - slope * self->speed_use, 0) / (self->count - 2);
    double usual = self->use + slope * (speed - self->speed);
    /* Less is known of a speed that it has seldom driven at. */
    double doubt = pow(speed - self->speed, 2) / (self->speed_speed + SPEED_RIDGE);
    double deviation = MAX(sqrt(variance), LEAST_DEVIATION) * sqrt(1 + 1 / self->count + doubt);
    double step = CLAMP((use - usual) / deviation, -LARGEST_STEP, LARGEST_STEP);
    for (int i = 0; i < 2; i++) {
        drift_side *side = &self->sides[i];
        side->sum += (i ? -step : step) - SLACK;
        side->usual += exp(usual) * stretch->distance_km;
        side->used += stretch->amount;
        side->distance_km += stretch->distance_km;
        if (side->sum <= 0)
            *side = (drift_side){0};
        if (side->sum >= ALARM_SUM) {
            *alarm = (drift_alarm){100 * side->usual / side->distance_km,
                                   100 * side->used / side->distance_km, side->distance_km};
            return true;
        }
    }
    return false;
}

bool drift_learn(drift *self, const drift_trip *trip, drift_alarm *alarm)
{
    drift_trip stretch = self->stretch;
    if (trip->end_us <= stretch.end_us ||
        !(trip->distance_km > 0 && trip->hours > 0 && trip->amount > 0))
        return false;
    stretch = (drift_trip){trip->end_us, stretch.distance_km + trip->distance_km,
                           stretch.hours + trip->hours, stretch.amount + trip->amount};
    self->stretch = stretch;
    if (stretch.distance_km < STRETCH_KM)
        return false;
    self->stretch = (drift_trip){trip->end_us};
    double speed = log(stretch.distance_km / stretch.hours);
    double use = log(stretch.amount / stretch.distance_km);
    if (self->count >= WARM_UP_STRETCHES && departs(self, &stretch, speed, use, alarm)) {
        *self = (drift){.stretch.end_us = trip->end_us};
        return true;
    }
    bool is_suspect = MAX(self->sides[0].sum, self->sides[1].sum) > LARGEST_STEP;
    if (self->count < LEARNED_STRETCHES && !is_suspect)
        learn_normal(self, speed, use);
    return false;
}
