#include "common/base/clock.h"
#include "tests/support/polled_car.h"
#include "tests/support/unit.h"

#define WAKING_US (2 * SECOND_US)

static const pid_request PIDS[] = {
    {0x0C, SECOND_US / 5}, {0x0D, SECOND_US}, {0x04, SECOND_US},      {0x05, 10 * SECOND_US},
    {0x0B, SECOND_US},     {0x0F, SECOND_US}, {0x10, SECOND_US},      {0x11, SECOND_US},
    {0x2F, SECOND_US},     {0x42, SECOND_US}, {0xA6, 20 * SECOND_US}, {0x5C, SECOND_US},
};
static const poller_settings OBD = {
    .obd = true, .pids = PIDS, .pid_count = COUNT_OF(PIDS), .trouble_code_period_us = MINUTE_US};

static const uds_request CELLS[] = {{0x7E0, 0x7E8, ECU_UDS_IDENTIFIER, SECOND_US},
                                    {0x7E0, 0x7E8, ECU_UDS_IDENTIFIER, 5 * SECOND_US},
                                    {0x7E0, 0x7E8, 0x0202, SECOND_US}};

TEST(each_supported_pid_is_asked_at_its_own_rate)
{
    polled_car car = polled_car_start(OBD);
    polled_car_run(&car, WAKING_US + 100 * SECOND_US);
    assert_in_range(polled_car_count(&car, 1, 0x0C), 480, 500);
    assert_int_equal(polled_car_count(&car, 1, 0x42), 100);
    assert_int_equal(polled_car_count(&car, 1, 0x05), 10);
    assert_int_equal(polled_car_count(&car, 1, 0xA6), 5); /* only the second ECU has it */
    assert_int_equal(polled_car_count(&car, 1, 0x5C), 0); /* neither has */
    assert_int_equal(polled_car_count(&car, 1, 0xC0), 0);
    polled_car_end(&car);
}

TEST(a_request_names_up_to_six_pids)
{
    polled_car car = polled_car_start(OBD);
    polled_car_run(&car, 10 * SECOND_US);
    size_t most = 0;
    for (size_t i = 0; i < car.sent.count; i++)
        if (car.sent.items[i].id == 0x7DF)
            most = MAX(most, car.sent.items[i].data[0] - 1U);
    assert_int_equal(most, 6);
    polled_car_end(&car);
}

TEST(an_ecu_that_reads_only_the_first_pid_is_asked_one_at_a_time)
{
    polled_car car = polled_car_start(OBD);
    car.ecus[0].first_pid_only = true;
    polled_car_run(&car, 10 * SECOND_US);
    car.sent.count = 0;
    polled_car_run(&car, 10 * SECOND_US);
    for (size_t i = 0; i < car.sent.count; i++)
        assert_int_equal(car.sent.items[i].data[0], 2);
    assert_int_equal(polled_car_count(&car, 1, 0x42), 10);
    polled_car_end(&car);
}

TEST(long_answers_of_two_ecus_at_once_both_get_flow_control)
{
    for (int extended = 0; extended <= 1; extended++) {
        polled_car car = polled_car_start(OBD);
        car.extended = extended;
        polled_car_run(&car, 150 * SECOND_US);
        for (size_t i = 0; i < CAR_ECUS; i++) {
            assert_int_equal(car.delivered[i][3], 3);
            assert_int_equal(car.delivered[i][7], 3);
        }
        assert_int_equal(car.delivered[0][9], 1);
        assert_int_equal(polled_car_count(&car, 9, 2), 1);
        polled_car_end(&car);
    }
}

TEST(the_addressing_that_answered_is_tried_first_on_the_next_drive)
{
    polled_car car = polled_car_start(OBD);
    car.extended = true;
    polled_car_run(&car, 10 * SECOND_US);
    assert_int_equal(car.sent.items[0].id, 0x7DF);
    assert_int_equal(car.sent.items[1].id, 0x18DB33F1);
    car.traffic_ids = 0;
    car.ecus_off = true;
    polled_car_run(&car, HOUR_US);

    car.traffic_ids = 3;
    car.ecus_off = false;
    car.sent.count = 0;
    assert_true(polled_car_run(&car, 10 * SECOND_US) > 0);
    for (size_t i = 0; i < car.sent.count; i++)
        assert_true(car.sent.items[i].flags & FRAME_EXTENDED);
    assert_int_equal(car.delivered[0][9], 2);
    polled_car_end(&car);
}

TEST(an_ecu_that_starts_late_is_found)
{
    polled_car car = polled_car_start(OBD);
    ecu gearbox = car.ecus[1];
    car.ecus[1] = (ecu){0};
    polled_car_run(&car, 5 * SECOND_US);
    assert_int_equal(polled_car_count(&car, 1, 0xA6), 0);
    car.ecus[1] = gearbox;
    polled_car_run(&car, 5 * SECOND_US);
    assert_int_equal(polled_car_count(&car, 1, 0xA6), 1);
    polled_car_end(&car);
}

TEST(a_vin_that_never_completes_is_asked_for_three_times)
{
    polled_car car = polled_car_start(OBD);
    car.ignores_flow_control = true;
    polled_car_run(&car, 5 * MINUTE_US);
    assert_int_equal(polled_car_count(&car, 9, 2), 3);
    polled_car_end(&car);
}

TEST(a_full_transmit_queue_makes_it_back_off_and_then_go_on)
{
    polled_car car = polled_car_start(OBD);
    polled_car_run(&car, 10 * SECOND_US);
    car.queue_full = true;
    assert_in_range(polled_car_run(&car, 20 * SECOND_US), 5, 10);
    car.queue_full = false;
    assert_true(polled_car_run(&car, 10 * SECOND_US) > 25);
    polled_car_end(&car);
}

TEST(a_uds_identifier_is_read_once_for_all_its_values_and_an_unknown_one_ever_more_rarely)
{
    polled_car car = polled_car_start((poller_settings){.uds = CELLS, .uds_count = 3});
    polled_car_run(&car, WAKING_US + 30 * SECOND_US);
    assert_int_equal(car.delivered[0][0x22], 30);
    assert_in_range(polled_car_count(&car, 0x22, 0x02), 4, 10);
    assert_int_equal(polled_car_count(&car, 1, -1), 0);
    polled_car_end(&car);
}

TEST(it_waits_for_an_answer_that_is_pending_but_not_for_ever)
{
    polled_car car = polled_car_start((poller_settings){.uds = CELLS, .uds_count = 1});
    car.ecus_off = true;
    assert_int_equal(polled_car_run(&car, WAKING_US + 1), 1);
    for (int second = 1; second <= 10; second++) {
        polled_car_say(&car, 0x7E8, bytes_of_text("\x03\x7F\x22\x78"));
        assert_int_equal(polled_car_run(&car, SECOND_US), 0);
    }
    assert_int_equal(polled_car_run(&car, SECOND_US / 2), 1);
    polled_car_end(&car);
}

TEST(it_gives_way_to_another_tester_and_leaves_its_answers_alone)
{
    polled_car car = polled_car_start(OBD);
    polled_car_run(&car, 10 * SECOND_US + SECOND_US / 2);
    for (int i = 0; i < 10; i++) {
        polled_car_say(&car, 0x7E0, bytes_of_text("\x02\x09\x02"));
        polled_car_say(&car, 0x7E8, bytes_of_text("\x10\x14\x49\x02\x01XYZ"));
        assert_int_equal(polled_car_run(&car, 2 * SECOND_US), 0);
    }
    assert_true(polled_car_run(&car, 5 * SECOND_US) > 0);
    polled_car_end(&car);
}

RUN_TESTS(cmocka_unit_test(each_supported_pid_is_asked_at_its_own_rate),
          cmocka_unit_test(a_request_names_up_to_six_pids),
          cmocka_unit_test(an_ecu_that_reads_only_the_first_pid_is_asked_one_at_a_time),
          cmocka_unit_test(long_answers_of_two_ecus_at_once_both_get_flow_control),
          cmocka_unit_test(the_addressing_that_answered_is_tried_first_on_the_next_drive),
          cmocka_unit_test(an_ecu_that_starts_late_is_found),
          cmocka_unit_test(a_vin_that_never_completes_is_asked_for_three_times),
          cmocka_unit_test(a_full_transmit_queue_makes_it_back_off_and_then_go_on),
          cmocka_unit_test(
              a_uds_identifier_is_read_once_for_all_its_values_and_an_unknown_one_ever_more_rarely),
          cmocka_unit_test(it_waits_for_an_answer_that_is_pending_but_not_for_ever),
          cmocka_unit_test(it_gives_way_to_another_tester_and_leaves_its_answers_alone))
