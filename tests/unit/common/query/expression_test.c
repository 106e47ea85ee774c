#include "common/base/buffer.h"
#include "common/query/expression.h"
#include "tests/support/unit.h"

static void assert_refused(const char *text, const char *complaint)
{
    expression parsed;
    error err;
    if (expression_parse(text, &parsed, &err))
        fail_msg("%s was accepted", text);
    assert_contains(err.text, complaint);
}

TEST(an_error_points_at_its_column)
{
    static const char *const CASES[][2] = {
        {"", "column 1: expected a signal"},
        {"speed >", "column 8: expected a signal, a number or a function, but the expression ends"},
        {"speed > 1 and", "column 14:"},
        {"speed > 100 km/h", "column 13: expected an operator or \"for\", got km"},
        {"speed > 100km", "column 9: expected a number without a unit"},
        {"speed > 1,5", "column 10:"},
        {"distance(1, 2) < 500m", "column 18: a time stands only"},
        {"avg(speed) > 1", "column 10: expected a comma and the window's length"},
        {"avg(speed, 10) > 1", "column 12: expected a time"},
        {"avg(speed, 2d) > 1", "column 12: a time is from 1ms to 24h"},
        {"avg(speed, 1s, hopping) > 1", "column 16: expected sliding or tumbling"},
        {"avg(1, 1s) > speed", "column 5: a window needs a signal"},
        {"x > 1 or avrg(speed, 1s) > 1", "column 10: there is no function avrg; did you mean avg?"},
        {"(speed > 1", "column 11: expected an operator or a closing )"},
        {"1 < speed < 5", "column 11: comparisons do not chain"},
        {"speed + 1", "column 1: this is a number"},
        {"x > 1 and (speed * 2)", "column 11: this is a number"},
        {"inside(depot)", "column 8: expected a fence's name in quotes"},
        {"inside(\"depot)", "column 8: this \" is never closed"},
        {"inside(“depot”)", "column 8: this character has no meaning"},
        {"`größe` > 1 ; x", "column 13: ; has no meaning"},
        {"gear == 'P'", "column 9: text stands only"},
        {"distance(lat, lon) > 1", "column 10: expected the place to measure to"},
        {"distance(91, 0) > 1", "column 10: a latitude is from -90 to 90"},
        {"speed > 1 for 5s and x", "column 18: expected the end"},
        {"speed > 1e999", "column 9: this number is too large"},
        {"1 < 2", "column 1: the expression reads no signal"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_refused(CASES[i][0], CASES[i][1]);
}

static void assert_repeat_refused(const char *pattern, int count, const char *complaint)
{
    buffer text = {0};
    for (int i = 0; i < count; i++)
        buffer_printf(&text, pattern, i);
    buffer_printf(&text, "x > 0");
    assert_refused(buffer_text(&text), complaint);
    buffer_free(&text);
}

TEST(size_depth_and_windows_are_limited)
{
    assert_repeat_refused("(", 1000, "nests at most 32");
    assert_repeat_refused("not ", 400, "nests at most 32");
    assert_repeat_refused("-", 1000, "nests at most 32");
    assert_repeat_refused("abs(", 400, "nests at most 32");
    assert_repeat_refused("x+", 500, "at most 200 numbers and operations");
    assert_repeat_refused("s%d+", 16, "at most 16 signals");
    assert_repeat_refused("avg(x,1s)+", 9, "at most 8 windows");
    assert_repeat_refused("inside('f%d') or ", 9, "at most 8 fences");
    assert_repeat_refused(" ", 2000, "at most 2000 bytes");
}

TEST(words_may_be_in_any_letter_case_and_names_in_backticks)
{
    expression parsed;
    error err;
    assert_true(expression_parse("AVG(Speed,10 S) <> speed && !`Engine RPM (1/min)`\n"
                                 "OR Not Inside('a b') FOR 1.5min",
                                 &parsed, &err));
    assert_int_equal(parsed.inputs.count, 4);
    assert_string_equal(parsed.inputs.items[1].name, "Engine RPM (1/min)");
    assert_string_equal(parsed.fences.items[0].name, "a b");
    assert_int_equal(parsed.windows.items[0].length_us, 10 * SECOND_US);
    assert_int_equal(parsed.hold_us, 90 * SECOND_US);
    expression_free(&parsed);
}

RUN_TESTS(cmocka_unit_test(an_error_points_at_its_column),
          cmocka_unit_test(size_depth_and_windows_are_limited),
          cmocka_unit_test(words_may_be_in_any_letter_case_and_names_in_backticks))
