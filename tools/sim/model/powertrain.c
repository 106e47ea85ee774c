#include "tools/sim/model/powertrain.h"

#include "common/base/memory.h"
#include "tools/sim/model/city.h"
#include "tools/sim/model/noise.h"

#define MASS_KG 1700.0
#define GRAVITY_MPS2 9.81
#define ROLLING_RESISTANCE 0.012
#define DRAG_N_PER_MPS2 0.55
#define MOST_FORCE_N 6000.0
#define MOST_POWER_W 90000.0
#define IDLE_RPM 780.0
#define AMBIENT_CELSIUS 15.0
#define THERMOSTAT_CELSIUS 88.0

enum { TOP_GEAR = 6 };
static const double RPM_PER_KMH[TOP_GEAR + 1] = {0, 118, 68, 45, 33, 26, 21};

powertrain powertrain_start(prng *random, double odometer_km)
{
    return (powertrain){
        .coolant_celsius = AMBIENT_CELSIUS,
        .battery_v = 12.5,
        .tank_l = POWERTRAIN_TANK_L * noise_between(random, 0.3, 0.95),
        .fuel_used_l = odometer_km * 0.1,
        .running_h = odometer_km / 35,
    };
}

static double wheel_force_n(const powertrain_load *load)
{
    if (load->speed_mps == 0)
        return 0;
    return MASS_KG * (load->accel_mps2 + GRAVITY_MPS2 * (ROLLING_RESISTANCE + load->slope)) +
           DRAG_N_PER_MPS2 * load->speed_mps * load->speed_mps;
}

static void shift(powertrain *self, const powertrain_load *load)
{
    double geared_rpm = load->speed_mps * KMH_PER_MPS * RPM_PER_KMH[self->gear];
    if (!load->in_gear)
        self->gear = 0;
    else if (self->gear == 0 ||
             (self->gear < TOP_GEAR && geared_rpm > 2100 + 14 * self->throttle_percent))
        self->gear++;
    else if (self->gear > 1 && geared_rpm < 1150)
        self->gear--;
}

static void run_engine(powertrain *self, const powertrain_load *load, double step_s)
{
    double force_n = wheel_force_n(load), pull_n = MAX(force_n, 0);
    double available_n = MIN(MOST_FORCE_N, MOST_POWER_W / MAX(load->speed_mps, 1));
    self->throttle_percent = MIN(100 * pull_n / available_n, 100);

    double geared_rpm = load->speed_mps * KMH_PER_MPS * RPM_PER_KMH[self->gear];
    double slipping_rpm = IDLE_RPM + 10 * self->throttle_percent;
    self->rpm = lag(self->rpm, MAX(geared_rpm, slipping_rpm), step_s / 0.2);

    bool overrun = force_n < 0 && self->rpm > 1300; /* the injectors are shut */
    self->fuel_rate_lph = overrun ? 0 : self->rpm / 1000 + 0.27 * pull_n * load->speed_mps / 1000;
    double burnt_l = self->fuel_rate_lph * step_s / 3600;
    self->fuel_used_l += burnt_l;
    self->tank_l = MAX(self->tank_l - burnt_l, 0);
    self->running_h += step_s / 3600;

    double radiator = 0.08 * MAX(self->coolant_celsius - THERMOSTAT_CELSIUS, 0);
    self->coolant_celsius += (0.06 + 0.03 * self->fuel_rate_lph - radiator) * step_s;
    self->battery_v = lag(self->battery_v, 14.2, step_s / 2);
}

static void rest(powertrain *self, double step_s)
{
    self->rpm = self->throttle_percent = self->fuel_rate_lph = 0;
    self->coolant_celsius = lag(self->coolant_celsius, AMBIENT_CELSIUS, step_s / 2400);
    self->battery_v = lag(self->battery_v, 12.5, step_s / 20);
    if (self->tank_l < 0.1 * POWERTRAIN_TANK_L)
        self->tank_l = 0.95 * POWERTRAIN_TANK_L;
}

void powertrain_step(powertrain *self, const powertrain_load *load, double step_s)
{
    shift(self, load);
    if (load->ignition)
        run_engine(self, load, step_s);
    else
        rest(self, step_s);
}
