#include "server/ingest/pacing.h"

#include "common/base/clock.h"
#include "tests/support/unit.h"

static pacing after(pacer *self, int seconds, uint64_t lost_per_thousand)
{
    for (int i = 0; i < seconds; i++)
        pacer_observe(self, self->received + 1000, self->lost + lost_per_thousand, (server_load){0},
                      self->second_ends_us);
    return pacer_advice(self, self->second_ends_us);
}

TEST(lasting_loss_holds_the_backlog_first_and_then_slows_the_flush)
{
    pacer server = {0};
    assert_false(after(&server, 60, 20).hold_backlog);
    assert_false(after(&server, 1, 500).hold_backlog);
    pacing pace = after(&server, 1, 500);
    assert_true(pace.hold_backlog && pace.min_flush_ms == 0);
    pace = after(&server, 600, 500);
    assert_true(pace.hold_backlog && pace.min_flush_ms > 0 && !pace.hold_all);
    pace = after(&server, 12, 0);
    assert_true(!pace.hold_backlog && pace.min_flush_ms == 0);
}

static void lag(pacer *self, int seconds, int64_t from_us, int64_t change_us)
{
    for (int i = 0; i < seconds; i++)
        pacer_observe(self, 0, 0, (server_load){.lag_us = from_us + i * change_us},
                      self->second_ends_us);
}

TEST(lagging_pipelines_defer_the_applications_last_and_until_all_is_calm)
{
    pacer server = {0};
    lag(&server, 5, SECOND_US, 0);
    assert_true(pacer_advice(&server, 0).min_flush_ms > 0 && !server.defers_applications);
    lag(&server, 3, SECOND_US, 0);
    assert_true(server.defers_applications);
    lag(&server, 7, 0, 0);
    assert_true(!pacer_advice(&server, 0).hold_backlog && server.defers_applications);
    lag(&server, 1, 0, 0);
    assert_false(server.defers_applications);
}

TEST(a_replay_that_gains_quickly_slows_nobody)
{
    pacer server = {0};
    lag(&server, 30, 2 * MINUTE_US, -2 * SECOND_US);
    assert_int_equal(server.strain, 0);
}

TEST(a_full_disk_holds_all_and_a_failed_commit_does_for_a_while)
{
    pacer server = {0};
    pacer_observe(&server, 0, 0, (server_load){.lacks_room = true}, 0);
    assert_true(pacer_advice(&server, HOUR_US).hold_all);
    pacer_observe(&server, 0, 0, (server_load){0}, 1);
    assert_false(pacer_advice(&server, 1).hold_all);
    pacer_commit_failed(&server, 1);
    assert_true(pacer_advice(&server, SECOND_US).hold_all);
    assert_false(pacer_advice(&server, 5 * SECOND_US).hold_all);
}

RUN_TESTS(cmocka_unit_test(lasting_loss_holds_the_backlog_first_and_then_slows_the_flush),
          cmocka_unit_test(lagging_pipelines_defer_the_applications_last_and_until_all_is_calm),
          cmocka_unit_test(a_replay_that_gains_quickly_slows_nobody),
          cmocka_unit_test(a_full_disk_holds_all_and_a_failed_commit_does_for_a_while))
