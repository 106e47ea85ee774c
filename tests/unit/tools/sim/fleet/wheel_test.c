#include "tools/sim/fleet/wheel.h"

#include "common/base/clock.h"
#include "common/base/random.h"
#include "tests/support/unit.h"

TEST(each_timer_goes_off_once_in_the_millisecond_it_was_last_set_for)
{
    enum { COUNT = 500 };
    int64_t start_us = 7 * DAY_US, due_us[COUNT];
    prng random = {1};
    wheel *timers = wheel_new(COUNT, start_us);
    for (uint32_t i = 0; i < 3 * COUNT; i++) {
        due_us[i % COUNT] = start_us + prng_between(&random, 1, 4 * SECOND_US);
        wheel_set(timers, i % COUNT, due_us[i % COUNT]);
    }
    uint32_t timer = 0;
    for (int i = 0; i < COUNT; i++) {
        int64_t now_us = wheel_due_us(timers);
        assert_true(wheel_pop(timers, now_us, &timer));
        assert_in_range(now_us - due_us[timer], 0, MILLISECOND_US - 1);
        due_us[timer] = 0;
    }
    assert_false(wheel_pop(timers, start_us + MINUTE_US, &timer));
    wheel_free(timers);
}

TEST(a_timer_that_is_always_overdue_does_not_starve_another)
{
    wheel *timers = wheel_new(2, 0);
    wheel_set(timers, 0, 0);
    wheel_set(timers, 1, INT64_MAX);
    uint32_t timer = 0;
    while (wheel_pop(timers, MINUTE_US, &timer) && timer == 0)
        wheel_set(timers, 0, 0);
    assert_int_equal(timer, 1);
    wheel_free(timers);
}

RUN_TESTS(cmocka_unit_test(each_timer_goes_off_once_in_the_millisecond_it_was_last_set_for),
          cmocka_unit_test(a_timer_that_is_always_overdue_does_not_starve_another))
