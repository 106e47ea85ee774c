#include "tools/sim/model/signals.h"

#include <math.h>

static signal_label GEARS[] = {{0, "Park"},   {1, "First"}, {2, "Second"}, {3, "Third"},
                               {4, "Fourth"}, {5, "Fifth"}, {6, "Sixth"}};
static signal_label OFF_ON[] = {{0, "Off"}, {1, "On"}};
static signal_label SEAT[] = {{0, "Free"}, {1, "Occupied"}};

#define ROW(name, unit, factor, offset, type, bits, kind, ...)                                     \
    {                                                                                              \
        name, "", "sim", unit, factor, offset, SIGNAL_##type, SIGNAL_##kind, bits, __VA_ARGS__     \
    }

const signal_def SIM_SIGNALS[SIM_SIGNAL_COUNT] = {
    [SIM_LAT] = ROW("lat", "degrees", 1e-6, 0, SIGNED, 28, LATITUDE),
    [SIM_LON] = ROW("lon", "degrees", 1e-6, 0, SIGNED, 29, LONGITUDE),
    [SIM_HEADING] = ROW("heading", "degrees", 0.1, 0, UNSIGNED, 12, ANGLE),
    [SIM_ALTITUDE] = ROW("altitude", "m", 0.1, -500, UNSIGNED, 16, PHYSICAL),
    [SIM_GNSS_SPEED] = ROW("gnss_speed", "km/h", 0.1, 0, UNSIGNED, 12, PHYSICAL),
    [SIM_SPEED] = ROW("speed", "km/h", 0.01, 0, UNSIGNED, 15, PHYSICAL),
    [SIM_ACCEL_X] = ROW("accel_x", "m/s²", 0.01, 0, SIGNED, 12, PHYSICAL),
    [SIM_ACCEL_Y] = ROW("accel_y", "m/s²", 0.01, 0, SIGNED, 12, PHYSICAL),
    [SIM_ODOMETER] = ROW("odometer", "km", 0.01, 0, UNSIGNED, 28, COUNTER),
    [SIM_RPM] = ROW("rpm", "1/min", 0.25, 0, UNSIGNED, 16, PHYSICAL),
    [SIM_THROTTLE] = ROW("throttle", "%", 0.4, 0, UNSIGNED, 8, PHYSICAL),
    [SIM_GEAR] = ROW("Engine.Gear", "", 1, 0, UNSIGNED, 3, STATE, GEARS, COUNT_OF(GEARS)),
    [SIM_COOLANT] = ROW("coolant", "°C", 1, -40, UNSIGNED, 8, PHYSICAL),
    [SIM_ENGINE_HOURS] = ROW("engine_hours", "h", 0.01, 0, UNSIGNED, 24, COUNTER),
    [SIM_FUEL_RATE] = ROW("fuel_rate", "L/h", 0.05, 0, UNSIGNED, 12, PHYSICAL),
    [SIM_FUEL_LEVEL] = ROW("fuel_level", "%", 0.4, 0, UNSIGNED, 8, PHYSICAL),
    [SIM_FUEL_USED] = ROW("fuel_used", "L", 0.001, 0, UNSIGNED, 32, COUNTER),
    [SIM_BATTERY] = ROW("battery", "V", 0.05, 0, UNSIGNED, 9, PHYSICAL),
    [SIM_IGNITION] = ROW("ignition", "", 1, 0, UNSIGNED, 1, STATE, OFF_ON, COUNT_OF(OFF_ON)),
    [SIM_OCCUPIED] = ROW("occupied", "", 1, 0, UNSIGNED, 1, STATE, SEAT, COUNT_OF(SEAT)),
};

int64_t sim_signal_lowest_raw(const signal_def *signal)
{
    return signal->type == SIGNAL_SIGNED ? -(INT64_C(1) << (signal->bits - 1)) : 0;
}

int64_t sim_signal_highest_raw(const signal_def *signal)
{
    return sim_signal_lowest_raw(signal) + (INT64_C(1) << signal->bits) - 1;
}

uint64_t sim_signal_raw(sim_signal signal, double value)
{
    const signal_def *def = &SIM_SIGNALS[signal];
    int64_t raw = llround((value - def->offset) / def->factor);
    return (uint64_t)CLAMP(raw, sim_signal_lowest_raw(def), sim_signal_highest_raw(def));
}
