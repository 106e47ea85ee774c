#include "agent/source/bus_plan.h"

#include "common/base/clock.h"
#include "tests/support/unit.h"

#include <linux/can/error.h>

#define STEP_US (10 * MILLISECOND_US)

/* A plan, its controller, and a bus that carries a frame at each step. */
typedef struct {
    bus_plan plan;
    link_state link;
    uint32_t bus_bitrate; /* 0 while it sleeps */
    bool unprivileged;
    int64_t now_us;
    unsigned setups, disturbances; /* steps at a wrong rate and not listen-only */
} rig;

static rig start(bus_settings settings, uint32_t bus_bitrate)
{
    settings.restart_ms = 1000;
    return (rig){bus_plan_start(&settings), {BUS_DOWN, true}, bus_bitrate, .now_us = HOUR_US};
}

static void review(rig *self)
{
    link_setup setup;
    if (!bus_plan_review(&self->plan, &self->link, self->now_us, &setup))
        return;
    self->setups++;
    if (!self->unprivileged)
        self->link = (link_state){BUS_ACTIVE, true, setup};
    bus_plan_applied(&self->plan, self->unprivileged ? SETUP_IMPOSSIBLE : SETUP_DONE, &self->link,
                     self->now_us);
}

static void run(rig *self, int64_t duration_us)
{
    for (int64_t end_us = self->now_us + duration_us; self->now_us < end_us;) {
        self->now_us += STEP_US;
        bool wrong = self->link.setup.bitrate != self->bus_bitrate;
        if (self->bus_bitrate && self->link.state == BUS_ACTIVE) {
            bus_frame frame = {self->now_us, CAN_ERR_PROT, wrong ? FRAME_ERROR : 0};
            bus_plan_hear(&self->plan, &frame);
            self->disturbances += wrong && !self->link.setup.listen_only;
        }
        if (self->now_us >= bus_plan_due_us(&self->plan))
            review(self);
    }
}

static void go_bus_off(rig *self)
{
    self->link.state = BUS_OFF;
    bus_plan_hear(&self->plan, &(bus_frame){self->now_us, CAN_ERR_BUSOFF, FRAME_ERROR});
}

TEST(by_default_it_only_listens)
{
    rig bus = start((bus_settings){.bitrate = 250000}, 250000);
    run(&bus, 5 * MINUTE_US);
    assert_int_equal(bus.setups, 1);
    assert_int_equal(bus.link.setup.bitrate, 250000);
    assert_int_equal(bus.link.setup.restart_ms, 1000);
    assert_true(bus.link.setup.listen_only);
    assert_false(bus_plan_may_transmit(&bus.plan));
}

TEST(at_a_wrong_bit_rate_it_never_leaves_listen_only)
{
    rig bus = start((bus_settings){.bitrate = 250000, .transmit = true}, 500000);
    run(&bus, 5 * MINUTE_US);
    assert_int_equal(bus.disturbances, 0);
    assert_false(bus_plan_may_transmit(&bus.plan));
}

TEST(it_transmits_after_clean_frames_and_only_listens_again_once_the_bus_sleeps)
{
    rig bus = start((bus_settings){.bitrate = 500000, .transmit = true}, 0);
    run(&bus, MINUTE_US);
    assert_true(bus.link.setup.listen_only);
    bus.bus_bitrate = 500000;
    run(&bus, SECOND_US / 10);
    assert_true(bus_plan_may_transmit(&bus.plan));
    bus.bus_bitrate = 0;
    run(&bus, 4 * SECOND_US);
    assert_true(bus.link.setup.listen_only);
    assert_false(bus_plan_may_transmit(&bus.plan));
}

TEST(auto_finds_each_bit_rate_without_disturbing_the_bus)
{
    static const uint32_t RATES[] = {33333, 50000, 125000, 250000, 500000, 666666, 1000000};
    for (size_t i = 0; i < sizeof RATES / sizeof *RATES; i++) {
        rig bus = start((bus_settings){.bitrate = BITRATE_AUTO, .transmit = true}, 0);
        run(&bus, SECOND_US / 2);
        assert_int_equal(bus_plan_state(&bus.plan), BUS_SEARCHING);
        bus.bus_bitrate = RATES[i];
        run(&bus, 10 * SECOND_US);
        assert_int_equal(bus.link.setup.bitrate, RATES[i]);
        assert_int_equal(bus.disturbances, 0);
        assert_true(bus_plan_may_transmit(&bus.plan));
    }
}

TEST(auto_keeps_its_rate_while_parked_and_searches_again_in_another_vehicle)
{
    rig bus = start((bus_settings){.bitrate = BITRATE_AUTO}, 125000);
    run(&bus, 10 * SECOND_US);
    unsigned setups = bus.setups;
    bus.bus_bitrate = 0;
    run(&bus, 10 * MINUTE_US);
    assert_int_equal(bus.setups, setups);
    bus.bus_bitrate = 250000;
    run(&bus, 10 * SECOND_US);
    assert_int_equal(bus.link.setup.bitrate, 250000);
    assert_int_equal(bus_plan_state(&bus.plan), BUS_ACTIVE);
}

TEST(bus_off_heals_and_pauses_transmitting_for_longer_each_time)
{
    rig bus = start((bus_settings){.bitrate = 500000, .transmit = true}, 500000);
    run(&bus, SECOND_US);
    for (int64_t pause_us = SECOND_US; pause_us <= 8 * SECOND_US; pause_us *= 2) {
        go_bus_off(&bus);
        assert_int_equal(bus_plan_state(&bus.plan), BUS_OFF);
        assert_false(bus_plan_may_transmit(&bus.plan));
        run(&bus, pause_us);
        assert_int_equal(bus_plan_state(&bus.plan), BUS_ACTIVE);
        assert_true(bus.link.setup.listen_only);
        run(&bus, SECOND_US / 2);
        assert_true(bus_plan_may_transmit(&bus.plan));
    }
}

TEST(a_vanished_interface_is_set_up_again_when_it_returns)
{
    rig bus = start((bus_settings){.bitrate = 500000}, 500000);
    run(&bus, SECOND_US);
    bus.link = (link_state){BUS_MISSING};
    bus_plan_interrupt(&bus.plan);
    run(&bus, MINUTE_US);
    assert_int_equal(bus_plan_state(&bus.plan), BUS_MISSING);
    bus.link = (link_state){BUS_DOWN, true};
    run(&bus, 4 * SECOND_US);
    assert_int_equal(bus_plan_state(&bus.plan), BUS_ACTIVE);
    assert_int_equal(bus.link.setup.bitrate, 500000);
}

TEST(without_privilege_it_tries_once_and_uses_the_interface_as_it_is)
{
    rig bus = start((bus_settings){.bitrate = BITRATE_AUTO, .transmit = true}, 250000);
    bus.unprivileged = true;
    bus.link = (link_state){BUS_ACTIVE, true, {250000, .listen_only = true}};
    run(&bus, 5 * MINUTE_US);
    assert_int_equal(bus.setups, 1);
    assert_int_equal(bus_plan_state(&bus.plan), BUS_ACTIVE);
    assert_false(bus_plan_may_transmit(&bus.plan));
}

TEST(a_quiet_port_may_transmit_without_having_heard_anything)
{
    rig bus = start((bus_settings){.bitrate = 500000, .transmit = true, .quiet = true}, 0);
    run(&bus, MINUTE_US);
    assert_true(bus_plan_may_transmit(&bus.plan));
}

RUN_TESTS(
    cmocka_unit_test(by_default_it_only_listens),
    cmocka_unit_test(at_a_wrong_bit_rate_it_never_leaves_listen_only),
    cmocka_unit_test(it_transmits_after_clean_frames_and_only_listens_again_once_the_bus_sleeps),
    cmocka_unit_test(auto_finds_each_bit_rate_without_disturbing_the_bus),
    cmocka_unit_test(auto_keeps_its_rate_while_parked_and_searches_again_in_another_vehicle),
    cmocka_unit_test(bus_off_heals_and_pauses_transmitting_for_longer_each_time),
    cmocka_unit_test(a_vanished_interface_is_set_up_again_when_it_returns),
    cmocka_unit_test(without_privilege_it_tries_once_and_uses_the_interface_as_it_is),
    cmocka_unit_test(a_quiet_port_may_transmit_without_having_heard_anything))
