/* What a vehicle reports: the truth with a receiver's drift, slosh and noise, as raw integers. */
#pragma once

#include "tools/sim/model/signals.h"
#include "tools/sim/model/vehicle.h"

typedef struct {
    prng random;
    int64_t read_us;
    float east_error_m, north_error_m, up_error_m;
} sim_sensors;

sim_sensors sim_sensors_start(const sim_vehicle *vehicle);
void sim_sensors_read(sim_sensors *self, const sim_vehicle *vehicle,
                      uint64_t raw[SIM_SIGNAL_COUNT]);
