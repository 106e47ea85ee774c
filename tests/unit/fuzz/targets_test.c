/* A short, seeded stand-in for `make fuzz`. The sanitizers and the targets' assertions judge. */
#include "common/base/memory.h"
#include "tests/fuzz/targets.h"
#include "tests/support/unit.h"

enum { SEEDS = 10 };

static void mutate(prng *random, buffer *input)
{
    size_t at = (size_t)prng_between(random, 0, (int64_t)input->size - 1);
    switch (prng_between(random, 0, 3)) {
    case 0:
        input->data[at] ^= (uint8_t)(1 << prng_between(random, 0, 7));
        break;
    case 1:
        input->data[at % 24] = (uint8_t)prng_next(random);
        break;
    case 2:
        memset(input->data + at, at % 2 ? 0xFF : 0, MIN(input->size - at, 9));
        break;
    default:
        buffer_truncate(input, at + 1);
    }
}

/* Gives how many mutations were refused. */
static unsigned run_mutations(fuzz_target target, unsigned rounds)
{
    unsigned refused = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        prng random = {seed};
        buffer original = {0}, input = {0};
        target.make_seed(&random, &original);
        assert_true(target.run(buffer_bytes(&original)));
        for (unsigned round = 0; round < rounds / SEEDS; round++) {
            buffer_clear(&input);
            buffer_append(&input, original.data, original.size);
            for (unsigned i = 0; i <= round % 3; i++)
                mutate(&random, &input);
            /* A block of just its size, so that reading past it is seen. */
            uint8_t *exact = memory_copy(input.data, input.size);
            refused += !target.run((bytes){exact, input.size});
            free(exact);
        }
        buffer_free(&original);
        buffer_free(&input);
    }
    return refused;
}

#define MUTATE(name, rounds) run_mutations((fuzz_target){#name, seed_##name, fuzz_##name}, rounds)

TEST(damaged_columns_samples_and_catalogs_do_no_harm)
{
    assert_true(MUTATE(column, 3000) > 0);
    assert_true(MUTATE(samples, 2000) > 0);
    assert_true(MUTATE(catalog, 300) > 0);
}

TEST(damaged_frames_and_packed_logs_do_no_harm)
{
    assert_true(MUTATE(frames, 100) > 0);
    assert_true(MUTATE(unpack, 40) > 0);
    assert_true(MUTATE(block, 100) > 0);
}

TEST(a_damaged_log_still_packs_and_comes_back)
{
    assert_int_equal(MUTATE(pack, 40), 0);
}

TEST(damaged_dbc_files_and_logs_do_no_harm)
{
    assert_true(MUTATE(dbc, 500) > 0);
    assert_true(MUTATE(log, 1000) > 0);
    assert_true(MUTATE(nmea, 300) > 0);
}

TEST(a_mistyped_query_is_refused_or_runs)
{
    assert_true(MUTATE(query, 3000) > 0);
}

RUN_TESTS(cmocka_unit_test(a_mistyped_query_is_refused_or_runs),
          cmocka_unit_test(damaged_dbc_files_and_logs_do_no_harm),
          cmocka_unit_test(damaged_columns_samples_and_catalogs_do_no_harm),
          cmocka_unit_test(damaged_frames_and_packed_logs_do_no_harm),
          cmocka_unit_test(a_damaged_log_still_packs_and_comes_back))
