#include "server/ingest/round.h"

#include "common/base/clock.h"
#include "tests/support/unit.h"

enum { AMPLE = 4096 };

static int64_t length_ms(size_t datagrams, int64_t gathered_ms, size_t room)
{
    return round_length_us(datagrams, gathered_ms * MILLISECOND_US, room) / MILLISECOND_US;
}

TEST(a_steady_fleet_waits_for_200_datagrams_but_at_most_40_ms)
{
    assert_int_equal(length_ms(160, 20, AMPLE), 25);
    assert_int_equal(length_ms(200, 25, AMPLE), 25);
    assert_int_equal(length_ms(70, 20, AMPLE), 40);
    assert_int_equal(length_ms(70, 3600000, AMPLE), 40);
}

TEST(one_vehicles_backlog_a_crowd_and_a_small_buffer_keep_rounds_short)
{
    assert_int_equal(length_ms(0, 20, AMPLE), 20);
    assert_int_equal(length_ms(60, 20, AMPLE), 20);
    assert_int_equal(length_ms(600, 40, AMPLE), 20);
    assert_int_equal(length_ms(100, 20, 100), 20);
}

RUN_TESTS(cmocka_unit_test(a_steady_fleet_waits_for_200_datagrams_but_at_most_40_ms),
          cmocka_unit_test(one_vehicles_backlog_a_crowd_and_a_small_buffer_keep_rounds_short))
