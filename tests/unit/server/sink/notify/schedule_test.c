#include "common/base/clock.h"
#include "server/sink/notify/schedule.h"
#include "tests/support/unit.h"

#include <stdio.h>

static int64_t when(const time_zone *zone, const char *text)
{
    int64_t time_us = 0;
    assert_true(time_zone_parse(zone, text, &time_us, &(error){0}));
    return time_us;
}

/* For a rule made at `start` that runs from `resume` to `end`: "PERIOD@HH:MM" in UTC for each. */
static const char *sent(period_kind period, int64_t at_us, const char *start, const char *resume,
                        const char *end)
{
    static char list[512];
    size_t length = 0;
    time_zone *zone = time_zone_open("Europe/Berlin", &(error){0});
    const schedule times = {zone, period, at_us};
    int64_t reported_us = schedule_latest(&times, when(zone, start)).to_us;
    *list = '\0';
    for (int64_t now_us = when(zone, resume); now_us < when(zone, end); now_us += 15 * MINUTE_US) {
        for (report_span span; schedule_next(&times, reported_us, now_us, &span);) {
            char name[PERIOD_NAME_SIZE];
            period_name(zone, period, span.from_us, name);
            length += (size_t)snprintf(list + length, sizeof list - length, "%s@%02d:%02d ", name,
                                       (int)(now_us % DAY_US / HOUR_US),
                                       (int)(now_us % HOUR_US / MINUTE_US));
            reported_us = span.to_us;
        }
    }
    time_zone_close(zone);
    return list;
}

TEST(a_report_keeps_its_local_time_across_summer_time)
{
    assert_string_equal(sent(PERIOD_DAY, 7 * HOUR_US, "2026-03-28", "2026-03-28", "2026-03-31"),
                        "2026-03-27@06:00 2026-03-28@05:00 2026-03-29@05:00 ");
    int64_t half_past_two_us = 150 * MINUTE_US; /* which one day lacks, and another has twice */
    assert_string_equal(
        sent(PERIOD_DAY, half_past_two_us, "2026-03-29", "2026-03-29", "2026-03-30"),
        "2026-03-28@01:00 ");
    assert_string_equal(
        sent(PERIOD_DAY, half_past_two_us, "2026-10-25", "2026-10-25", "2026-10-26"),
        "2026-10-24@00:30 ");
}

TEST(weeks_and_months_are_reported_on_the_day_after)
{
    assert_string_equal(sent(PERIOD_WEEK, 7 * HOUR_US, "2026-12-30", "2026-12-30", "2027-01-05"),
                        "2026-W53@06:00 ");
    assert_string_equal(sent(PERIOD_MONTH, 0, "2026-12-30", "2026-12-30", "2027-01-05"),
                        "2026-12@23:00 ");
}

TEST(after_a_long_stop_the_newest_seven_follow)
{
    assert_string_equal(
        sent(PERIOD_DAY, 7 * HOUR_US, "2026-01-01", "2026-01-20 12:00", "2026-01-21"),
        "2026-01-13@11:00 2026-01-14@11:00 2026-01-15@11:00 2026-01-16@11:00 2026-01-17@11:00 "
        "2026-01-18@11:00 2026-01-19@11:00 ");
}

RUN_TESTS(cmocka_unit_test(a_report_keeps_its_local_time_across_summer_time),
          cmocka_unit_test(weeks_and_months_are_reported_on_the_day_after),
          cmocka_unit_test(after_a_long_stop_the_newest_seven_follow))
