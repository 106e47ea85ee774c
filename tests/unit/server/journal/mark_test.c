#include "server/journal/mark.h"

#include "common/base/memory.h"
#include "common/base/random.h"
#include "tests/support/unit.h"

enum { NUMBERS = 120 };

static void assert_tells(const lane_mark *mark, const bool stored[NUMBERS + 1])
{
    for (uint64_t number = 1; number <= NUMBERS; number++) {
        number_run missing;
        assert_int_equal(mark_find_missing(mark, (number_run){number, number}, &missing),
                         !stored[number]);
    }
    assert_true(mark->through == NUMBERS || !stored[mark->through + 1]);
}

TEST(random_runs_agree_with_a_plain_table_also_after_saving)
{
    for (uint64_t seed = 1; seed <= 50; seed++) {
        prng random = {seed};
        lane_mark mark = {0}, loaded = {0};
        bool stored[NUMBERS + 1] = {0};
        buffer saved = {0};
        for (int step = 0; step < 100; step++) {
            uint64_t first = (uint64_t)prng_between(&random, 1, NUMBERS);
            uint64_t last = first + (uint64_t)prng_between(&random, 0, step / 20);
            last = MIN(last, (uint64_t)NUMBERS);
            assert_true(mark_add(&mark, (number_run){first, last}));
            memset(stored + first, true, last - first + 1);
            assert_tells(&mark, stored);

            buffer_clear(&saved);
            mark_append(&mark, &saved);
            bytes rest = buffer_bytes(&saved);
            assert_true(mark_take(&loaded, &rest));
            assert_int_equal(rest.size, 0);
            assert_tells(&loaded, stored);
        }
        mark_free(&mark);
        mark_free(&loaded);
        buffer_free(&saved);
    }
}

TEST(lengths_alternate_between_missing_and_stored)
{
    lane_mark mark = {0};
    mark_add(&mark, (number_run){10, 14});
    mark_add(&mark, (number_run){1, 7});
    uint64_t lengths[2 * MARK_MAX_GAPS];
    assert_int_equal(mark.through, 7);
    assert_int_equal(mark_lengths(&mark, lengths), 2);
    assert_int_equal(lengths[0], 2);
    assert_int_equal(lengths[1], 5);
    mark_free(&mark);
}

TEST(at_the_limit_of_gaps_only_what_opens_no_new_one_is_taken)
{
    lane_mark mark = {0};
    for (uint64_t number = 10; number <= 10 * MARK_MAX_GAPS; number += 10)
        assert_true(mark_add(&mark, (number_run){number, number}));
    assert_false(mark_add(&mark, (number_run){15, 15}));
    assert_true(mark_add(&mark, (number_run){11, 11}));
    assert_true(mark_add(&mark, (number_run){1, 9}));
    assert_true(mark_add(&mark, (number_run){15, 15}));
    mark_free(&mark);
}

static bool is_named(unsigned lane, uint64_t number, uint64_t absent_count)
{
    Wire__Absent absent = {.count = absent_count};
    Wire__Record record = {.lane = (Wire__Lane)lane, .number = number, .absent = &absent};
    record.body_case = WIRE__RECORD__BODY_ABSENT;
    number_run numbers;
    return record_numbers(&record, &numbers);
}

TEST(a_record_needs_a_lane_and_numbers_within_the_limits)
{
    assert_true(is_named(LANE_LIMIT - 1, 1, RECORD_MAX_NUMBER));
    assert_false(is_named(LANE_LIMIT, 1, 1));
    assert_false(is_named(UINT32_MAX, 1, 1));
    assert_false(is_named(0, 0, 1));
    assert_false(is_named(0, 1, 0));
    assert_false(is_named(0, 2, RECORD_MAX_NUMBER));
    assert_false(is_named(0, 5, UINT64_MAX));
}

TEST(a_merged_mark_keeps_more_gaps_than_a_gateway_takes_back)
{
    lane_mark merged = {0}, loaded = {0};
    for (uint64_t run = 1; run <= 3 * MARK_MAX_GAPS; run++)
        assert_true(mark_merge(&merged, (number_run){2 * run, 2 * run}));
    buffer saved = {0};
    mark_append(&merged, &saved);
    assert_true(mark_take(&loaded, &(bytes){saved.data, saved.size}));
    assert_int_equal(loaded.run_count, 3 * MARK_MAX_GAPS);
    mark_shorten(&loaded);
    assert_int_equal(loaded.runs[loaded.run_count - 1].last, 2 * MARK_MAX_GAPS);
    mark_free(&merged);
    mark_free(&loaded);
    buffer_free(&saved);
}

RUN_TESTS(cmocka_unit_test(a_merged_mark_keeps_more_gaps_than_a_gateway_takes_back),
          cmocka_unit_test(random_runs_agree_with_a_plain_table_also_after_saving),
          cmocka_unit_test(lengths_alternate_between_missing_and_stored),
          cmocka_unit_test(at_the_limit_of_gaps_only_what_opens_no_new_one_is_taken),
          cmocka_unit_test(a_record_needs_a_lane_and_numbers_within_the_limits))
