/* A van with a 60 L tank, read every 2 s. Its engine burns 6 points an hour while it drives. */
#include "common/base/random.h"
#include "server/apps/fuel.h"
#include "tests/support/app_rig.h"
#include "tests/support/unit.h"

#include <math.h>

#define START_US (INT64_C(1750000000) * SECOND_US)

enum { STEP_S = 2, TANK_L = 60, BURN_PCT_PER_H = 6, SLOSH_PCT = 15 };

static struct {
    app_rig *rig;
    prng random;
    int64_t now_us;
    double level, tilt, latitude;
    bool has_rate;
} van;

static int set_up(void **state)
{
    (void)state;
    memset(&van, 0, sizeof van);
    van.rig = app_rig_new(&FUEL_APP, NULL);
    van.now_us = START_US;
    van.level = 60;
    van.latitude = 50;
    app_rig_set(van.rig, "tank_l", TANK_L);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    app_rig_free(van.rig);
    return 0;
}

static void report(double speed_kmh, double gauge)
{
    van.now_us += STEP_S * SECOND_US;
    van.latitude += speed_kmh / 3600 * STEP_S / 111.2;
    app_rig_fix(van.rig, van.now_us, van.latitude, 8);
    app_rig_sample(van.rig, van.now_us, VIEW_SPEED, speed_kmh);
    app_rig_sample(van.rig, van.now_us, VIEW_RPM, speed_kmh > 0 ? 2000 : 0);
    app_rig_sample(van.rig, van.now_us, VIEW_FUEL_LEVEL, gauge);
    if (van.has_rate)
        app_rig_sample(van.rig, van.now_us, VIEW_FUEL_RATE,
                       speed_kmh > 0 ? BURN_PCT_PER_H * TANK_L / 100.0 : 0);
}

static void drive_losing(int minutes, double points)
{
    int steps = minutes * 60 / STEP_S;
    for (int i = 0; i < steps; i++) {
        van.level -= BURN_PCT_PER_H * STEP_S / 3600.0 + points / steps;
        report(50, van.level + (double)prng_between(&van.random, -SLOSH_PCT, SLOSH_PCT));
    }
}

static void drive(int minutes)
{
    drive_losing(minutes, 0);
}

static void stand(int minutes, double change)
{
    int steps = minutes * 60 / STEP_S;
    for (int i = 0; i < steps; i++) {
        van.level += change / steps;
        report(0, van.level + van.tilt);
    }
}

static void stop_for(double change)
{
    stand(5, 0);
    stand(2, change);
    stand(8, 0);
}

static void expect_nothing(void)
{
    app_rig_finish(van.rig);
    assert_int_equal(app_rig_count(van.rig, NULL), 0);
}

static const rig_output *expect_only(const char *type)
{
    app_rig_finish(van.rig);
    assert_int_equal(app_rig_count(van.rig, NULL), 1);
    assert_int_equal(app_rig_count(van.rig, type), 1);
    return app_rig_output(van.rig, type, 0);
}

TEST(slosh_is_neither_theft_nor_refuel)
{
    for (int i = 0; i < 8; i++) {
        drive(12);
        stand(1 + i, 0);
    }
    expect_nothing();
}

TEST(parking_on_a_slope_is_no_change)
{
    for (int i = 0; i < 4; i++) {
        drive(10);
        van.tilt = i % 2 ? 14 : -14;
        stand(30, 0);
    }
    drive(10);
    expect_nothing();
}

TEST(a_theft_is_told_once_with_amount_place_and_driver)
{
    app_rig_assign(van.rig, "ada");
    drive(10);
    van.tilt = 9;
    int64_t stopped_us = van.now_us;
    double latitude = van.latitude;
    stop_for(-15);
    drive(10);
    const rig_output *theft = expect_only("fuel_drop");
    assert_in_range(theft->time_us - stopped_us, 5 * MINUTE_US, 7 * MINUTE_US);
    assert_near(rig_number(theft, "amount_pct"), 15, 0.5);
    assert_near(rig_number(theft, "amount_l"), 9, 0.3);
    assert_near(rig_number(theft, "lat"), latitude, 0.001);
    assert_string_equal(rig_text(theft, "burn"), "engine_off");
    assert_string_equal(rig_text(theft, "driver"), "ada");
}

TEST(a_theft_after_the_shift_says_so)
{
    app_rig_event(van.rig, &(vehicle_event){van.now_us, EVENT_DUTY_ON, {{"driver", "ada"}}});
    drive(10);
    app_rig_event(van.rig, &(vehicle_event){van.now_us + SECOND_US, EVENT_DUTY_OFF});
    stop_for(-15);
    assert_string_equal(rig_text(expect_only("fuel_drop"), "duty"), "off");
}

TEST(a_theft_while_the_logger_is_off_is_found_on_the_next_drive)
{
    drive(10);
    van.now_us += 8 * HOUR_US;
    van.level -= 20;
    stand(1, 0);
    drive(10);
    assert_near(rig_number(expect_only("fuel_drop"), "amount_pct"), 20, 4);
}

TEST(driving_without_coverage_is_no_theft)
{
    drive(10);
    van.now_us += 3 * HOUR_US;
    van.latitude += 1.5;
    van.level -= 20;
    drive(10);
    expect_nothing();
}

TEST(fuel_used_adds_a_refuel_back)
{
    drive(120);
    stop_for(35);
    drive(120);
    assert_near(rig_number(expect_only("refuel"), "amount_l"), 21, 0.5);
    assert_near(app_rig_total(van.rig, "refuelled_l"), 21, 0.5);
    assert_near(app_rig_total(van.rig, "gauge_used_pct"), 4 * BURN_PCT_PER_H, 3);
}

TEST(a_sensor_that_drops_out_is_no_theft)
{
    drive(10);
    stand(5, 0);
    for (int i = 0; i < 1000; i++)
        report(0, i < 500 ? 0 : NAN);
    stand(5, 0);
    drive(10);
    expect_nothing();
}

TEST(a_slow_loss_while_parked_is_a_leak)
{
    drive(10);
    stand(300, -20);
    expect_only("fuel_leak");
}

TEST(a_loss_beyond_the_engines_own_count_is_a_leak)
{
    van.has_rate = true;
    drive(120);
    assert_int_equal(app_rig_count(van.rig, NULL), 0);
    drive_losing(90, 28);
    assert_string_equal(rig_text(expect_only("fuel_leak"), "burn"), "measured");
}

TEST(the_least_change_is_a_setting)
{
    drive(10);
    stop_for(-5);
    assert_int_equal(app_rig_count(van.rig, NULL), 0);
    drive(10);
    app_rig_set(van.rig, "fuel_least_change_pct", 4);
    stop_for(-5);
    expect_only("fuel_drop");
}

#define VAN_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

RUN_TESTS(VAN_TEST(slosh_is_neither_theft_nor_refuel), VAN_TEST(parking_on_a_slope_is_no_change),
          VAN_TEST(a_theft_is_told_once_with_amount_place_and_driver),
          VAN_TEST(a_theft_after_the_shift_says_so),
          VAN_TEST(a_theft_while_the_logger_is_off_is_found_on_the_next_drive),
          VAN_TEST(driving_without_coverage_is_no_theft), VAN_TEST(fuel_used_adds_a_refuel_back),
          VAN_TEST(a_sensor_that_drops_out_is_no_theft),
          VAN_TEST(a_slow_loss_while_parked_is_a_leak),
          VAN_TEST(a_loss_beyond_the_engines_own_count_is_a_leak),
          VAN_TEST(the_least_change_is_a_setting))
