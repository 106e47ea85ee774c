#include "tools/sim/model/sensors.h"

#include "common/base/clock.h"
#include "tools/sim/model/noise.h"

#define GNSS_ERROR_M 1.5
#define GNSS_DRIFT_S 60.0

sim_sensors sim_sensors_start(const sim_vehicle *vehicle)
{
    return (sim_sensors){.random = {vehicle->sensor_seed}, .read_us = vehicle->elapsed_us};
}

static void read_gnss(sim_sensors *self, const sim_vehicle *vehicle, double *values)
{
    prng *random = &self->random;
    double share = (double)(vehicle->elapsed_us - self->read_us) / SECOND_US / GNSS_DRIFT_S;
    self->east_error_m = (float)noise_wander(random, self->east_error_m, GNSS_ERROR_M, share);
    self->north_error_m = (float)noise_wander(random, self->north_error_m, GNSS_ERROR_M, share);
    self->up_error_m = (float)noise_wander(random, self->up_error_m, 2 * GNSS_ERROR_M, share);

    place fix = {vehicle->pose.at.east_m + self->east_error_m,
                 vehicle->pose.at.north_m + self->north_error_m};
    values[SIM_LAT] = city_latitude(fix);
    values[SIM_LON] = city_longitude(fix);
    values[SIM_ALTITUDE] = vehicle->altitude_m + self->up_error_m;
    values[SIM_GNSS_SPEED] = fabs(vehicle->speed_mps + noise_normal(random, 0.08)) * KMH_PER_MPS;
    /* A receiver holds its course at a standstill. */
    double wobble = vehicle->speed_mps > 0.5 ? noise_normal(random, 0.4) : 0;
    double tenths = round((vehicle->pose.heading_degrees + wobble + 360) * 10);
    values[SIM_HEADING] = fmod(tenths, 3600) / 10;
}

static void read_motion(sim_sensors *self, const sim_vehicle *vehicle, double *values)
{
    double speed_mps = vehicle->speed_mps, shake = MIN(speed_mps / 10, 1);
    double lateral_mps2 = speed_mps * speed_mps * vehicle->pose.curvature_per_m;
    values[SIM_SPEED] = speed_mps * KMH_PER_MPS + noise_normal(&self->random, 0.03 * shake);
    values[SIM_ACCEL_X] = vehicle->accel_mps2 + noise_normal(&self->random, 0.08 * shake);
    values[SIM_ACCEL_Y] = lateral_mps2 + noise_normal(&self->random, 0.08 * shake);
    values[SIM_ODOMETER] = vehicle->odometer_m / 1000;

    double slosh = 1.5 * vehicle->accel_mps2 + lateral_mps2 + noise_normal(&self->random, shake);
    slosh += vehicle->incidents.tilt_percent;
    values[SIM_FUEL_LEVEL] = MIN(100 * vehicle->engine.tank_l / POWERTRAIN_TANK_L + slosh, 100);
}

static void read_engine(sim_sensors *self, const powertrain *engine, double *values)
{
    values[SIM_RPM] = engine->rpm + noise_normal(&self->random, engine->rpm > 0 ? 4 : 0);
    values[SIM_THROTTLE] = engine->throttle_percent;
    values[SIM_GEAR] = engine->gear;
    values[SIM_COOLANT] = engine->coolant_celsius;
    values[SIM_ENGINE_HOURS] = engine->running_h;
    values[SIM_FUEL_RATE] = engine->fuel_rate_lph;
    values[SIM_FUEL_USED] = engine->fuel_used_l;
    values[SIM_BATTERY] = engine->battery_v + noise_normal(&self->random, 0.015);
}

void sim_sensors_read(sim_sensors *self, const sim_vehicle *vehicle, uint64_t raw[SIM_SIGNAL_COUNT])
{
    double values[SIM_SIGNAL_COUNT] = {
        [SIM_IGNITION] = sim_vehicle_ignition(vehicle),
        [SIM_OCCUPIED] = vehicle->person.has_passenger,
    };
    read_gnss(self, vehicle, values);
    read_motion(self, vehicle, values);
    read_engine(self, &vehicle->engine, values);
    self->read_us = vehicle->elapsed_us;
    for (sim_signal signal = 0; signal < SIM_SIGNAL_COUNT; signal++)
        raw[signal] = sim_signal_raw(signal, values[signal]);
}
