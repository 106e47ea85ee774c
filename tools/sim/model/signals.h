/* The 20 signals that a simulated vehicle reports. */
#pragma once

#include "common/signal/signal.h"

typedef enum {
    SIM_LAT,
    SIM_LON,
    SIM_HEADING,
    SIM_ALTITUDE,
    SIM_GNSS_SPEED,
    SIM_SPEED,
    SIM_ACCEL_X,
    SIM_ACCEL_Y,
    SIM_ODOMETER,
    SIM_RPM,
    SIM_THROTTLE,
    SIM_GEAR,
    SIM_COOLANT,
    SIM_ENGINE_HOURS,
    SIM_FUEL_RATE,
    SIM_FUEL_LEVEL,
    SIM_FUEL_USED,
    SIM_BATTERY,
    SIM_IGNITION,
    SIM_OCCUPIED,
    SIM_SIGNAL_COUNT,
} sim_signal;

/* By sim_signal. Each has its well-known name, but for the gear, which has none. */
extern const signal_def SIM_SIGNALS[SIM_SIGNAL_COUNT];

/* The nearest value that the signal's bits hold, sign-extended. */
uint64_t sim_signal_raw(sim_signal signal, double value);
int64_t sim_signal_lowest_raw(const signal_def *signal);
int64_t sim_signal_highest_raw(const signal_def *signal);
