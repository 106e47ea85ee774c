#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/random.h"
#include "common/query/window.h"
#include "tests/support/unit.h"

#include <math.h>

enum { COUNT = 1500 };
#define MAX_AGE_US (3 * SECOND_US)

static int64_t times_us[COUNT];
static double values[COUNT];

static void make_series(prng *random, int64_t least_step_us)
{
    int64_t now_us = prng_between(random, -100, 100) * SECOND_US;
    for (size_t i = 0; i < COUNT; i++) {
        now_us += least_step_us * prng_between(random, 1, prng_next(random) % 60 ? 30 : 1500);
        times_us[i] = now_us;
        values[i] = prng_next(random) % 10 ? prng_unit(random) * 200 - 100 : NAN;
    }
}

/* By the definition: the values in (from, to], and the last one before. */
static double expected(const window_spec *spec, size_t now)
{
    int64_t to_us =
        spec->is_tumbling ? time_floor(times_us[now], spec->length_us) - 1 : times_us[now];
    int64_t from_us = to_us - spec->length_us;
    double sum = 0, count = 0, least = NAN, most = NAN;
    size_t last = COUNT, base = COUNT;
    for (size_t i = 0; i <= now && times_us[i] <= to_us; i++) {
        if (isnan(values[i]) || times_us[i] < from_us + spec->is_tumbling - MAX_AGE_US)
            continue;
        *(times_us[i] <= from_us ? &base : &last) = i;
        if (times_us[i] > from_us) {
            sum += values[i];
            count++;
            least = fmin(least, values[i]);
            most = fmax(most, values[i]);
        }
    }
    bool has_change = last < COUNT && base < COUNT;
    double change = has_change ? values[last] - values[base] : NAN;
    double seconds = has_change ? (double)(times_us[last] - times_us[base]) / 1e6 : NAN;
    return (double[]){
        count ? sum / count : NAN, least, most, count, change, change / seconds}[spec->kind];
}

TEST(each_window_gives_what_its_definition_does)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        make_series(&(prng){seed}, 10 * MILLISECOND_US);
        window_spec spec = {(window_kind)(seed / 2), seed % 2, 2 * SECOND_US};
        query_window window = {0};
        for (size_t i = 0; i < COUNT; i++) {
            double got = query_window_step(&window, &spec, times_us[i], values[i], MAX_AGE_US);
            double wanted = expected(&spec, i);
            if (isnan(got) != isnan(wanted) || fabs(got - wanted) > 1e-9)
                fail_msg("seed %d, value %zu: %g, not %g", (int)seed, i, got, wanted);
        }
        query_window_free(&window, &spec);
    }
}

TEST(a_result_does_not_depend_on_when_the_window_was_started)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        make_series(&(prng){seed}, 100); /* so that values share slots */
        window_spec spec = {(window_kind)(seed / 2), seed % 2, 700001};
        query_window early = {0}, late = {0};
        size_t start = 100, compared = 0;
        for (size_t i = 0; i < COUNT; i++) {
            double wanted = query_window_step(&early, &spec, times_us[i], values[i], 50000);
            double got =
                i < start ? 0 : query_window_step(&late, &spec, times_us[i], values[i], 50000);
            if (times_us[i] - window_reach_us(&spec, 50000) < times_us[start])
                continue;
            assert_true(got == wanted || (isnan(got) && isnan(wanted)));
            compared++;
        }
        assert_true(compared > 300);
        query_window_free(&early, &spec);
        query_window_free(&late, &spec);
    }
}

TEST(a_flood_of_values_takes_bounded_memory_and_all_count)
{
    window_spec spec = {WINDOW_COUNT, false, SECOND_US};
    query_window window = {0};
    double count = 0;
    for (int64_t now_us = 0; now_us < 3 * SECOND_US + 12345; now_us += 10)
        count = query_window_step(&window, &spec, now_us, 1, MAX_AGE_US);
    assert_in_range((int)count, 100000, 100100);
    assert_int_equal(window.capacity, 1024);
    query_window_free(&window, &spec);
}

RUN_TESTS(cmocka_unit_test(each_window_gives_what_its_definition_does),
          cmocka_unit_test(a_result_does_not_depend_on_when_the_window_was_started),
          cmocka_unit_test(a_flood_of_values_takes_bounded_memory_and_all_count))
