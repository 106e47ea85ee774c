#include "agent/clock/timekeeper.h"

#include "tests/support/unit.h"

#define NOON_US (INT64_C(1790000000) * SECOND_US)

static void hear_two_fixes(timekeeper *keeper, int64_t offset_us, int64_t boot_us)
{
    timekeeper_hear(keeper, TIME_GNSS, offset_us + boot_us, boot_us);
    timekeeper_hear(keeper, TIME_GNSS, offset_us + boot_us + SECOND_US, boot_us + SECOND_US);
}

TEST(a_clock_that_says_1970_is_not_believed)
{
    timekeeper keeper = {0};
    timekeeper_hear(&keeper, TIME_SYSTEM, 30 * SECOND_US, 30 * SECOND_US);
    assert_int_equal(keeper.source, TIME_UNKNOWN);
    assert_true(timekeeper_needs_server(&keeper, 0));
}

TEST(a_fix_that_is_1024_weeks_early_is_put_right)
{
    timekeeper keeper = {0};
    hear_two_fixes(&keeper, NOON_US - 7168 * DAY_US, SECOND_US);
    assert_int_equal(keeper.offset_us, NOON_US);
}

TEST(one_fix_dated_years_ahead_moves_nothing)
{
    timekeeper keeper = {0};
    timekeeper_hear(&keeper, TIME_GNSS, NOON_US + 900 * DAY_US, SECOND_US);
    assert_int_equal(keeper.source, TIME_UNKNOWN);
    hear_two_fixes(&keeper, NOON_US, 2 * SECOND_US);
    timekeeper_hear(&keeper, TIME_GNSS, NOON_US + 900 * DAY_US, 4 * SECOND_US);
    assert_int_equal(keeper.offset_us, NOON_US);
}

TEST(a_better_source_overrules_a_worse_one_until_it_goes_stale)
{
    timekeeper keeper = {0};
    hear_two_fixes(&keeper, NOON_US + HOUR_US, SECOND_US);
    assert_int_equal(timekeeper_hear(&keeper, TIME_SERVER, NOON_US + MINUTE_US, MINUTE_US),
                     -HOUR_US);
    hear_two_fixes(&keeper, NOON_US + HOUR_US, 2 * MINUTE_US);
    assert_int_equal(keeper.offset_us, NOON_US);
    assert_false(timekeeper_needs_server(&keeper, 2 * MINUTE_US));
    hear_two_fixes(&keeper, NOON_US, DAY_US);
    assert_int_equal(keeper.source, TIME_GNSS);
}

TEST(a_small_difference_is_slewed_and_never_turns_time_back)
{
    timekeeper keeper = {0};
    timekeeper_hear(&keeper, TIME_SERVER, NOON_US, 0);
    assert_int_equal(timekeeper_hear(&keeper, TIME_SERVER, NOON_US - 300000, 0), 0);
    for (int64_t now_us = 2 * SECOND_US; now_us < 20 * MINUTE_US; now_us += 2 * SECOND_US) {
        int64_t before_us = keeper.offset_us;
        timekeeper_slew(&keeper, now_us);
        assert_in_range(before_us - keeper.offset_us, 0, MILLISECOND_US);
    }
    assert_int_equal(keeper.offset_us, NOON_US - 300000);
}

RUN_TESTS(cmocka_unit_test(a_clock_that_says_1970_is_not_believed),
          cmocka_unit_test(a_fix_that_is_1024_weeks_early_is_put_right),
          cmocka_unit_test(one_fix_dated_years_ahead_moves_nothing),
          cmocka_unit_test(a_better_source_overrules_a_worse_one_until_it_goes_stale),
          cmocka_unit_test(a_small_difference_is_slewed_and_never_turns_time_back))
