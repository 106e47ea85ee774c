#include "common/signal/well_known.h"

#include <string.h>

const well_known_signal WELL_KNOWN_SIGNALS[] = {
    {"lat", "degrees", SIGNAL_LATITUDE, -90, 90, 0.001, 0.0003, "Vehicle.CurrentLocation.Latitude"},
    {"lon", "degrees", SIGNAL_LONGITUDE, -180, 180, 0.004, 0.0004,
     "Vehicle.CurrentLocation.Longitude"},
    {"heading", "degrees", SIGNAL_ANGLE, -180, 360, 0, 0, "Vehicle.CurrentLocation.Heading"},
    {"altitude", "m", SIGNAL_PHYSICAL, -1000, 9000, 50, 30, "Vehicle.CurrentLocation.Altitude"},
    {"speed", "km/h", SIGNAL_PHYSICAL, -100, 450, 60, 6, "Vehicle.Speed"},
    {"gnss_speed", "km/h", SIGNAL_PHYSICAL, 0, 450, 60, 6, "Vehicle.Speed"},
    {"odometer", "km", SIGNAL_COUNTER, 0, 1e7, 0.2, 1, "Vehicle.TraveledDistance"},
    {"rpm", "1/min", SIGNAL_PHYSICAL, -25000, 25000, 20000, 400,
     "Vehicle.Powertrain.CombustionEngine.Speed"},
    {"ignition", "", SIGNAL_STATE, 0, 1, 0, 0, "Vehicle.LowVoltageSystemState"},
    {"occupied", "", SIGNAL_STATE, 0, 1, 0, 0,
     "Vehicle.Cabin.Seat.Row2.PassengerSide.OccupancyStatus"},
    {"engine_hours", "h", SIGNAL_COUNTER, 0, 1e6, 0.001, 1,
     "Vehicle.Powertrain.CombustionEngine.EngineHours"},
    {"fuel_level", "%", SIGNAL_PHYSICAL, 0, 102, 0, 40,
     "Vehicle.Powertrain.FuelSystem.RelativeLevel"},
    {"soc", "%", SIGNAL_PHYSICAL, 0, 102, 1, 3,
     "Vehicle.Powertrain.TractionBattery.StateOfCharge.Current"},
    {"throttle", "%", SIGNAL_PHYSICAL, 0, 102, 0, 102, "Vehicle.Chassis.Accelerator.PedalPosition"},
    {"fuel_rate", "L/h", SIGNAL_PHYSICAL, 0, 1000, 0, 100, "Vehicle.OBD.FuelRate"},
    {"coolant", "°C", SIGNAL_PHYSICAL, -60, 200, 10, 8,
     "Vehicle.Powertrain.CombustionEngine.EngineCoolant.Temperature"},
    {"battery", "V", SIGNAL_PHYSICAL, 0, 64, 0, 10, "Vehicle.LowVoltageBattery.CurrentVoltage"},
    {"accel_x", "m/s²", SIGNAL_PHYSICAL, -2000, 2000, 0, 2000, "Vehicle.Acceleration.Longitudinal"},
    {"accel_y", "m/s²", SIGNAL_PHYSICAL, -2000, 2000, 0, 2000, "Vehicle.Acceleration.Lateral"},
    {"accel_z", "m/s²", SIGNAL_PHYSICAL, -2000, 2000, 0, 2000, "Vehicle.Acceleration.Vertical"},
    {"fuel_used", "L", SIGNAL_COUNTER, 0, 1e8, 0.3, 1,
     "Vehicle.Powertrain.FuelSystem.ConsumptionSinceStart"},
    {0},
};

const well_known_signal *well_known_find(const char *name)
{
    for (const well_known_signal *known = WELL_KNOWN_SIGNALS; known->name; known++)
        if (strcmp(known->name, name) == 0)
            return known;
    return NULL;
}
