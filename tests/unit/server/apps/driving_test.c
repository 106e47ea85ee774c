#include "server/apps/driving.h"
#include "server/apps/scores.h"
#include "tests/support/app_rig.h"
#include "tests/support/unit.h"

#include <math.h>

#define START_US (INT64_C(1750000000) * SECOND_US)
#define TICK_US (50 * MILLISECOND_US)

/* Speed, heading and rpm come each second, and an accelerometer's readings each tick. */
static struct {
    app_rig *rig;
    int64_t now_us;
    double speed_mps, heading, rpm;
    bool has_accelerometer, hides_speed, polls_seldom;
} car;

static int set_up(void **state)
{
    (void)state;
    memset(&car, 0, sizeof car);
    car.rig = app_rig_new(&DRIVING_APP, NULL);
    car.now_us = START_US;
    car.speed_mps = 20;
    car.heading = 350;
    car.rpm = 2000;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    app_rig_free(car.rig);
    return 0;
}

/* The sensor is mounted askew, and includes gravity. */
static void feel(double along, double across, double up)
{
    double side = 0.6 * along + 0.8 * across;
    app_rig_sample(car.rig, car.now_us, VIEW_ACCEL_X, 0.8 * along - 0.6 * across);
    app_rig_sample(car.rig, car.now_us, VIEW_ACCEL_Y, 0.6 * side + 0.8 * (up + 9.81));
    app_rig_sample(car.rig, car.now_us, VIEW_ACCEL_Z, 0.6 * (up + 9.81) - 0.8 * side);
}

static void push_for(double seconds, double along, double across, double up)
{
    const double tick_s = (double)TICK_US / SECOND_US;
    for (long ticks = lround(seconds / tick_s); ticks > 0; ticks--) {
        car.now_us += TICK_US;
        car.speed_mps = fmax(car.speed_mps + along * tick_s, 0);
        if (across != 0)
            car.heading = fmod(car.heading + across / car.speed_mps * tick_s * 180 / M_PI, 360);
        if (car.has_accelerometer)
            feel(along, across, up);
        if (car.now_us % SECOND_US != 0 || car.hides_speed)
            continue;
        if (!car.polls_seldom || car.now_us % (7 * SECOND_US) == 0)
            app_rig_sample(car.rig, car.now_us, VIEW_SPEED, 3.6 * car.speed_mps);
        app_rig_sample(car.rig, car.now_us, VIEW_GNSS_SPEED, 3.5 * car.speed_mps);
        app_rig_sample(car.rig, car.now_us, VIEW_HEADING, car.heading);
        app_rig_sample(car.rig, car.now_us, VIEW_RPM, car.rpm);
    }
}

static void cruise(double seconds)
{
    push_for(seconds, 0, 0, 0);
}

static const rig_output *expect_one(const char *type)
{
    assert_int_equal(app_rig_count(car.rig, type), 1);
    assert_near(app_rig_total(car.rig, type), 1, 0);
    return app_rig_output(car.rig, type, 0);
}

static void expect_each_direction(const char *along_source, const char *across_source)
{
    const double pushes[][2] = {{-2, 0}, {2, 0}, {0, 2.5}, {-5, 0}, {4, 0}, {0, 5.5}};
    for (size_t i = 0; i < COUNT_OF(pushes); i++) {
        cruise(30);
        push_for(2.6, pushes[i][0], pushes[i][1], 0);
    }
    cruise(10);
    assert_int_equal(app_rig_count(car.rig, NULL), 3);
    assert_near(rig_number(expect_one("harsh_braking"), "peak_mps2"), 5, 0.3);
    assert_near(rig_number(expect_one("harsh_braking"), "speed_kmh"), 63, 10);
    assert_string_equal(rig_text(expect_one("harsh_acceleration"), "source"), along_source);
    assert_string_equal(rig_text(expect_one("harsh_cornering"), "source"), across_source);
}

TEST(speed_and_heading_show_each_direction)
{
    expect_each_direction("speed", "heading");
}

TEST(an_accelerometer_may_be_mounted_any_way)
{
    car.has_accelerometer = true;
    expect_each_direction("accelerometer", "accelerometer");
}

TEST(a_speed_that_is_polled_seldom_yields_to_the_receivers)
{
    car.polls_seldom = true;
    expect_each_direction("gnss_speed", "heading");
}

TEST(a_swerve_is_found_without_a_speed)
{
    car.has_accelerometer = car.hides_speed = true;
    cruise(30);
    push_for(1, 0, 2.5, 0);
    cruise(30);
    assert_int_equal(app_rig_count(car.rig, NULL), 0);
    push_for(1, 0, 2.5, 0);
    push_for(1, 0, -2.5, 0);
    cruise(10);
    expect_one("harsh_manoeuvre");
}

TEST(a_pothole_is_nothing_and_an_impact_is_a_crash)
{
    car.has_accelerometer = true;
    cruise(30);
    push_for(0.1, 0, 0, 40);
    push_for(0.05, -30, 0, 0);
    cruise(30);
    assert_int_equal(app_rig_count(car.rig, NULL), 0);
    push_for(0.3, -70, 0, 0);
    cruise(10);
    assert_int_equal(app_rig_count(car.rig, NULL), 1);
    assert_near(rig_number(expect_one("possible_crash"), "peak_mps2"), 70, 2);
}

TEST(one_wrong_speed_or_heading_is_no_manoeuvre)
{
    cruise(30);
    car.speed_mps = 0;
    cruise(1);
    car.speed_mps = 20;
    cruise(30);
    car.heading -= 20;
    cruise(1);
    car.heading += 20;
    cruise(30);
    push_for(3, 0, 2.5, 0);
    car.heading += 10; /* a receiver catches up */
    push_for(3, 0, 2.5, 0);
    cruise(30);
    assert_int_equal(app_rig_count(car.rig, NULL), 0);
}

TEST(speeding_must_last_and_goes_on_through_a_dip)
{
    app_rig_set(car.rig, "speed_limit_kmh", 70);
    const double spans_s[] = {5, 60, 60};
    for (size_t i = 0; i < COUNT_OF(spans_s); i++) {
        car.speed_mps = 20;
        cruise(spans_s[i]);
        car.speed_mps = 19;
        cruise(10);
    }
    assert_int_equal(expect_one("speeding")->time_us, START_US + 16 * SECOND_US);
    assert_near(app_rig_total(car.rig, "speeding_min"), 2, 0.1);
}

TEST(over_revving_and_long_idling_are_told_once)
{
    car.speed_mps = 0;
    car.rpm = 5200;
    cruise(5);
    car.rpm = 800;
    cruise(600);
    assert_near(rig_number(expect_one("over_revving"), "rpm"), 5200, 0);
    expect_one("long_idling");
    assert_near(app_rig_total(car.rig, "long_idling_min"), 10, 0.2);
}

TEST(time_offline_is_not_idling)
{
    car.speed_mps = 0;
    cruise(120);
    car.now_us += 8 * HOUR_US;
    cruise(120);
    assert_int_equal(app_rig_count(car.rig, NULL), 0);
}

static score score_for(int64_t distance_km, int64_t brakings, int64_t idling_min)
{
    total_sums totals = {0};
    totals.amounts[app_total_named("distance_km")] = distance_km * TOTAL_UNITS;
    totals.amounts[app_total_named("harsh_braking")] = brakings * TOTAL_UNITS;
    totals.amounts[app_total_named("long_idling_min")] = idling_min * TOTAL_UNITS;
    return score_of_totals(&totals);
}

TEST(scores_are_per_distance_and_their_costs_add_up)
{
    assert_near(score_for(100, 0, 0).safety, 100, 0);
    assert_near(score_for(200, 25, 0).safety, 50, 1e-9);
    assert_near(score_for(400, 50, 600).safety, 50, 1e-9);
    assert_true(isnan(score_for(0, 1, 0).safety));
    score scored = score_for(100, 5, 80);
    assert_near(scored.economy, 50, 1e-9);
    assert_near(scored.factors[0].economy_cost, 10, 1e-9);
    assert_near(scored.factors[SCORE_FACTORS - 1].economy_cost, 40, 1e-9);
}

#define CAR_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

RUN_TESTS(CAR_TEST(speed_and_heading_show_each_direction),
          CAR_TEST(an_accelerometer_may_be_mounted_any_way),
          CAR_TEST(a_speed_that_is_polled_seldom_yields_to_the_receivers),
          CAR_TEST(a_swerve_is_found_without_a_speed),
          CAR_TEST(a_pothole_is_nothing_and_an_impact_is_a_crash),
          CAR_TEST(one_wrong_speed_or_heading_is_no_manoeuvre),
          CAR_TEST(speeding_must_last_and_goes_on_through_a_dip),
          CAR_TEST(over_revving_and_long_idling_are_told_once),
          CAR_TEST(time_offline_is_not_idling),
          cmocka_unit_test(scores_are_per_distance_and_their_costs_add_up))
