#include "server/ingest/pacing.h"

#include "common/base/clock.h"
#include "tests/support/unit.h"

static pacing after(pacer *self, int seconds, uint64_t lost_per_thousand)
{
    for (int i = 0; i < seconds; i++)
        pacer_observe(self, self->received + 1000, self->lost + lost_per_thousand, true,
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
    pace = after(&server, 10, 0);
    assert_true(!pace.hold_backlog && pace.min_flush_ms == 0);
}

TEST(a_full_disk_holds_all_and_a_failed_commit_does_for_a_while)
{
    pacer server = {0};
    pacer_observe(&server, 0, 0, false, 0);
    assert_true(pacer_advice(&server, HOUR_US).hold_all);
    pacer_observe(&server, 0, 0, true, 1);
    assert_false(pacer_advice(&server, 1).hold_all);
    pacer_commit_failed(&server, 1);
    assert_true(pacer_advice(&server, SECOND_US).hold_all);
    assert_false(pacer_advice(&server, 5 * SECOND_US).hold_all);
}

RUN_TESTS(cmocka_unit_test(lasting_loss_holds_the_backlog_first_and_then_slows_the_flush),
          cmocka_unit_test(a_full_disk_holds_all_and_a_failed_commit_does_for_a_while))
