#include "common/base/memory.h"
#include "common/base/random.h"
#include "common/codec/column.h"
#include "tests/support/golden.h"

static uint64_t values[COLUMN_MAX_ROWS], decoded[COLUMN_MAX_ROWS];

/* Appends the first `count` values to `coded`, checks them, and gives their size. */
static size_t round_trip_into(size_t count, buffer *coded)
{
    size_t start = coded->size;
    column_encode(values, count, coded);
    bytes own = {coded->data + start, coded->size - start};
    assert_true(column_decode(own, decoded, count));
    assert_memory_equal(decoded, values, count * sizeof *values);
    return own.size;
}

static size_t round_trip(size_t count)
{
    buffer coded = {0};
    buffer_printf(&coded, "what came before");
    size_t size = round_trip_into(count, &coded);
    buffer_free(&coded);
    return size;
}

/* Noise, walks, slopes, counters, rare jumps and recurring values, of any width and unit. */
static size_t fill_at_random(prng *random, int64_t max_count)
{
    size_t count = (size_t)prng_between(random, 0, max_count);
    int64_t shape = prng_between(random, 0, 5), calm = prng_between(random, 0, 3);
    int64_t shift = prng_between(random, 0, 63);
    uint64_t unit = prng_between(random, 0, 1) ? 1 : prng_next(random) >> 44;
    uint64_t base = prng_next(random), value = 0, step = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t noise = (uint64_t)((int64_t)prng_next(random) >> shift);
        if (prng_between(random, 0, calm * calm * calm) > 0)
            noise = 0;
        step = shape == 2 ? step + noise : shape == 3 ? step / 2 + (noise >> i / 50 % 64) : noise;
        prng recurring = {noise % 40};
        value = shape == 0   ? noise
                : shape == 4 ? (value + 1 + (noise & 1)) % 16
                : shape == 5 ? prng_next(&recurring)
                             : value + step;
        values[i] = base + unit * value;
    }
    return count;
}

TEST(random_columns_come_back_the_same_on_every_architecture)
{
    buffer all = {0};
    buffer_printf(&all, "columns");
    for (uint64_t seed = 1; seed <= 600; seed++) {
        prng random = {seed};
        int64_t most = seed % 100 == 0 ? COLUMN_MAX_ROWS : seed % 2 ? 20 : 2000;
        round_trip_into(fill_at_random(&random, most), &all);
    }
    assert_golden(buffer_bytes(&all), "36cd15be1df360e7336b0ad2df41cec2");
    buffer_free(&all);
}

TEST(the_extremes_of_64_bits_come_back)
{
    const uint64_t extremes[] = {0, 1, UINT64_MAX, INT64_MAX, (uint64_t)INT64_MIN};
    prng random = {1};
    for (size_t count = 0; count < 200; count++) {
        for (size_t i = 0; i < count; i++)
            values[i] = extremes[prng_between(&random, (int64_t)count % 4, 4)];
        round_trip(count);
    }
}

TEST(constant_even_and_counting_columns_take_a_few_bytes)
{
    for (size_t i = 0; i < COLUMN_MAX_ROWS; i++)
        values[i] = 7;
    assert_int_equal(round_trip(COLUMN_MAX_ROWS), 2);
    values[40000] = 8;
    assert_in_range(round_trip(COLUMN_MAX_ROWS), 1, 24);
    for (size_t i = 0; i < COLUMN_MAX_ROWS; i++)
        values[i] = UINT64_C(1700000000000000) + i * UINT64_C(1000000);
    assert_int_equal(round_trip(COLUMN_MAX_ROWS), 12);
    for (size_t i = 0; i < COLUMN_MAX_ROWS; i++)
        values[i] = i % 16;
    assert_in_range(round_trip(COLUMN_MAX_ROWS), 1, 16);
}

TEST(noise_costs_little_more_than_its_entropy_whatever_its_unit)
{
    enum { ROWS = 8000 };
    prng random = {2};
    for (size_t i = 0; i < ROWS; i++)
        values[i] = (i > 0 ? values[i - 1] : 0) + 10000 * (uint64_t)prng_between(&random, 97, 104);
    assert_in_range(round_trip(ROWS), 3 * ROWS / 8, 3 * ROWS / 8 * 104 / 100);
}

TEST(doubles_that_recur_cost_about_as_much_as_their_ranks)
{
    enum { ROWS = 8000 };
    prng random = {3};
    for (size_t i = 0; i < ROWS; i++) {
        double value = 12.0 + (double)prng_between(&random, 0, 15) / 10;
        memcpy(&values[i], &value, sizeof value);
    }
    assert_in_range(round_trip(ROWS), ROWS / 2, ROWS / 2 + 300);
}

TEST(a_cut_or_lengthened_column_is_refused)
{
    for (uint64_t seed = 1; seed <= 100; seed++) {
        prng random = {seed};
        size_t count = fill_at_random(&random, 300);
        buffer coded = {0};
        column_encode(values, count, &coded);
        *buffer_extend(&coded, 1) = 0;
        assert_false(column_decode(buffer_bytes(&coded), decoded, count));
        if (count > 0)
            assert_false(column_decode((bytes){coded.data, 1}, decoded, count));
        buffer_free(&coded);
    }
}

RUN_TESTS(cmocka_unit_test(random_columns_come_back_the_same_on_every_architecture),
          cmocka_unit_test(the_extremes_of_64_bits_come_back),
          cmocka_unit_test(constant_even_and_counting_columns_take_a_few_bytes),
          cmocka_unit_test(noise_costs_little_more_than_its_entropy_whatever_its_unit),
          cmocka_unit_test(doubles_that_recur_cost_about_as_much_as_their_ranks),
          cmocka_unit_test(a_cut_or_lengthened_column_is_refused))
