#include "common/base/clock.h"
#include "server/stream/archive/disk_gauge.h"
#include "tests/support/unit.h"

TEST(days_left_follow_the_last_week)
{
    disk_gauge gauge = {.reserve_bytes = 1000};
    disk_gauge_update(&gauge, 0, 0, 49000);
    assert_true(gauge.days_left < 0);
    int64_t size = 0;
    for (int64_t hour = 1; hour <= 24 * 20; hour++) {
        size += hour <= 24 * 10 ? 500 : 100;
        disk_gauge_update(&gauge, hour * HOUR_US, size, 49000);
    }
    assert_float_equal(gauge.days_left, 20, 0.01);
}

TEST(a_full_disk_does_not_flap)
{
    disk_gauge gauge = {.reserve_bytes = 1000};
    const int64_t free_bytes[] = {1000, 999, 1099, 1100, 1000};
    const bool is_full[] = {false, true, true, false, false};
    for (size_t i = 0; i < 5; i++) {
        disk_gauge_update(&gauge, 0, 0, free_bytes[i]);
        assert_int_equal(gauge.is_full, is_full[i]);
    }
}

RUN_TESTS(cmocka_unit_test(days_left_follow_the_last_week),
          cmocka_unit_test(a_full_disk_does_not_flap))
