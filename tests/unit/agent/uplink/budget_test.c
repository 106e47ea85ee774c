#include "agent/uplink/budget.h"

#include "common/base/clock.h"
#include "common/signal/text.h"
#include "tests/support/unit.h"

static int64_t at(const char *text)
{
    int64_t time_us = 0;
    assert_true(parse_time(text, &time_us, &(error){0}));
    return time_us;
}

/* A vehicle that drives `hours` a day, and would use `appetite` times its budget. */
static budget spend_month(double appetite, int hours, unsigned *most_slowdown,
                          int64_t *held_minutes)
{
    enum { MONTHLY = 10000000, MINUTES = 30 * 24 * 60 };
    budget month = {0};
    for (int64_t minute = 0; minute < MINUTES; minute++) {
        budget_set_time(&month, 1, at("2027-04-01T00:00:00Z") + minute * MINUTE_US);
        budget_verdict verdict = budget_judge(&month, MONTHLY);
        *most_slowdown = MAX(*most_slowdown, verdict.slowdown);
        *held_minutes += verdict.hold_live;
        if (minute / 60 % 24 < hours && !verdict.hold_live)
            month.used += (uint64_t)(appetite * MONTHLY / MINUTES * 24 / hours / verdict.slowdown);
    }
    assert_in_range(month.used, (uint64_t)(MIN(appetite, 1) * 0.85 * MONTHLY), MONTHLY);
    return month;
}

TEST(a_vehicle_within_its_budget_is_never_slowed)
{
    unsigned slowdown = 0;
    int64_t held = 0;
    spend_month(0.9, 8, &slowdown, &held);
    assert_int_equal(slowdown, 1);
}

TEST(a_hungry_vehicle_is_slowed_in_time_and_reports_until_the_month_ends)
{
    for (int appetite = 2; appetite <= 50; appetite *= 5) {
        unsigned slowdown = 0;
        int64_t held = 0;
        spend_month(appetite, 8, &slowdown, &held);
        assert_true(slowdown >= (unsigned)appetite);
        assert_int_equal(held, 0);
    }
}

TEST(events_outlast_samples_and_then_all_stops)
{
    budget month = {.used = 960000};
    budget_verdict verdict = budget_judge(&month, 1000000);
    assert_true(verdict.hold_live && verdict.hold_backlog && !verdict.exhausted);
    month.used = 997000;
    assert_true(budget_judge(&month, 1000000).exhausted);
    assert_int_equal(budget_judge(&month, 0).slowdown, 1);
}

TEST(it_resets_on_its_day_or_on_the_last_of_a_short_month)
{
    budget month = {0};
    budget_set_time(&month, 31, at("2027-01-31T00:00:00Z"));
    month.used = 5;
    budget_set_time(&month, 31, at("2027-02-27T23:59:59Z"));
    assert_int_equal(month.used, 5);
    budget_set_time(&month, 31, at("2027-02-28T00:00:00Z"));
    assert_int_equal(month.used, 0);
    month.used = 6;
    budget_set_time(&month, 31, at("2027-02-20T00:00:00Z")); /* a clock that steps back */
    assert_int_equal(month.used, 6);
}

RUN_TESTS(cmocka_unit_test(a_vehicle_within_its_budget_is_never_slowed),
          cmocka_unit_test(a_hungry_vehicle_is_slowed_in_time_and_reports_until_the_month_ends),
          cmocka_unit_test(events_outlast_samples_and_then_all_stops),
          cmocka_unit_test(it_resets_on_its_day_or_on_the_last_of_a_short_month))
