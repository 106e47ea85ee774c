#include "agent/run/battery.h"

#include "tests/support/unit.h"

#include <math.h>

static const power_settings CAR = {.sleep_below_v = 11.8, .wake_above_v = 12.8};

TEST(a_battery_that_recovers_a_little_starts_no_cycle)
{
    battery_guard guard = {0};
    assert_false(battery_allows(&guard, &CAR, 12.3, 0));
    assert_true(battery_allows(&guard, &CAR, 14.1, SECOND_US));
    assert_true(battery_allows(&guard, &CAR, 12.0, HOUR_US));
    assert_false(battery_allows(&guard, &CAR, 11.7, HOUR_US + MINUTE_US));
    assert_false(battery_allows(&guard, &CAR, 12.3, 2 * HOUR_US));
}

TEST(cranking_or_a_broken_sensor_does_not_stop_the_agent)
{
    battery_guard guard = {0};
    assert_true(battery_allows(&guard, &CAR, NAN, 0));
    assert_true(battery_allows(&guard, &CAR, 9.0, 3 * SECOND_US));
}

RUN_TESTS(cmocka_unit_test(a_battery_that_recovers_a_little_starts_no_cycle),
          cmocka_unit_test(cranking_or_a_broken_sensor_does_not_stop_the_agent))
