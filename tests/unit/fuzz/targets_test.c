/* A short, seeded stand-in for `make fuzz`. The sanitizers and the targets' assertions judge. */
#include "common/base/memory.h"
#include "tests/fuzz/targets.h"
#include "tests/support/unit.h"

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

/* In a block of just its size, so that reading past it is seen. */
static bool run_exactly(const fuzz_parser *parser, const buffer *input)
{
    uint8_t *exact = memory_copy(input->data, input->size);
    bool accepted = parser->run((bytes){exact, input->size});
    free(exact);
    return accepted;
}

/* Gives how many mutations were refused. */
static unsigned run_seed(const fuzz_parser *parser, unsigned seed, unsigned rounds)
{
    unsigned refused = 0;
    prng random = {seed};
    buffer original = {0}, input = {0};
    parser->make_seed(seed, &original);
    if (!run_exactly(parser, &original))
        fail_msg("%s refuses its seed %u", parser->name, seed);
    for (unsigned round = 0; round < rounds; round++) {
        buffer_clear(&input);
        buffer_append(&input, original.data, original.size);
        for (unsigned i = 0; i <= round % 3; i++)
            mutate(&random, &input);
        refused += !run_exactly(parser, &input);
    }
    buffer_free(&original);
    buffer_free(&input);
    return refused;
}

static void run_target(const char *target, unsigned seeds, unsigned rounds_per_seed)
{
    unsigned refused = 0;
    const fuzz_parser *parser;
    for (size_t i = 0; (parser = fuzz_parser_at(target, i)); i++)
        for (unsigned seed = 0; seed < seeds; seed++)
            refused += run_seed(parser, seed, rounds_per_seed);
    assert_true(refused > 0);
}

TEST(damaged_dbc_files_and_logs_do_no_harm)
{
    run_target("dbc", 3, 100);
    run_target("logs", FUZZ_SEEDS, 10);
    run_target("nmea", 2, 100);
}

TEST(damaged_bus_traffic_does_no_harm)
{
    run_target("isotp", 8, 30);
    run_target("j1939", 6, 40);
}

TEST(damaged_columns_chains_and_packed_logs_do_no_harm)
{
    run_target("codecs", 6, 10);
}

TEST(damaged_datagrams_records_and_groups_do_no_harm)
{
    run_target("records", 8, 5);
}

TEST(a_mistyped_query_is_refused_or_runs)
{
    run_target("queries", 5, 400);
}

TEST(mistyped_cells_tables_and_configs_do_no_harm)
{
    run_target("cells", 21, 10);
}

TEST(damaged_api_calls_are_no_error_of_the_server)
{
    run_target("api", FUZZ_SEEDS, 3);
}

RUN_TESTS(cmocka_unit_test(damaged_dbc_files_and_logs_do_no_harm),
          cmocka_unit_test(damaged_bus_traffic_does_no_harm),
          cmocka_unit_test(damaged_columns_chains_and_packed_logs_do_no_harm),
          cmocka_unit_test(damaged_datagrams_records_and_groups_do_no_harm),
          cmocka_unit_test(a_mistyped_query_is_refused_or_runs),
          cmocka_unit_test(mistyped_cells_tables_and_configs_do_no_harm),
          cmocka_unit_test(damaged_api_calls_are_no_error_of_the_server))
