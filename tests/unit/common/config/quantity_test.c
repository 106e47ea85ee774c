#include "common/config/quantity.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tests/support/unit.h"

typedef bool parser(const char *text, int64_t *value, error *err);

static int64_t read_with(parser *parse, const char *text)
{
    int64_t value = 0;
    error err;
    if (parse(text, &value, &err))
        return value;
    assert_contains(err.text, text);
    return -1;
}

TEST(durations_rates_and_sizes_take_their_usual_spellings)
{
    assert_int_equal(read_with(parse_duration, "1.5 S"), 1500000);
    assert_int_equal(read_with(parse_duration, "5min"), 5 * MINUTE_US);
    assert_int_equal(read_with(parse_rate, "0.1hz"), 10 * SECOND_US);
    assert_int_equal(read_with(parse_rate, "250ms"), 250000);
    assert_int_equal(read_with(parse_size, "256MB"), 256000000);
    assert_int_equal(read_with(parse_size, "1 GiB"), 1 << 30);
}

TEST(what_is_ambiguous_or_out_of_range_is_refused_and_quoted)
{
    const char *durations[] = {"2", "-1s", "1e30d", "nan s", "2 fortnights"};
    for (size_t i = 0; i < COUNT_OF(durations); i++)
        assert_int_equal(read_with(parse_duration, durations[i]), -1);
    assert_int_equal(read_with(parse_rate, "0Hz"), -1);
    assert_int_equal(read_with(parse_size, "1,000MB"), -1);
}

TEST(an_endpoint_may_be_a_name_or_either_kind_of_address)
{
    endpoint found;
    error err;
    assert_true(parse_endpoint("coaps://fleet.example.org", "coaps://", 5684, &found, &err));
    assert_string_equal(found.host, "fleet.example.org");
    assert_int_equal(found.port, 5684);
    assert_true(parse_endpoint("[2001:db8::1]:7", "coaps://", 5684, &found, &err));
    assert_string_equal(found.host, "2001:db8::1");
    assert_int_equal(found.port, 7);
    assert_false(parse_endpoint("coap://fleet.example.org", "coaps://", 5684, &found, &err));
    assert_false(parse_endpoint("host:70000", "coaps://", 5684, &found, &err));
}

RUN_TESTS(cmocka_unit_test(durations_rates_and_sizes_take_their_usual_spellings),
          cmocka_unit_test(what_is_ambiguous_or_out_of_range_is_refused_and_quoted),
          cmocka_unit_test(an_endpoint_may_be_a_name_or_either_kind_of_address))
