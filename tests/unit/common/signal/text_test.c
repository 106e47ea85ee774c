#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/signal/text.h"
#include "tests/support/unit.h"

static const char *value_text(signal_type type, double factor, double offset, uint64_t raw)
{
    static char text[NUMBER_TEXT_SIZE];
    format_signal_value(&(signal_def){.type = type, .factor = factor, .offset = offset}, raw, text);
    return text;
}

TEST(values_are_exact_decimals)
{
    assert_string_equal(value_text(SIGNAL_UNSIGNED, 0.1, 0, 3), "0.3");
    assert_string_equal(value_text(SIGNAL_UNSIGNED, 0.01, -67.67, 6767), "0");
    assert_string_equal(value_text(SIGNAL_SIGNED, 1e-7, 0, (uint64_t)-5), "-0.0000005");
    assert_string_equal(value_text(SIGNAL_UNSIGNED, 100.0 / 255, 0, 255), "100");
    assert_string_equal(value_text(SIGNAL_UNSIGNED, 1, 0, UINT64_MAX), "18446744073709551615");
    assert_string_equal(value_text(SIGNAL_SIGNED, 1, 0, UINT64_C(1) << 63), "-9223372036854775808");
}

TEST(any_number_reads_back_the_same)
{
    prng random = {1};
    for (int i = 0; i < 2000; i++) {
        double value = (prng_unit(&random) - 0.5) * (double)(UINT64_C(1) << i % 64) / 1e9;
        char text[NUMBER_TEXT_SIZE];
        format_number(value, text);
        assert_true(strtod(text, NULL) == value);
    }
}

TEST(any_time_reads_back_in_both_spellings)
{
    prng random = {2};
    for (int i = 0; i < 2000; i++) {
        int64_t time_us = prng_between(&random, -400 * DAY_US, 60000 * DAY_US), read_us = 0;
        char text[TIME_TEXT_SIZE];
        error err;
        (i % 2 ? format_time : format_time_iso)(time_us, text);
        assert_true(parse_time(text, &read_us, &err));
        assert_int_equal(read_us, time_us);
    }
}

TEST(a_time_has_a_zone_and_must_exist)
{
    int64_t time_us = 0;
    error err;
    assert_true(parse_time("2024-02-29 19:00-05:00", &time_us, &err));
    assert_int_equal(time_us, 1709251200 * SECOND_US);
    assert_false(parse_time("2023-02-29T00:00:00Z", &time_us, &err));
    assert_false(parse_time("01/02/2024", &time_us, &err));
}

RUN_TESTS(cmocka_unit_test(values_are_exact_decimals),
          cmocka_unit_test(any_number_reads_back_the_same),
          cmocka_unit_test(any_time_reads_back_in_both_spellings),
          cmocka_unit_test(a_time_has_a_zone_and_must_exist))
