#include "agent/uplink/backoff.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tests/support/unit.h"

TEST(a_fleet_does_not_come_back_in_one_moment)
{
    int tenths[128] = {0};
    for (uint64_t vehicle = 1; vehicle <= 1000; vehicle++) {
        backoff waits = {{vehicle}, 12 * SECOND_US};
        tenths[backoff_delay_us(&waits) / (100 * MILLISECOND_US)]++;
    }
    for (size_t i = 0; i < COUNT_OF(tenths); i++)
        assert_true(tenths[i] < 150);
}

TEST(the_delay_grows_up_to_its_limit)
{
    backoff waits = {{1}, MINUTE_US};
    int64_t longest_us = 0;
    for (int i = 0; i < 200; i++) {
        int64_t delay_us = backoff_delay_us(&waits);
        longest_us = MAX(longest_us, delay_us);
    }
    assert_in_range(longest_us, 50 * SECOND_US, MINUTE_US);
}

TEST(a_key_that_keeps_being_refused_is_tried_a_few_times_an_hour)
{
    backoff waits = {{1}, 12 * SECOND_US};
    for (int64_t now_us = 0; now_us < DAY_US;) {
        waits.refusals++;
        int64_t delay_us = backoff_delay_us(&waits);
        assert_in_range(delay_us, 1, waits.refusals <= 8 ? 12 * SECOND_US : 15 * MINUTE_US);
        now_us += delay_us;
    }
    assert_in_range(waits.refusals, 100, 220);
    waits.refusals = 0;
    assert_in_range(backoff_delay_us(&waits), 1, 12 * SECOND_US);
}

RUN_TESTS(cmocka_unit_test(a_key_that_keeps_being_refused_is_tried_a_few_times_an_hour),
          cmocka_unit_test(a_fleet_does_not_come_back_in_one_moment),
          cmocka_unit_test(the_delay_grows_up_to_its_limit))
