#include "agent/sample/filter.h"

#include "common/base/clock.h"
#include "common/base/random.h"
#include "tests/support/unit.h"

#include <math.h>

static filter_limits limits_of(const char *name)
{
    return filter_limits_of(
        &(signal_def){.name = (char *)name, .factor = 0.01, .bits = 16, .kind = SIGNAL_PHYSICAL});
}

/* A letter for each value: m(easured), o(utlier) or i(nvalid). */
static const char *judge(filter_limits limits, int64_t interval_us, const double *values,
                         size_t count)
{
    static char letters[4096];
    size_t given = 0;
    filter state = {0};
    for (size_t i = 0; i <= count; i++) {
        filter_output out = {0};
        if (i < count)
            filter_push(
                &state, &limits,
                &(valued_sample){{.time_us = (int64_t)i * interval_us, .raw = i}, values[i]}, &out);
        else
            filter_expire(&state, &limits, INT64_MAX, &out);
        uint64_t outliers = 0;
        for (size_t k = 0; k < out.count; k++) {
            assert_int_equal(out.items[k].sample.time_us, (int64_t)given * interval_us);
            letters[given++] = "moi"[out.items[k].sample.quality];
            outliers += out.items[k].sample.quality == QUALITY_OUTLIER;
        }
        assert_int_equal(outliers, out.outliers.range + out.outliers.rate + out.outliers.spike);
    }
    assert_int_equal(given, count);
    letters[given] = '\0';
    return letters;
}

#define JUDGE(limits, interval_us, ...)                                                            \
    judge(limits, interval_us, (const double[]){__VA_ARGS__},                                      \
          COUNT_OF(((const double[]){__VA_ARGS__})))

TEST(an_impossible_value_is_an_outlier)
{
    assert_string_equal(JUDGE(limits_of("speed"), SECOND_US, 50, 655.35, 51), "mom");
}

TEST(a_spike_within_the_range_is_an_outlier)
{
    assert_string_equal(JUDGE(limits_of("speed"), SECOND_US, 50, 51, 80, 52, 52), "mmomm");
    assert_string_equal(JUDGE(limits_of("speed"), SECOND_US, 50, 51, 0, 52, 52), "mmomm");
    assert_string_equal(JUDGE(limits_of("rpm"), 20000, 900, 910, 6000, 6000, 905), "mmoom");
}

TEST(hard_braking_survives)
{
    assert_string_equal(JUDGE(limits_of("speed"), SECOND_US, 120, 120, 120, 85, 50, 15, 0, 0, 12),
                        "mmmmmmmmm");
}

TEST(gear_changes_survive)
{
    assert_string_equal(JUDGE(limits_of("rpm"), 100000, 5800, 6000, 6200, 4900, 3900, 4000, 4100),
                        "mmmmmmm");
    assert_string_equal(JUDGE(limits_of("rpm"), SECOND_US, 2500, 3200, 2100, 3100, 2200, 2800),
                        "mmmmmm");
}

TEST(a_fix_that_jumps_is_an_outlier_but_a_vehicle_that_was_moved_is_followed)
{
    assert_string_equal(JUDGE(limits_of("lat"), SECOND_US, 55.6, 55.6001, 12.3, 55.6003), "mmom");
    assert_string_equal(
        JUDGE(limits_of("lat"), SECOND_US, 55.6, 55.6, 48.1, 48.1, 48.1, 48.1001, 48.1002),
        "mmmmmmm");
    assert_string_equal(JUDGE(limits_of("lat"), DAY_US, 55.6, 48.1), "mm");
}

TEST(a_wrong_first_value_does_not_condemn_the_rest)
{
    assert_string_equal(JUDGE(limits_of("speed"), 100000, 300, 20, 20, 21, 21, 22), "mmmmmm");
}

TEST(longitude_180_is_no_jump)
{
    assert_string_equal(JUDGE(limits_of("lon"), SECOND_US, 179.9997, 179.9999, -179.9999, 179.9999),
                        "mmmm");
}

TEST(a_position_of_zero_is_no_fix)
{
    assert_string_equal(JUDGE(limits_of("lon"), SECOND_US, 12.5, 0, 12.5), "mim");
}

TEST(a_wrong_declared_range_discards_nothing)
{
    filter_limits limits = limits_of("Wheels.FrontLeft");
    limits.declared_maximum = 1;
    double values[200];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = i < 20 ? 0 : (double)(i - 20) * 0.7;
    assert_null(strchr(judge(limits, 20000, values, COUNT_OF(values)), 'o'));
    values[150] = 400;
    const char *letters = judge(limits, 20000, values, COUNT_OF(values));
    assert_ptr_equal(strchr(letters, 'o'), letters + 150);
    assert_ptr_equal(strrchr(letters, 'o'), letters + 150);
}

TEST(a_signal_that_always_jumps_is_left_alone)
{
    prng random = {7};
    double values[4000];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = 655 * prng_unit(&random);
    assert_null(strchr(judge(limits_of("Brakes.Checksum"), 10000, values, COUNT_OF(values)), 'o'));
}

TEST(a_suspect_comes_out_when_nothing_follows)
{
    filter_limits limits = limits_of("speed");
    filter held = {0};
    filter_output out = {0};
    filter_push(&held, &limits, &(valued_sample){{.time_us = 0}, 50}, &out);
    filter_push(&held, &limits, &(valued_sample){{.time_us = SECOND_US}, 20}, &out);
    filter_expire(&held, &limits, SECOND_US + 1, &out);
    assert_int_equal(out.count, 1);
    filter_expire(&held, &limits, 5 * SECOND_US, &out);
    assert_int_equal(out.count, 2);
    assert_int_equal(out.items[1].sample.quality, QUALITY_MEASURED);
}

static size_t count_spikes(const int seconds[3], const double speeds[3])
{
    filter_limits limits = limits_of("speed");
    filter state = {0};
    filter_output out = {0};
    for (size_t i = 0; i < 3; i++)
        filter_push(&state, &limits,
                    &(valued_sample){{.time_us = seconds[i] * SECOND_US}, speeds[i]}, &out);
    filter_expire(&state, &limits, INT64_MAX, &out);
    assert_int_equal(out.count, 3);
    return out.outliers.spike;
}

TEST(no_spike_is_judged_across_a_long_silence)
{
    const double speeds[] = {10, 30.5, 0.1};
    assert_int_equal(count_spikes((int[]){0, 2, 4}, speeds), 1);
    assert_int_equal(count_spikes((int[]){0, 2, 902}, speeds), 0);
    assert_int_equal(count_spikes((int[]){0, 900, 902}, speeds), 0);
}

TEST(a_silence_that_gives_time_to_stop_or_to_start_makes_no_spike)
{
    assert_int_equal(count_spikes((int[]){0, 2, 14}, (double[]){10, 30.5, 0.1}), 0);
    assert_int_equal(count_spikes((int[]){0, 12, 14}, (double[]){0.1, 30.5, 10}), 0);
    assert_int_equal(count_spikes((int[]){0, 2, 6}, (double[]){10, 70, 8}), 1);
}

RUN_TESTS(cmocka_unit_test(a_silence_that_gives_time_to_stop_or_to_start_makes_no_spike),
          cmocka_unit_test(no_spike_is_judged_across_a_long_silence),
          cmocka_unit_test(an_impossible_value_is_an_outlier),
          cmocka_unit_test(a_spike_within_the_range_is_an_outlier),
          cmocka_unit_test(hard_braking_survives), cmocka_unit_test(gear_changes_survive),
          cmocka_unit_test(a_fix_that_jumps_is_an_outlier_but_a_vehicle_that_was_moved_is_followed),
          cmocka_unit_test(a_wrong_first_value_does_not_condemn_the_rest),
          cmocka_unit_test(longitude_180_is_no_jump),
          cmocka_unit_test(a_position_of_zero_is_no_fix),
          cmocka_unit_test(a_wrong_declared_range_discards_nothing),
          cmocka_unit_test(a_signal_that_always_jumps_is_left_alone),
          cmocka_unit_test(a_suspect_comes_out_when_nothing_follows))
