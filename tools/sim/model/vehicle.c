#include "tools/sim/model/vehicle.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tools/sim/model/noise.h"

#define LONGEST_STEP_US (250 * MILLISECOND_US)
#define PEDAL_LAG_S 0.3

sim_vehicle sim_vehicle_start(uint64_t seed, uint32_t index)
{
    prng fleet = {seed};
    prng random = {prng_next(&fleet) + index};
    sim_vehicle self = {0};
    self.way = route_start(prng_next(&random));
    self.person = driver_start(prng_next(&random));
    self.sensor_seed = prng_next(&random);
    self.odometer_m = noise_between(&random, 5e6, 180e6);
    self.engine = powertrain_start(&random, self.odometer_m / 1000);
    self.pose = route_pose(&self.way);
    self.altitude_m = city_altitude_m(self.pose.at);
    return self;
}

static void move(sim_vehicle *self, double wanted_mps2, double step_s)
{
    double before_mps = self->speed_mps;
    self->accel_mps2 = lag(self->accel_mps2, wanted_mps2, step_s / PEDAL_LAG_S);
    self->speed_mps += self->accel_mps2 * step_s;
    if (self->speed_mps <= 0)
        self->speed_mps = self->accel_mps2 = 0;

    double distance_m = (before_mps + self->speed_mps) / 2 * step_s;
    if (distance_m == 0)
        return;
    self->odometer_m += distance_m;
    route_advance(&self->way, distance_m);
    self->pose = route_pose(&self->way);
    double altitude_m = city_altitude_m(self->pose.at);
    self->slope = (altitude_m - self->altitude_m) / MAX(distance_m, 1e-6);
    self->altitude_m = altitude_m;
}

static void step(sim_vehicle *self, int64_t step_us)
{
    double step_s = (double)step_us / SECOND_US;
    self->elapsed_us += step_us;
    double wanted_mps2 =
        driver_step(&self->person, &self->way, self->speed_mps, self->elapsed_us, step_s);
    if (self->incidents.plan)
        wanted_mps2 = sim_incidents_step(self, wanted_mps2, step_us);
    move(self, wanted_mps2, step_s);
    powertrain_load load = {
        .ignition = sim_vehicle_ignition(self),
        .in_gear = self->person.activity == DRIVER_DRIVING,
        .speed_mps = self->speed_mps,
        .accel_mps2 = self->accel_mps2,
        .slope = self->slope,
    };
    powertrain_step(&self->engine, &load, step_s);
}

void sim_vehicle_advance(sim_vehicle *self, int64_t duration_us)
{
    for (; duration_us > 0; duration_us -= LONGEST_STEP_US)
        step(self, MIN(duration_us, LONGEST_STEP_US));
}
