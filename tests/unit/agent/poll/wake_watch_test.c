/* Through the poller, against a car that its requests keep awake. */
#include "common/base/clock.h"
#include "tests/support/polled_car.h"
#include "tests/support/unit.h"

static const pid_request PIDS[] = {{0x0C, SECOND_US}, {0x42, SECOND_US}};
static const poller_settings OBD = {.obd = true, .pids = PIDS, .pid_count = COUNT_OF(PIDS)};

static polled_car drive(void)
{
    polled_car car = polled_car_start(OBD);
    polled_car_run(&car, 10 * MINUTE_US);
    assert_in_range(polled_car_count(&car, 1, 0x42), 595, 600);
    return car;
}

TEST(nothing_is_sent_on_a_silent_bus)
{
    polled_car car = polled_car_start(OBD);
    car.traffic_ids = 0;
    poller_vehicle_runs(car.poller, car.now_us);
    assert_int_equal(polled_car_run(&car, HOUR_US), 0);
    assert_true(poller_due_us(car.poller) == INT64_MAX);
    polled_car_end(&car);
}

TEST(error_frames_answers_and_other_buses_are_no_sign_of_life)
{
    polled_car car = polled_car_start(OBD);
    car.traffic_ids = 0;
    for (int i = 0; i < 100; i++) {
        poller_hear(car.poller, &(bus_frame){car.now_us, 0x80, FRAME_ERROR, 8, "can0"});
        poller_hear(car.poller, &(bus_frame){car.now_us, 0x80, 0, 8, "can1"});
        polled_car_say(&car, 0x7E8, bytes_of_text("\x03\x41\x0D\x20"));
        assert_int_equal(polled_car_run(&car, SECOND_US / 10), 0);
    }
    polled_car_end(&car);
}

TEST(a_locked_car_that_stirs_briefly_is_not_asked)
{
    polled_car car = polled_car_start(OBD);
    for (int i = 0; i < 20; i++) {
        car.traffic_ids = 8;
        polled_car_run(&car, 3 * SECOND_US / 2);
        car.traffic_ids = 0;
        polled_car_run(&car, MINUTE_US);
    }
    assert_int_equal(car.sent.count, 0);
    polled_car_end(&car);
}

TEST(it_falls_silent_with_the_bus_and_resumes_with_it)
{
    polled_car car = drive();
    car.traffic_ids = 0; /* the ECUs would still answer */
    polled_car_run(&car, 1200 * MILLISECOND_US);
    assert_int_equal(polled_car_run(&car, HOUR_US), 0);
    car.traffic_ids = 3;
    assert_true(polled_car_run(&car, 3 * SECOND_US) > 0);
    polled_car_end(&car);
}

/* Its battery voltage is high, as while it charges. */
TEST(a_parked_car_that_requests_keep_awake_gets_to_sleep)
{
    static const int64_t TIMEOUTS_S[] = {1, 3, 10, 60, 300, 1200};
    for (size_t i = 0; i < 2 * COUNT_OF(TIMEOUTS_S); i++) {
        polled_car car = drive();
        car.ecus[0].rpm = 0;
        car.ecus_off = i % 2;
        car.sleeps_after_us = TIMEOUTS_S[i / 2] * SECOND_US;
        polled_car_run(&car, 3 * MINUTE_US + 3 * car.sleeps_after_us);
        assert_int_equal(polled_car_run(&car, HOUR_US), 0);
        polled_car_end(&car);
    }
}

TEST(ecus_that_stop_answering_are_left_alone_within_seconds)
{
    polled_car car = drive();
    car.ecus_off = true;
    polled_car_run(&car, 5 * SECOND_US);
    assert_in_range(polled_car_run(&car, HOUR_US), 2, 16);
    polled_car_end(&car);
}

TEST(an_engine_that_stops_at_a_red_light_interrupts_nothing)
{
    polled_car car = drive();
    car.ecus[0].rpm = 0;
    car.sent.count = 0;
    polled_car_run(&car, 2 * MINUTE_US);
    car.ecus[0].speed_kmh = 20; /* a hybrid sets off without it */
    polled_car_run(&car, 8 * MINUTE_US);
    assert_int_equal(polled_car_count(&car, 1, 0x42), 600);
    polled_car_end(&car);
}

TEST(the_new_traffic_of_the_ignition_ends_a_long_pause)
{
    polled_car car = drive();
    car.ecus_off = true;
    polled_car_run(&car, 20 * MINUTE_US);
    car.ecus_off = false;
    car.traffic_ids = 12;
    car.sent.count = 0;
    polled_car_run(&car, MINUTE_US);
    assert_in_range(polled_car_count(&car, 1, 0x42), 59, 60);
    polled_car_end(&car);
}

TEST(a_car_without_obd_speeds_is_polled_while_another_source_shows_it_running)
{
    uds_request cells = {0x7E0, 0x7E8, ECU_UDS_IDENTIFIER, SECOND_US};
    polled_car car = polled_car_start((poller_settings){.uds = &cells, .uds_count = 1});
    polled_car_run(&car, HOUR_US);
    assert_in_range(car.delivered[0][0x22], 30, 45);
    car.delivered[0][0x22] = 0;
    for (int second = 0; second < 600; second++) {
        poller_vehicle_runs(car.poller, car.now_us);
        polled_car_run(&car, SECOND_US);
    }
    assert_in_range(car.delivered[0][0x22], 599, 600);
    polled_car_end(&car);
}

TEST(a_port_without_traffic_is_probed_only_as_often_as_set)
{
    poller_settings settings = OBD;
    settings.probe_period_us = MINUTE_US;
    polled_car car = polled_car_start(settings);
    car.traffic_ids = 0;
    car.ecus_off = true;
    assert_in_range(polled_car_run(&car, HOUR_US), 2 * 55, 2 * 60);
    car.ecus_off = false;
    polled_car_run(&car, 11 * MINUTE_US);
    assert_in_range(polled_car_count(&car, 1, 0x42), 595, 660);
    polled_car_end(&car);
}

RUN_TESTS(
    cmocka_unit_test(nothing_is_sent_on_a_silent_bus),
    cmocka_unit_test(error_frames_answers_and_other_buses_are_no_sign_of_life),
    cmocka_unit_test(a_locked_car_that_stirs_briefly_is_not_asked),
    cmocka_unit_test(it_falls_silent_with_the_bus_and_resumes_with_it),
    cmocka_unit_test(a_parked_car_that_requests_keep_awake_gets_to_sleep),
    cmocka_unit_test(ecus_that_stop_answering_are_left_alone_within_seconds),
    cmocka_unit_test(an_engine_that_stops_at_a_red_light_interrupts_nothing),
    cmocka_unit_test(the_new_traffic_of_the_ignition_ends_a_long_pause),
    cmocka_unit_test(a_car_without_obd_speeds_is_polled_while_another_source_shows_it_running),
    cmocka_unit_test(a_port_without_traffic_is_probed_only_as_often_as_set))
