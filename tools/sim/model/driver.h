/* The person at the wheel: starts trips, keeps to a speed, slows for turns and lights, and parks.
 */
#pragma once

#include "tools/sim/model/route.h"

typedef struct {
    float speed_factor; /* of the limit */
    float accel_mps2, brake_mps2, corner_mps2;
} driver_style;

typedef enum {
    DRIVER_AWAY, /* the ignition is off */
    DRIVER_STARTING,
    DRIVER_DRIVING,
    DRIVER_ARRIVED,
} driver_activity;

typedef struct {
    prng random;
    int64_t until_us; /* when any activity but driving ends */
    driver_style style;
    float pace;       /* of the style's speed; it wanders with the traffic */
    uint8_t activity; /* a driver_activity */
    bool has_passenger;
} driver;

/* With a style of its own, and about to start a trip. */
driver driver_start(uint64_t seed);

/* Moves on to `now_us`, `step_s` after the last call. Gives the acceleration that it wants. */
double driver_step(driver *self, route *way, double speed_mps, int64_t now_us, double step_s);
