#include "agent/source/stamp_clock.h"

#include "common/base/clock.h"
#include "tests/support/unit.h"

#define UTC_US (1700000000 * SECOND_US)

static int64_t convert(const stamp_clock *clock, int64_t utc_us)
{
    return stamp_clock_convert(clock, (uint32_t)(utc_us / SECOND_US),
                               (uint32_t)(utc_us % SECOND_US));
}

TEST(a_stamp_keeps_its_age_also_where_32_bits_of_seconds_run_over)
{
    for (int bits = 30; bits <= 32; bits++) {
        int64_t utc_us = (INT64_C(1) << bits) * SECOND_US + 100;
        stamp_clock clock = {0};
        stamp_clock_observe(&clock, HOUR_US, utc_us);
        assert_int_equal(convert(&clock, utc_us - 40), HOUR_US - 40);
        assert_int_equal(convert(&clock, utc_us - 2500000), HOUR_US - 2500000);
    }
}

TEST(frames_from_both_sides_of_a_clock_step_keep_their_times)
{
    static const int64_t STEPS_US[] = {SECOND_US, -SECOND_US, 400 * DAY_US, -400 * DAY_US};
    for (size_t i = 0; i < sizeof STEPS_US / sizeof *STEPS_US; i++) {
        stamp_clock clock = {0};
        stamp_clock_observe(&clock, HOUR_US, UTC_US);
        stamp_clock_observe(&clock, HOUR_US + 10000, UTC_US + 10000 + STEPS_US[i]);
        assert_int_equal(convert(&clock, UTC_US + 2000), HOUR_US + 2000);
        assert_int_equal(convert(&clock, UTC_US + 8000 + STEPS_US[i]), HOUR_US + 8000);
        stamp_clock_observe(&clock, HOUR_US + 20000, UTC_US + 20000 + STEPS_US[i]);
        assert_int_equal(convert(&clock, UTC_US + 15000 + STEPS_US[i]), HOUR_US + 15000);
    }
}

RUN_TESTS(cmocka_unit_test(a_stamp_keeps_its_age_also_where_32_bits_of_seconds_run_over),
          cmocka_unit_test(frames_from_both_sides_of_a_clock_step_keep_their_times))
