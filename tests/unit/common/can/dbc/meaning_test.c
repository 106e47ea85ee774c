#include "common/can/dbc/meaning.h"
#include "tests/support/unit.h"

TEST(a_kind_follows_from_name_unit_and_size)
{
    static const struct {
        const char *name;
        char *unit;
        double factor;
        uint8_t bits;
        signal_kind kind;
    } CASES[] = {
        {"WHEEL_SPEED_FL", "kph", 0.01, 16, SIGNAL_PHYSICAL},
        {"EngineRPM", "", 1, 16, SIGNAL_PHYSICAL},
        {"StateOfCharge", "%", 0.5, 8, SIGNAL_PHYSICAL},
        {"LONG_ACCEL", "m/s2", 0.01, 24, SIGNAL_PHYSICAL},
        {"HeadingAccuracy", "deg", 0.1, 9, SIGNAL_PHYSICAL},
        {"TripDistance", "km", 0.1, 24, SIGNAL_PHYSICAL},
        {"GPSLatitude", "deg", 1e-6, 28, SIGNAL_LATITUDE},
        {"gps_lon", "°", 1e-6, 29, SIGNAL_LONGITUDE},
        {"Heading", "deg", 0.1, 12, SIGNAL_ANGLE},
        {"ODOMETER", "", 1, 24, SIGNAL_COUNTER},
        {"EngineTotalFuelUsed", "L", 0.5, 32, SIGNAL_COUNTER},
        {"CHECKSUM", "", 1, 8, SIGNAL_STATE},
        {"SpeedCounter", "", 1, 8, SIGNAL_STATE},
        {"SET_SPEED", "km/h", 1, 8, SIGNAL_STATE},
        {"FanSpeed", "", 1, 3, SIGNAL_STATE},
        {"Unknown12", "SED", 1, 8, SIGNAL_STATE},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        signal_def def = {.unit = CASES[i].unit, .factor = CASES[i].factor, .bits = CASES[i].bits};
        if (guess_signal_kind(CASES[i].name, &def) != CASES[i].kind)
            fail_msg("%s is taken for kind %d", CASES[i].name,
                     guess_signal_kind(CASES[i].name, &def));
    }
}

RUN_TESTS(cmocka_unit_test(a_kind_follows_from_name_unit_and_size))
