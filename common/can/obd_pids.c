#include "common/can/obd_pids.h"

enum { FIRST_REPLY_ID = 0x7E8, REPLY_ID_STEP = 8, TESTER_ADDRESS = 0xF1 };
#define PHYSICAL_ID 0x18DA0000u /* and then the target's and the source's address */

bool obd_is_reply(const bus_frame *frame)
{
    if (frame->flags & (FRAME_REMOTE | FRAME_ERROR))
        return false;
    return frame->flags & FRAME_EXTENDED
               ? (frame->id & ~0xFFu) == (PHYSICAL_ID | TESTER_ADDRESS << 8)
               : (frame->id & ~7u) == FIRST_REPLY_ID;
}

bool obd_is_request(const bus_frame *frame)
{
    if (frame->flags & FRAME_EXTENDED)
        return frame->id == OBD_EXTENDED_BROADCAST_ID ||
               (frame->id & ~0xFF00u) == (PHYSICAL_ID | TESTER_ADDRESS);
    return frame->id >= OBD_BROADCAST_ID && frame->id < FIRST_REPLY_ID;
}

uint32_t obd_request_id(const bus_frame *reply)
{
    return reply->flags & FRAME_EXTENDED ? PHYSICAL_ID | (reply->id & 0xFF) << 8 | TESTER_ADDRESS
                                         : reply->id - REPLY_ID_STEP;
}

/* clang-format off */
static const uint8_t LENGTHS[256] = {
    [0x00] = 4, 4, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 2, 1, 1, 1,
    [0x10] = 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2,
    [0x20] = 4, 2, 2, 2, 4, 4, 4, 4, 4, 4, 4, 4, 1, 1, 1, 1,
    [0x30] = 1, 2, 2, 1, 4, 4, 4, 4, 4, 4, 4, 4, 2, 2, 2, 2,
    [0x40] = 4, 4, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 4,
    [0x50] = 4, 1, 1, 2, 2, 1, 1, 1, 1, 2, 1, 1, 1, 2, 2, 1,
    [0x60] = 4, 1, 1, 2, 5, 2, 5, 3, 7, 7, 5, 5, 5, 11, 9, 3,
    [0x70] = 10, 6, 5, 5, 5, 7, 7, 5, 9, 9, 7, 7, 9, 1, 1, 13,
    [0x80] = 4, [0x8D] = 1, 1, [0x9D] = 4, 2,
    [0xA0] = 4, [0xA2] = 2, [0xA4] = 4, [0xA6] = 4, [0xC0] = 4, [0xE0] = 4,
};

/* Unit, factor, offset and kind. */
#define CODE "", 1, 0, SIGNAL_STATE
#define MEASURE(unit, factor, offset) unit, factor, offset, SIGNAL_PHYSICAL
#define PERCENT MEASURE("%", 100.0 / 255, 0)
#define TRIM MEASURE("%", 100.0 / 128, -100)
#define TORQUE MEASURE("%", 1, -125)
#define TEMPERATURE MEASURE("°C", 1, -40)
#define GAS_TEMPERATURE MEASURE("°C", 0.1, -40)
#define LAMBDA MEASURE("", 2.0 / 65536, 0)
/* It starts again from 0, so it is no counter. */
#define ELAPSED(unit) unit, 1, 0, SIGNAL_STATE

/* Oxygen sensors: narrow band, and wide band by voltage or by current. */
#define O2_NARROW(n) \
    {0x13 + n, 0, 8, "o2_" #n "_voltage", MEASURE("V", 0.005, 0)}, \
    {0x13 + n, 8, 8, "o2_" #n "_trim", TRIM}
#define O2_WIDE(n) \
    {0x23 + n, 0, 16, "o2_" #n "_wide_lambda", LAMBDA}, \
    {0x23 + n, 16, 16, "o2_" #n "_wide_voltage", MEASURE("V", 8.0 / 65536, 0)}
#define O2_CURRENT(n) \
    {0x33 + n, 0, 16, "o2_" #n "_lambda", LAMBDA}, \
    {0x33 + n, 16, 16, "o2_" #n "_current", MEASURE("mA", 1.0 / 256, -128)}
#define EACH_SENSOR(rows) rows(1), rows(2), rows(3), rows(4), rows(5), rows(6), rows(7), rows(8)

const obd_parameter OBD_PARAMETERS[] = {
    {0x01, 0, 1, "malfunction_lamp", CODE},
    {0x01, 1, 7, "trouble_code_count", CODE},
    {0x03, 0, 8, "fuel_system_1", CODE},
    {0x03, 8, 8, "fuel_system_2", CODE},
    {0x04, 0, 8, "engine_load", PERCENT},
    {0x05, 0, 8, "coolant", TEMPERATURE},
    {0x06, 0, 8, "short_fuel_trim_1", TRIM},
    {0x07, 0, 8, "long_fuel_trim_1", TRIM},
    {0x08, 0, 8, "short_fuel_trim_2", TRIM},
    {0x09, 0, 8, "long_fuel_trim_2", TRIM},
    {0x0A, 0, 8, "fuel_pressure", MEASURE("kPa", 3, 0)},
    {0x0B, 0, 8, "manifold_pressure", MEASURE("kPa", 1, 0)},
    {0x0C, 0, 16, "rpm", MEASURE("1/min", 0.25, 0)},
    {0x0D, 0, 8, "speed", MEASURE("km/h", 1, 0)},
    {0x0E, 0, 8, "timing_advance", MEASURE("degrees", 0.5, -64)},
    {0x0F, 0, 8, "intake_temperature", TEMPERATURE},
    {0x10, 0, 16, "air_flow", MEASURE("g/s", 0.01, 0)},
    {0x11, 0, 8, "throttle", PERCENT},
    {0x12, 0, 8, "secondary_air", CODE},
    {0x13, 0, 8, "o2_sensors_present", CODE},
    EACH_SENSOR(O2_NARROW),
    {0x1C, 0, 8, "standard", CODE},
    {0x1E, 7, 1, "power_take_off", CODE},
    {0x1F, 0, 16, "run_time", ELAPSED("s")},
    {0x21, 0, 16, "distance_with_lamp", ELAPSED("km")},
    {0x22, 0, 16, "rail_pressure_relative", MEASURE("kPa", 0.079, 0)},
    {0x23, 0, 16, "rail_pressure", MEASURE("kPa", 10, 0)},
    EACH_SENSOR(O2_WIDE),
    {0x2C, 0, 8, "egr_commanded", PERCENT},
    {0x2D, 0, 8, "egr_error", TRIM},
    {0x2E, 0, 8, "evap_purge", PERCENT},
    {0x2F, 0, 8, "fuel_level", PERCENT},
    {0x30, 0, 8, "warm_ups_since_clear", CODE},
    {0x31, 0, 16, "distance_since_clear", ELAPSED("km")},
    {0x32, 0, 16, "evap_pressure", MEASURE("Pa", 0.25, 0), .is_signed = true},
    {0x33, 0, 8, "barometric_pressure", MEASURE("kPa", 1, 0)},
    EACH_SENSOR(O2_CURRENT),
    {0x3C, 0, 16, "catalyst_temperature_1_1", GAS_TEMPERATURE},
    {0x3D, 0, 16, "catalyst_temperature_2_1", GAS_TEMPERATURE},
    {0x3E, 0, 16, "catalyst_temperature_1_2", GAS_TEMPERATURE},
    {0x3F, 0, 16, "catalyst_temperature_2_2", GAS_TEMPERATURE},
    {0x42, 0, 16, "battery", MEASURE("V", 0.001, 0)},
    {0x43, 0, 16, "absolute_load", PERCENT},
    {0x44, 0, 16, "commanded_lambda", LAMBDA},
    {0x45, 0, 8, "throttle_relative", PERCENT},
    {0x46, 0, 8, "ambient_temperature", TEMPERATURE},
    {0x47, 0, 8, "throttle_b", PERCENT},
    {0x48, 0, 8, "throttle_c", PERCENT},
    {0x49, 0, 8, "pedal_d", PERCENT},
    {0x4A, 0, 8, "pedal_e", PERCENT},
    {0x4B, 0, 8, "pedal_f", PERCENT},
    {0x4C, 0, 8, "throttle_commanded", PERCENT},
    {0x4D, 0, 16, "time_with_lamp", ELAPSED("min")},
    {0x4E, 0, 16, "time_since_clear", ELAPSED("min")},
    {0x51, 0, 8, "fuel_type", CODE},
    {0x52, 0, 8, "ethanol", PERCENT},
    {0x53, 0, 16, "evap_pressure_absolute", MEASURE("kPa", 0.005, 0)},
    {0x54, 0, 16, "evap_pressure_wide", MEASURE("Pa", 1, 0), .is_signed = true},
    {0x55, 0, 8, "short_secondary_trim_1", TRIM},
    {0x56, 0, 8, "long_secondary_trim_1", TRIM},
    {0x57, 0, 8, "short_secondary_trim_2", TRIM},
    {0x58, 0, 8, "long_secondary_trim_2", TRIM},
    {0x59, 0, 16, "rail_pressure_absolute", MEASURE("kPa", 10, 0)},
    {0x5A, 0, 8, "pedal_relative", PERCENT},
    {0x5B, 0, 8, "soc", PERCENT},
    {0x5C, 0, 8, "oil_temperature", TEMPERATURE},
    {0x5D, 0, 16, "injection_timing", MEASURE("degrees", 1.0 / 128, -210)},
    {0x5E, 0, 16, "fuel_rate", MEASURE("L/h", 0.05, 0)},
    {0x61, 0, 8, "torque_demanded", TORQUE},
    {0x62, 0, 8, "torque", TORQUE},
    {0x63, 0, 16, "torque_reference", "Nm", 1, 0, SIGNAL_STATE},
    {0x66, 8, 16, "air_flow_a", MEASURE("g/s", 1.0 / 32, 0), .support_mask = 1},
    {0x66, 24, 16, "air_flow_b", MEASURE("g/s", 1.0 / 32, 0), .support_mask = 2},
    {0x67, 8, 8, "coolant_1", TEMPERATURE, .support_mask = 1},
    {0x67, 16, 8, "coolant_2", TEMPERATURE, .support_mask = 2},
    {0x68, 8, 8, "intake_temperature_1", TEMPERATURE, .support_mask = 1},
    {0x68, 16, 8, "intake_temperature_2", TEMPERATURE, .support_mask = 2},
    {0x78, 8, 16, "exhaust_temperature_1", GAS_TEMPERATURE, .support_mask = 1},
    {0x78, 24, 16, "exhaust_temperature_2", GAS_TEMPERATURE, .support_mask = 2},
    {0x7F, 8, 32, "engine_hours", "h", 1.0 / 3600, 0, SIGNAL_COUNTER, .support_mask = 1},
    {0x8E, 0, 8, "friction_torque", TORQUE},
    {0x9D, 0, 16, "fuel_mass_rate", MEASURE("g/s", 0.02, 0)},
    {0x9E, 0, 16, "exhaust_flow", MEASURE("kg/h", 0.2, 0)},
    {0xA4, 16, 16, "gear_ratio", "", 0.001, 0, SIGNAL_STATE, .support_mask = 2},
    {0xA6, 0, 32, "odometer", "km", 0.1, 0, SIGNAL_COUNTER},
};
/* clang-format on */

const size_t OBD_PARAMETER_COUNT = COUNT_OF(OBD_PARAMETERS);

size_t obd_pid_length(uint8_t pid)
{
    return LENGTHS[pid];
}
