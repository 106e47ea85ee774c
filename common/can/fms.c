#include "common/can/fms.h"

/* Unit, factor, offset and kind. */
#define CODE "", 1, 0, SIGNAL_STATE
#define MEASURE(unit, factor, offset) unit, factor, offset, SIGNAL_PHYSICAL
#define TOTAL(unit, factor) unit, factor, 0, SIGNAL_COUNTER
#define PERCENT MEASURE("%", 0.4, 0)
#define TORQUE MEASURE("%", 1, -125)
#define SPEED MEASURE("km/h", 1.0 / 256, 0)
#define TEMPERATURE MEASURE("°C", 1, -40)
#define FINE_TEMPERATURE MEASURE("°C", 1.0 / 32, -273)

const fms_parameter FMS_PARAMETERS[] = {
    {0xF000, 8, 8, "retarder_torque", TORQUE},
    {0xF001, 8, 8, "brake_pedal", PERCENT},
    {0xF003, 8, 8, "throttle", PERCENT},
    {0xF003, 16, 8, "engine_load", MEASURE("%", 1, 0)},
    {0xF004, 16, 8, "torque", TORQUE},
    {0xF004, 24, 16, "rpm", MEASURE("1/min", 0.125, 0)},
    {0xF005, 0, 8, "gear_selected", "", 1, -125, SIGNAL_STATE},
    {0xF005, 24, 8, "gear", "", 1, -125, SIGNAL_STATE},
    {0xF009, 0, 16, "steering_angle", MEASURE("rad", 1.0 / 1024, -31.374)},
    {0xF009, 24, 16, "yaw_rate", MEASURE("rad/s", 1.0 / 8192, -3.92)},
    {0xF009, 40, 16, "accel_y", MEASURE("m/s²", 1.0 / 2048, -15.687)},
    {0xF009, 56, 8, "accel_x", MEASURE("m/s²", 0.1, -12.5)},
    {0xFD09, 32, 32, "fuel_used", TOTAL("L", 0.001)},
    {0xFDA4, 48, 2, "power_take_off_engaged", CODE},
    {0xFE4E, 0, 4, "doors", CODE},
    {0xFE56, 0, 8, "exhaust_fluid_level", PERCENT},
    {0xFE6C, 0, 3, "driver_1_activity", CODE},
    {0xFE6C, 3, 3, "driver_2_activity", CODE},
    {0xFE6C, 6, 2, "in_motion", CODE},
    {0xFE6C, 8, 4, "driver_1_time_warning", CODE},
    {0xFE6C, 12, 2, "driver_1_card", CODE},
    {0xFE6C, 14, 2, "overspeed", CODE},
    {0xFE6C, 16, 4, "driver_2_time_warning", CODE},
    {0xFE6C, 20, 2, "driver_2_card", CODE},
    {0xFE6C, 30, 2, "reversing", CODE},
    {0xFE6C, 48, 16, "tachograph_speed", SPEED},
    {0xFE6C, 48, 16, "speed", SPEED, .stand_in_steps = 1},
    {0xFE70, 16, 16, "combination_weight", "kg", 10, 0, SIGNAL_STATE},
    {0xFEAE, 16, 8, "brake_air_pressure_1", MEASURE("kPa", 8, 0)},
    {0xFEAE, 24, 8, "brake_air_pressure_2", MEASURE("kPa", 8, 0)},
    {0xFEC0, 8, 16, "service_distance", "km", 5, -160635, SIGNAL_STATE},
    {0xFEC1, 0, 32, "odometer", TOTAL("km", 0.005)},
    {PGN_ACTIVE_CODES, 0, 2, "protect_lamp", CODE},
    {PGN_ACTIVE_CODES, 2, 2, "warning_lamp", CODE},
    {PGN_ACTIVE_CODES, 4, 2, "stop_lamp", CODE},
    {PGN_ACTIVE_CODES, 6, 2, "malfunction_lamp", CODE},
    {0xFEE0, 32, 32, "odometer", TOTAL("km", 0.125), .stand_in_steps = 25},
    {0xFEE5, 0, 32, "engine_hours", TOTAL("h", 0.05)},
    {0xFEE8, 0, 16, "heading", MEASURE("degrees", 1.0 / 128, 0)},
    {0xFEE8, 16, 16, "gnss_speed", SPEED},
    {0xFEE8, 48, 16, "altitude", MEASURE("m", 0.125, -2500)},
    {0xFEE9, 32, 32, "fuel_used", TOTAL("L", 0.5), .stand_in_steps = 500},
    {0xFEEE, 0, 8, "coolant", TEMPERATURE},
    {0xFEEE, 8, 8, "fuel_temperature", TEMPERATURE},
    {0xFEEE, 16, 16, "oil_temperature", FINE_TEMPERATURE},
    {0xFEEF, 24, 8, "oil_pressure", MEASURE("kPa", 4, 0)},
    {0xFEEF, 56, 8, "coolant_level", PERCENT},
    {0xFEF1, 2, 2, "parking_brake", CODE},
    {0xFEF1, 8, 16, "speed", SPEED},
    {0xFEF1, 24, 2, "cruise_control", CODE},
    {0xFEF1, 28, 2, "brake", CODE},
    {0xFEF1, 30, 2, "clutch", CODE},
    {0xFEF1, 48, 5, "power_take_off", CODE},
    {0xFEF2, 0, 16, "fuel_rate", MEASURE("L/h", 0.05, 0)},
    {0xFEF2, 16, 16, "fuel_economy", MEASURE("km/L", 1.0 / 512, 0)},
    {PGN_POSITION, 0, 32, "lat", MEASURE("degrees", 1e-7, -210)},
    {PGN_POSITION, 32, 32, "lon", MEASURE("degrees", 1e-7, -210)},
    {0xFEF5, 0, 8, "barometric_pressure", MEASURE("kPa", 0.5, 0)},
    {0xFEF5, 24, 16, "ambient_temperature", FINE_TEMPERATURE},
    {0xFEF6, 8, 8, "boost_pressure", MEASURE("kPa", 2, 0)},
    {0xFEF6, 16, 8, "intake_temperature", TEMPERATURE},
    {0xFEF7, 32, 16, "battery", MEASURE("V", 0.05, 0)},
    {0xFEF7, 48, 16, "battery", MEASURE("V", 0.05, 0), .stand_in_steps = 1},
    {0xFEFC, 8, 8, "fuel_level", PERCENT},
    {0xFEFC, 48, 8, "fuel_level_2", PERCENT},
};

const size_t FMS_PARAMETER_COUNT = COUNT_OF(FMS_PARAMETERS);
