#include "common/base/clock.h"
#include "server/report/time_zone.h"
#include "tests/support/unit.h"

static error err;

static void assert_period(const char *zone_name, period_kind kind, const char *within,
                          const char *name, const char *start, double hours)
{
    time_zone *zone = time_zone_open(zone_name, &err);
    assert_non_null(zone);
    int64_t time_us, start_us;
    assert_true(time_zone_parse(zone, within, &time_us, &err));
    assert_true(time_zone_parse(zone, start, &start_us, &err));
    assert_int_equal(period_start_us(zone, kind, time_us, 0), start_us);
    assert_int_equal(period_start_us(zone, kind, time_us, 1) - start_us, hours * HOUR_US);
    char spelled[PERIOD_NAME_SIZE];
    period_name(zone, kind, time_us, spelled);
    assert_string_equal(spelled, name);
    time_zone_close(zone);
}

static void assert_day(const char *zone, const char *day, const char *start, double hours)
{
    assert_period(zone, PERIOD_DAY, day, day, start, hours);
}

TEST(days_follow_summer_time)
{
    assert_day("Europe/Berlin", "2025-03-30", "2025-03-29T23:00:00Z", 23);
    assert_day("europe/berlin", "2025-10-26", "2025-10-25T22:00:00Z", 25);
    assert_day("America/New York", "2025-11-02", "2025-11-02T04:00:00Z", 25);
    assert_day("Asia/Kathmandu", "2025-06-01", "2025-05-31T18:15:00Z", 24);
    assert_day("Australia/Lord_Howe", "2025-10-05", "2025-10-04T13:30:00Z", 23.5);
    assert_day("Europe/Berlin", "2045-03-26", "2045-03-25T23:00:00Z", 23);
}

TEST(a_day_may_lack_its_midnight_or_have_two)
{
    assert_day("America/Sao_Paulo", "2018-11-04", "2018-11-04T03:00:00Z", 23);
    assert_day("America/Sao_Paulo", "2018-02-17", "2018-02-17T02:00:00Z", 25);
    assert_day("America/Sao_Paulo", "2018-02-18", "2018-02-18T03:00:00Z", 24);
    assert_day("America/Havana", "2024-11-03", "2024-11-03T04:00:00Z", 25);
}

TEST(weeks_start_on_monday_and_months_on_the_first)
{
    assert_period("Europe/Berlin", PERIOD_WEEK, "2025-03-30 23:59:59", "2025-W13",
                  "2025-03-23T23:00:00Z", 167);
    assert_period("UTC", PERIOD_WEEK, "2024-12-31", "2025-W01", "2024-12-30T00:00:00Z", 168);
    assert_period("Asia/Tokyo", PERIOD_MONTH, "2024-01-31T15:00:00Z", "2024-02",
                  "2024-01-31T15:00:00Z", 29 * 24);
}

TEST(what_is_no_named_zone_is_refused)
{
    const char *const names[] = {"",         "+02:00",         "UTC+2", "Europe", "Mars/Olympus",
                                 "Europe/*", "../zoneinfo/UTC"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        assert_null(time_zone_open(names[i], &err));
        assert_contains(err.text, "such as Europe/Berlin");
    }
}

RUN_TESTS(cmocka_unit_test(days_follow_summer_time),
          cmocka_unit_test(a_day_may_lack_its_midnight_or_have_two),
          cmocka_unit_test(weeks_start_on_monday_and_months_on_the_first),
          cmocka_unit_test(what_is_no_named_zone_is_refused))
