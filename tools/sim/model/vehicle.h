/* One simulated vehicle. Its fields are the ground truth; sensors.h gives what it reports.
 *
 * The same seed, index and steps always give the same drive. A plain value of a few hundred bytes,
 * which owns nothing, does no I/O and reads no clock.
 */
#pragma once

#include "tools/sim/model/driver.h"
#include "tools/sim/model/incidents.h"
#include "tools/sim/model/powertrain.h"

struct sim_vehicle {
    int64_t elapsed_us;
    route way;
    driver person;
    powertrain engine;
    pose pose;
    double altitude_m, slope;
    double speed_mps, accel_mps2;
    double odometer_m;
    uint64_t sensor_seed;
    sim_incidents incidents;
};

/* Parked and cold, with a trip about to start. `index` tells the vehicles of one fleet apart. */
sim_vehicle sim_vehicle_start(uint64_t seed, uint32_t index);
void sim_vehicle_advance(sim_vehicle *self, int64_t duration_us);

static inline bool sim_vehicle_ignition(const sim_vehicle *self)
{
    return self->person.activity != DRIVER_AWAY;
}
