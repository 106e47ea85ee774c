#include "server/ingest/throttle.h"

#include "common/base/clock.h"
#include "proto/record.pb-c.h"
#include "tests/support/unit.h"

enum {
    EVENTS = 1 << WIRE__LANE__EVENTS,
    LIVE = 1 << WIRE__LANE__LIVE,
    BACKLOG = 1 << WIRE__LANE__BACKLOG,
    LONG_QUEUE = 100 << 20,
};

typedef struct {
    throttle server;
    traffic sent;
    int64_t now_us;
    int paused, refused;
    pause_order last;
} sender;

static void send(sender *self, uint32_t lane, size_t size, int count, int64_t every_us,
                 uint64_t queued)
{
    self->paused = self->refused = 0;
    for (int i = 0; i < count; i++, self->now_us += every_us) {
        lane_limits limits = throttle_judge(&self->sent, size, queued, self->now_us);
        self->last = throttle_count(&self->server, &self->sent, size, lane, limits, self->now_us);
        self->paused += self->last.ms > 0;
        self->refused += (limits.refused & lane) != 0;
    }
}

TEST(nobody_is_limited_while_the_pipelines_keep_up)
{
    sender flood = {0};
    send(&flood, BACKLOG, 1150, 100000, 100, 50000);
    assert_int_equal(flood.paused + flood.refused, 0);
}

TEST(ordinary_live_traffic_passes_any_queue)
{
    sender van = {0};
    send(&van, LIVE, 130, 1000, 2 * SECOND_US, LONG_QUEUE);
    assert_int_equal(van.paused + van.refused, 0);
    van.now_us += 8 * SECOND_US;
    send(&van, LIVE, 400, 1000, 10 * SECOND_US, LONG_QUEUE);
    assert_int_equal(van.paused + van.refused, 0);
}

TEST(a_flood_is_first_paused_and_then_refused_but_its_events_pass)
{
    sender flood = {0};
    send(&flood, LIVE, 1150, 20000, 1000, 200 << 10);
    assert_true(flood.paused > 0 && flood.last.is_for_live);
    assert_int_equal(flood.refused, 0);
    send(&flood, LIVE, 1150, 100, 1000, 300 << 10);
    assert_int_equal(flood.refused, 100);
    send(&flood, EVENTS, 200, 100, 1000, LONG_QUEUE);
    assert_int_equal(flood.paused + flood.refused, 0);
    flood.now_us += HOUR_US;
    send(&flood, LIVE, 130, 1, 0, 300 << 10);
    assert_int_equal(flood.paused + flood.refused, 0);
}

TEST(a_backlog_gives_way_without_its_vehicles_live_samples)
{
    sender van = {0};
    send(&van, BACKLOG, 1150, 50, 1000, LONG_QUEUE);
    assert_true(van.refused == 50 && van.last.ms > 0 && !van.last.is_for_live);
    send(&van, LIVE, 130, 10, 2 * SECOND_US, LONG_QUEUE);
    assert_int_equal(van.paused + van.refused, 0);
}

TEST(a_flood_of_events_is_refused_too)
{
    sender flood = {0};
    send(&flood, EVENTS, 1150, 1000, 1000, LONG_QUEUE);
    assert_in_range(flood.refused, 700, 800);
}

TEST(pauses_grow_while_records_are_refused_and_shrink_afterwards)
{
    sender crowd = {0};
    send(&crowd, BACKLOG, 1150, 1000, 10 * MILLISECOND_US, LONG_QUEUE);
    assert_in_range(crowd.last.ms, 10000, 30000);
    crowd.now_us += MINUTE_US;
    send(&crowd, BACKLOG, 1150, 1, 0, LONG_QUEUE);
    assert_in_range(crowd.last.ms, 10, 100);
}

RUN_TESTS(cmocka_unit_test(nobody_is_limited_while_the_pipelines_keep_up),
          cmocka_unit_test(ordinary_live_traffic_passes_any_queue),
          cmocka_unit_test(a_flood_is_first_paused_and_then_refused_but_its_events_pass),
          cmocka_unit_test(a_backlog_gives_way_without_its_vehicles_live_samples),
          cmocka_unit_test(a_flood_of_events_is_refused_too),
          cmocka_unit_test(pauses_grow_while_records_are_refused_and_shrink_afterwards))
