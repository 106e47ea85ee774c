#include "common/query/matcher.h"
#include "tests/support/queries.h"
#include "tests/support/unit.h"

#include <math.h>
#include <stdio.h>

static const signal_def THOUSANDTHS = {.factor = 0.001, .type = SIGNAL_SIGNED, .bits = 32};

static char found[256];

static void note_match(void *context, const query_match *match)
{
    (void)context;
    size_t length = strlen(found);
    snprintf(found + length, sizeof found - length, "%s%g", length ? " " : "",
             (double)match->event.time_us / 1e6);
}

/* Takes samples such as "0:a=1", "2:b=invalid" and "3:a=outlier". Gives the matches' seconds. */
static const char *run_definition(const Wire__Query *definition, const char *script, bool skips)
{
    query *made = test_query(definition);
    query_group group = {0};
    query_group_add(&group, made);
    matcher *running = matcher_new(&group);
    if (skips)
        matcher_skip_current(running, 0);
    found[0] = '\0';
    char second[16], name[16], value[16];
    for (int used = 0; sscanf(script, " %15[^:]:%15[^=]=%15s%n", second, name, value, &used) == 3;
         script += used) {
        sample next = {llround(strtod(second, NULL) * 1e6),
                       (uint64_t)llround(strtod(value, NULL) * 1000),
                       .quality = value[0] == 'i'   ? QUALITY_INVALID
                                  : value[0] == 'o' ? QUALITY_OUTLIER
                                                    : QUALITY_MEASURED};
        matcher_take(running, &next,
                     &(sample_source){query_group_input(&group, name), &THOUSANDTHS},
                     (match_sink){note_match});
    }
    matcher_flush(running, (match_sink){note_match});
    matcher_free(running);
    query_group_free(&group);
    query_free(made);
    return found;
}

static const char *run(const char *text, const char *script)
{
    Wire__Query definition = test_definition(text);
    return run_definition(&definition, script, false);
}

TEST(arithmetic_and_logic_bind_as_usual)
{
    static const char *const TRUTHS[] = {
        "a + 2 * 3 == 8",
        "(a + 2) * 3 == 12",
        "a - 1 - 1 == 0",
        "8 / a / 2 == 2",
        "-a * -a == 4",
        "abs(1 - a) == 1",
        "sqrt(a * 8) = 4",
        "a",
        "not a < 1",
        "a < 1 and a > 5 or a == 2",
        "a >= 2 and a <= 2 and a != 3",
        "(a > 1) + (a > 0) == 2",
        "(a > 1) == true",
    };
    for (size_t i = 0; i < COUNT_OF(TRUTHS); i++)
        if (strcmp(run(TRUTHS[i], "1:a=2"), "1") != 0)
            fail_msg("%s is not true", TRUTHS[i]);
    assert_string_equal(run("not (a < 1 or a > 1 and a > 5)", "1:a=2 2:a=6 3:a=1"), "1 3");
}

TEST(a_value_equals_the_number_that_it_is_shown_as)
{
    assert_string_equal(run("a == 0.009", "1:a=0.009"), "1");
    assert_string_equal(run("a > 0.009", "1:a=0.009 2:a=0.010"), "2");
}

TEST(a_match_is_told_when_it_begins)
{
    assert_string_equal(run("a > 5", "0:a=6 1:a=7 2:a=5 3:a=9 4:a=9"), "0 3");
    assert_string_equal(run("a > 5", "0:a=6 10:a=6 21:a=6"), "0 21");
}

TEST(what_is_unknown_matches_neither_way)
{
    assert_string_equal(run("a > 0 and not b > 5", "0:a=1 1:b=1 2:b=invalid 3:b=1"), "1 3");
    assert_string_equal(run("a > 0 or b > 5", "0:a=1"), "0");
    assert_string_equal(run("not (a > 5 and b > 5)", "0:a=1"), "0");
    assert_string_equal(run("a > 0 and b > 0", "0:b=1 5:a=0 11:a=1 12:b=1"), "12");
    assert_string_equal(run("1 / a > 0 or not 1 / a > 0 or sqrt(a - 1) >= 0", "0:a=0"), "");
}

TEST(outliers_are_not_read)
{
    assert_string_equal(run("a > 5", "0:a=6 1:a=outlier 2:a=6"), "0");
}

TEST(samples_of_one_time_count_together_in_any_order)
{
    assert_string_equal(run("a > b", "0:a=1 0:b=2 1:a=3 1:b=4"), "");
    assert_string_equal(run("a == 3", "0:a=3 0:a=1 0:a=invalid 1:a=0 2:a=invalid 2:a=1 2:a=3"),
                        "0 2");
    assert_string_equal(run("count(a, 5s) > 1", "0:a=1 0:a=1 1:a=1"), "1");
}

TEST(a_hold_time_needs_an_unbroken_run)
{
    assert_string_equal(run("a > 5 for 2s", "0:a=6 1:a=6 2:a=0 3:a=6 4:a=6 5:a=6 6:a=6"), "5");
    assert_string_equal(run("a > 5 for 2s", "0:a=6 1:a=invalid 2:a=6 3:a=6 4.5:a=6"), "4.5");
    assert_string_equal(run("a > 5 for 2s", "0:a=6 60:a=6 61:a=6"), "");
}

TEST(a_match_within_the_cooldown_is_part_of_the_one_before)
{
    Wire__Query definition = test_definition("a > 5");
    definition.cooldown_us = 3 * SECOND_US;
    assert_string_equal(
        run_definition(&definition, "0:a=6 1:a=0 2:a=6 3:a=0 4:a=6 5:a=0 7:a=6", false), "0 7");
}

TEST(a_match_that_is_skipped_lasts_until_the_condition_is_false)
{
    Wire__Query definition = test_definition("delta(a, 1s) > 0");
    assert_string_equal(run_definition(&definition, "0:a=0 1:a=1 2:a=2 3:a=2 4:a=3", true), "4");
}

TEST(a_window_takes_only_its_own_signals_samples)
{
    assert_string_equal(run("avg(a, 9s) == 2 and b > 2", "0:a=1 1:b=1 2:b=1 3:a=3 4:b=3"), "4");
    assert_string_equal(run("count(a > 5, 9s) == 2", "0:a=6 1:a=1 2:a=1 3:a=6"), "3");
    assert_string_equal(run("max(delta(a, 1s), 3s) > 4", "0:a=0 1:a=5 2:a=5 4:a=5 5:a=11"), "1 5");
    assert_string_equal(run("min(a, 5s, tumbling) > 1", "0:a=1 5:a=2 9:a=3 11:a=0"), "11");
}

TEST(distance_is_in_metres_from_the_vehicle)
{
    const char *berlin = "0:lat=52.52 0:lon=13.405";
    assert_string_equal(run("abs(distance(48.8566, 2.3522) - 877460) < 100", berlin), "0");
    assert_string_equal(run("distance(0, -179.999) < 223", "0:lat=0 1:lon=179.999"), "1");
}

RUN_TESTS(cmocka_unit_test(arithmetic_and_logic_bind_as_usual),
          cmocka_unit_test(a_value_equals_the_number_that_it_is_shown_as),
          cmocka_unit_test(a_match_is_told_when_it_begins),
          cmocka_unit_test(what_is_unknown_matches_neither_way),
          cmocka_unit_test(outliers_are_not_read),
          cmocka_unit_test(samples_of_one_time_count_together_in_any_order),
          cmocka_unit_test(a_hold_time_needs_an_unbroken_run),
          cmocka_unit_test(a_match_within_the_cooldown_is_part_of_the_one_before),
          cmocka_unit_test(a_match_that_is_skipped_lasts_until_the_condition_is_false),
          cmocka_unit_test(a_window_takes_only_its_own_signals_samples),
          cmocka_unit_test(distance_is_in_metres_from_the_vehicle))
