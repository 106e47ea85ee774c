#include "tools/sim/fleet/gateway.h"

#include "tests/support/unit.h"
#include "tools/sim/model/signals.h"

typedef struct {
    drive_plan plan;
    catalog *signals;
    sample_list seen;
} drive;

static void keep(void *context, uint32_t vehicle, const sample *samples, size_t count)
{
    (void)vehicle;
    for (size_t i = 0; i < count; i++)
        array_push(&((drive *)context)->seen, samples[i]);
}

static gateway *start(drive *self, uint32_t vehicle, int64_t duration_us)
{
    error err;
    *self = (drive){.signals = gateway_catalog_new(&err)};
    self->plan = (drive_plan){1, DAY_US, duration_us, self->signals, keep, self};
    return gateway_new(&self->plan, vehicle, 99);
}

static void finish(drive *self, gateway *vehicle)
{
    gateway_free(vehicle);
    catalog_free(self->signals);
    free(self->seen.items);
}

static void mark(gateway *vehicle, uint64_t through)
{
    Wire__Mark live = WIRE__MARK__INIT;
    live.through = through;
    Wire__Reply reply = WIRE__REPLY__INIT;
    reply.marks = (Wire__Mark *[]){&live};
    reply.n_marks = 1;
    assert_true(gateway_receive(vehicle, 0, 0, &reply));
}

TEST(every_vehicle_reads_each_signal_once_a_second_and_flushes_every_two)
{
    for (uint32_t index = 0; index < 20; index++) {
        drive run;
        gateway *vehicle = start(&run, index, 9 * SECOND_US);
        int64_t first_us = gateway_due_us(vehicle);
        for (int64_t now_us = first_us; gateway_due_us(vehicle) != INT64_MAX;
             now_us += GATEWAY_FLUSH_US) {
            assert_int_equal(gateway_due_us(vehicle), now_us);
            gateway_drive(vehicle, now_us);
            assert_true(run.seen.items[run.seen.count - 1].time_us <= DAY_US + now_us);
        }
        assert_int_equal(run.seen.count, 9 * SIM_SIGNAL_COUNT);
        for (size_t i = 0; i < run.seen.count; i++)
            assert_int_equal((run.seen.items[i].time_us - DAY_US) / SECOND_US,
                             i / SIM_SIGNAL_COUNT);
        finish(&run, vehicle);
    }
}

TEST(a_pause_holds_live_records_for_its_time_whatever_later_replies_say)
{
    drive run;
    gateway *vehicle = start(&run, 0, MINUTE_US);
    exchange *talk = gateway_exchange(vehicle);
    exchange_post hello;
    exchange_connect(talk);
    assert_true(exchange_next(talk, 0, &hello));
    Wire__Welcome welcome = WIRE__WELCOME__INIT;
    Wire__Pacing pause = WIRE__PACING__INIT;
    pause.pause_ms = 700;
    pause.pause_live = true;
    Wire__Reply reply = WIRE__REPLY__INIT;
    reply.welcome = &welcome;
    reply.pacing = &pause;
    gateway_receive(vehicle, SECOND_US, hello.token, &reply);
    gateway_receive(vehicle, SECOND_US, 0, &(Wire__Reply)WIRE__REPLY__INIT);
    gateway_drive(vehicle, GATEWAY_FLUSH_US);
    assert_int_equal(exchange_due_us(talk), 1700 * MILLISECOND_US);
    finish(&run, vehicle);
}

TEST(a_vehicle_waits_for_a_slow_server_and_is_done_once_all_is_marked)
{
    drive run;
    gateway *vehicle = start(&run, 0, 5 * MINUTE_US);
    gateway_drive(vehicle, HOUR_US);
    assert_int_equal(gateway_count(vehicle).records, GATEWAY_MAX_PENDING);

    mark(vehicle, GATEWAY_MAX_PENDING);
    assert_false(gateway_is_done(vehicle));
    gateway_drive(vehicle, HOUR_US);
    assert_false(gateway_is_done(vehicle));

    mark(vehicle, gateway_count(vehicle).records);
    assert_true(gateway_is_done(vehicle));
    assert_int_equal(gateway_count(vehicle).durable_samples, 300 * SIM_SIGNAL_COUNT);
    finish(&run, vehicle);
}

TEST(twins_send_all_of_their_drive_and_none_of_it_early_however_far_one_lags)
{
    drive run;
    gateway *original = start(&run, 0, 2 * MINUTE_US);
    gateway *prompt = gateway_new_twin(original, 0, 5), *slow = gateway_new_twin(original, 1, 7);
    assert_int_not_equal(gateway_due_us(prompt), gateway_due_us(slow));
    for (int64_t now_us = 0; now_us <= 2 * MINUTE_US + GATEWAY_FLUSH_US; now_us += SECOND_US) {
        gateway_drive(prompt, now_us);
        assert_true(gateway_count(prompt).samples <=
                    (uint64_t)(now_us / SECOND_US + 1) * SIM_SIGNAL_COUNT);
    }
    gateway_drive(slow, HOUR_US);
    gateway *twins[] = {prompt, slow};
    for (size_t i = 0; i < COUNT_OF(twins); i++) {
        mark(twins[i], gateway_count(twins[i]).records);
        assert_true(gateway_is_done(twins[i]));
        assert_int_equal(gateway_count(twins[i]).durable_samples, 120 * SIM_SIGNAL_COUNT);
        gateway_free(twins[i]);
    }
    assert_int_equal(run.seen.count, 120 * SIM_SIGNAL_COUNT);
    finish(&run, original);
}

TEST(after_a_pause_a_vehicle_that_is_behind_sends_one_datagram_and_asks)
{
    drive run;
    gateway *vehicle = start(&run, 0, HOUR_US);
    exchange *talk = gateway_exchange(vehicle);
    exchange_post post;
    exchange_connect(talk);
    assert_true(exchange_next(talk, 0, &post));
    Wire__Welcome welcome = WIRE__WELCOME__INIT;
    Wire__Pacing pause = WIRE__PACING__INIT;
    pause.pause_ms = 1;
    pause.pause_live = true;
    Wire__Reply reply = WIRE__REPLY__INIT;
    reply.welcome = &welcome;
    reply.pacing = &pause;
    gateway_receive(vehicle, SECOND_US, post.token, &reply);
    gateway_drive(vehicle, 4 * MINUTE_US);
    assert_true(exchange_next(talk, 2 * SECOND_US, &post));
    assert_int_not_equal(post.token, 0);
    assert_false(exchange_next(talk, 2 * SECOND_US, &post));
    finish(&run, vehicle);
}

RUN_TESTS(cmocka_unit_test(twins_send_all_of_their_drive_and_none_of_it_early_however_far_one_lags),
          cmocka_unit_test(after_a_pause_a_vehicle_that_is_behind_sends_one_datagram_and_asks),
          cmocka_unit_test(every_vehicle_reads_each_signal_once_a_second_and_flushes_every_two),
          cmocka_unit_test(a_pause_holds_live_records_for_its_time_whatever_later_replies_say),
          cmocka_unit_test(a_vehicle_waits_for_a_slow_server_and_is_done_once_all_is_marked))
