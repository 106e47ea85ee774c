#include "tools/sim/model/driver.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tools/sim/model/noise.h"

#include <math.h>

#define STOP_SHORT_M 3.0    /* of the junction */
#define LATE_BRAKE_MPS2 3.5 /* a light that needs more is passed */
#define HARDEST_BRAKE_MPS2 6.0
#define NO_STOP INFINITY

static int64_t seconds_from(driver *self, int64_t now_us, int low_s, int high_s)
{
    return now_us + prng_between(&self->random, low_s * SECOND_US, high_s * SECOND_US);
}

driver driver_start(uint64_t seed)
{
    driver self = {.random = {seed}, .pace = 1};
    self.style.speed_factor = (float)noise_between(&self.random, 0.9, 1.1);
    self.style.accel_mps2 = (float)noise_between(&self.random, 1.4, 2.2);
    self.style.brake_mps2 = (float)noise_between(&self.random, 1.5, 2.2);
    self.style.corner_mps2 = (float)noise_between(&self.random, 1.7, 2.6);
    return self;
}

static double to_junction_m(const route *way)
{
    return ROUTE_STRAIGHT_M - way->along_m;
}

static double to_parking_m(const route *way)
{
    return ROUTE_STRAIGHT_M / 2 - way->along_m;
}

static void next_activity(driver *self, route *way, int64_t now_us)
{
    self->activity = (uint8_t)((self->activity + 1) % (DRIVER_ARRIVED + 1));
    if (self->activity == DRIVER_STARTING) {
        route_pick_destination(way);
        self->has_passenger = prng_unit(&self->random) < 0.6;
        self->until_us = seconds_from(self, now_us, 1, 4);
    } else if (self->activity == DRIVER_ARRIVED) {
        self->has_passenger = false;
        self->until_us = seconds_from(self, now_us, 5, 20);
    } else if (self->activity == DRIVER_AWAY) {
        self->until_us = seconds_from(self, now_us, 60, 360);
    }
}

/* The steady braking that slows to `target_mps` within `distance_m`. */
static double braking_needed(double speed_mps, double target_mps, double distance_m)
{
    return MAX(speed_mps * speed_mps - target_mps * target_mps, 0) / (2 * MAX(distance_m, 0.5));
}

static double to_stop_m(const route *way, double speed_mps, int64_t now_us)
{
    if (way->last_leg)
        return to_parking_m(way);
    bool stops = to_junction_m(way) > 0 &&
                 city_light_is_red(route_next_junction(way), way->toward, now_us) &&
                 braking_needed(speed_mps, 0, to_junction_m(way)) < LATE_BRAKE_MPS2;
    return stops ? to_junction_m(way) - STOP_SHORT_M : NO_STOP;
}

/* Makes for the cruising speed, and blends into braking as the need nears the style's own. */
static double drive(const driver *self, const route *way, double speed_mps, int64_t now_us)
{
    const driver_style *style = &self->style;
    double stop_m = to_stop_m(way, speed_mps, now_us);
    if (stop_m < 1)
        return -style->brake_mps2;

    double cruise_mps =
        city_speed_limit_mps(way->from, way->toward) * style->speed_factor * self->pace;
    double needed = braking_needed(speed_mps, 0, stop_m);
    if (way->turn) {
        double corner_mps = sqrt(style->corner_mps2 * ROUTE_TURN_RADIUS_M);
        if (to_junction_m(way) > STOP_SHORT_M)
            needed = MAX(needed, braking_needed(speed_mps, corner_mps, to_junction_m(way) - 2));
        else
            cruise_mps = corner_mps;
    }
    double urgency = needed / style->brake_mps2;
    double free_road = CLAMP((cruise_mps - speed_mps) / 3, -style->brake_mps2, style->accel_mps2);
    return MAX(free_road * MAX(1 - urgency, 0) - needed * urgency, -HARDEST_BRAKE_MPS2);
}

double driver_step(driver *self, route *way, double speed_mps, int64_t now_us, double step_s)
{
    bool has_arrived = way->last_leg && speed_mps == 0 && to_parking_m(way) < 1;
    if (self->activity == DRIVER_DRIVING ? has_arrived : now_us >= self->until_us)
        next_activity(self, way, now_us);
    if (self->activity != DRIVER_DRIVING)
        return 0;
    self->pace = 1 + (float)noise_wander(&self->random, self->pace - 1, 0.06, step_s / 20);
    return drive(self, way, speed_mps, now_us);
}
