/* A petrol van's engine, six gears, tank, cooling and battery. They follow the motion. */
#pragma once

#include "common/base/random.h"

#include <stdbool.h>

#define POWERTRAIN_TANK_L 70.0

typedef struct {
    double rpm, throttle_percent, coolant_celsius, battery_v;
    double fuel_rate_lph, tank_l;
    double fuel_used_l, running_h; /* since it was built */
    uint8_t gear;                  /* 0 is park */
} powertrain;

typedef struct {
    bool ignition, in_gear;
    double speed_mps, accel_mps2;
    double slope; /* rise over distance */
} powertrain_load;

/* Cold, with the wear of `odometer_km`. */
powertrain powertrain_start(prng *random, double odometer_km);
/* A tank that is low while the ignition is off gets filled. */
void powertrain_step(powertrain *self, const powertrain_load *load, double step_s);
