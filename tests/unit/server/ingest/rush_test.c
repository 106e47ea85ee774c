#include "server/ingest/rush.h"

#include "common/base/clock.h"
#include "proto/record.pb-c.h"
#include "tests/support/unit.h"

enum {
    EVENTS = 1 << WIRE__LANE__EVENTS,
    LIVE = 1 << WIRE__LANE__LIVE,
    BACKLOG = 1 << WIRE__LANE__BACKLOG,
    FULL = 1150,
    SMALL = 130,
    LONG_QUEUE = 100 << 10,
    FLEET = 20000,
};

static rush_place places[FLEET];

/* Gives the last one's pause. */
static pause_order send_from_each(rush *server, size_t count, uint32_t lane, uint64_t queued)
{
    pause_order last = {0};
    for (size_t i = 0; i < count; i++) {
        places[i] = (rush_place){0};
        last = rush_count(server, &places[i], lane, queued, HOUR_US);
    }
    return last;
}

TEST(one_vehicle_makes_no_rush_and_nor_do_many_while_the_queue_is_short)
{
    rush server = {0};
    rush_place alone = {0};
    for (int i = 0; i < 1000; i++)
        assert_int_equal(rush_count(&server, &alone, BACKLOG, LONG_QUEUE, HOUR_US + i).ms, 0);
    assert_int_equal(send_from_each(&server, FLEET, BACKLOG, 5000).ms, 0);
    assert_int_equal(rush_judge(&server, FULL, LONG_QUEUE, HOUR_US), 0);
    assert_int_equal(rush_greet(&server, HOUR_US).ms, 0);
}

TEST(a_rush_refuses_bulk_but_no_events_and_no_live_records_that_keep_step)
{
    rush server = {0};
    assert_false(send_from_each(&server, 100, BACKLOG, LONG_QUEUE).is_for_live);
    assert_int_equal(rush_judge(&server, SMALL, LONG_QUEUE, HOUR_US) & (EVENTS | LIVE | BACKLOG),
                     BACKLOG);
    assert_int_equal(rush_judge(&server, FULL, LONG_QUEUE, HOUR_US) & (EVENTS | LIVE | BACKLOG),
                     LIVE | BACKLOG);
    assert_int_equal(rush_judge(&server, FULL, 5000, HOUR_US), 0);
    assert_int_equal(rush_greet(&server, HOUR_US).ms, 1);
    assert_false(rush_greet(&server, HOUR_US).is_for_live);

    assert_int_equal(rush_judge(&server, FULL, LONG_QUEUE, HOUR_US + 2 * SECOND_US), 0);
    assert_int_equal(rush_greet(&server, HOUR_US + 2 * SECOND_US).ms, 0);
}

TEST(turns_follow_each_other_evenly_and_a_vehicle_keeps_its_own)
{
    rush server = {0};
    pause_order last = send_from_each(&server, 1000, LIVE, LONG_QUEUE);
    assert_true(last.is_for_live && rush_greet(&server, HOUR_US).is_for_live);
    for (size_t i = 100; i < 1000; i++)
        assert_int_equal(places[i].turn_us - places[i - 1].turn_us, 4 * MILLISECOND_US);
    assert_int_equal(rush_count(&server, &places[999], LIVE, LONG_QUEUE, HOUR_US + 10000).ms,
                     last.ms - 10);
}

TEST(no_turn_lies_beyond_the_longest_pause_that_a_vehicle_obeys)
{
    rush server = {0};
    send_from_each(&server, FLEET, BACKLOG, LONG_QUEUE);
    for (size_t i = 100; i < FLEET; i++)
        assert_in_range(places[i].turn_us, HOUR_US + 1, HOUR_US + MINUTE_US);
}

RUN_TESTS(cmocka_unit_test(one_vehicle_makes_no_rush_and_nor_do_many_while_the_queue_is_short),
          cmocka_unit_test(a_rush_refuses_bulk_but_no_events_and_no_live_records_that_keep_step),
          cmocka_unit_test(turns_follow_each_other_evenly_and_a_vehicle_keeps_its_own),
          cmocka_unit_test(no_turn_lies_beyond_the_longest_pause_that_a_vehicle_obeys))
