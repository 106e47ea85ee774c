#include "common/base/random.h"
#include "server/apps/trips.h"
#include "tests/support/app_rig.h"
#include "tests/support/unit.h"

#include <math.h>

#define START_US (INT64_C(1750000000) * SECOND_US)
#define AT(second) (START_US + (int64_t)(second)*SECOND_US)

static const double METRES_PER_DEGREE = 111195;

static app_rig *rig;

static int open_rig(void **state __attribute__((unused)))
{
    rig = app_rig_new(&TRIPS_APP, NULL);
    return 0;
}

static int close_rig(void **state __attribute__((unused)))
{
    app_rig_free(rig);
    return 0;
}

static void start_anew(void)
{
    close_rig(NULL);
    open_rig(NULL);
}

/* On the equator, so that metres east and north are alike. */
static void fix_at(int second, double east_m, double north_m)
{
    app_rig_fix(rig, AT(second), north_m / METRES_PER_DEGREE, 10 + east_m / METRES_PER_DEGREE);
}

/* With the engine on, from `from_s` up to and with `to_s`. */
static void run_at(int from_s, int to_s, double speed_kmh)
{
    for (int second = from_s; second <= to_s; second++) {
        app_rig_sample(rig, AT(second), VIEW_SPEED, speed_kmh);
        app_rig_sample(rig, AT(second), VIEW_RPM, 800 + 20 * speed_kmh);
    }
}

static const rig_output *trip(size_t index)
{
    const rig_output *found = app_rig_output(rig, "trip", index);
    assert_non_null(found);
    return found;
}

static double total_km(void)
{
    app_rig_finish(rig);
    return app_rig_total(rig, "distance_km");
}

TEST(a_red_light_is_part_of_a_trip_and_a_long_wait_is_a_stop)
{
    app_rig_assign(rig, "ada");
    run_at(0, 600, 36);
    run_at(601, 720, 0);
    run_at(721, 1020, 72);
    run_at(1021, 1620, 0);
    run_at(1621, 1720, 36);
    app_rig_finish(rig);

    assert_int_equal(app_rig_count(rig, "trip"), 2);
    assert_int_equal(trip(0)->time_us, AT(0));
    assert_int_equal(trip(0)->end_us, AT(1021));
    assert_near(rig_number(trip(0), "distance_km"), 12, 0.01);
    assert_near(rig_number(trip(0), "idle_s"), 119, 0);
    assert_near(rig_number(trip(0), "top_speed_kmh"), 72, 0);
    assert_string_equal(rig_text(trip(0), "driver"), "ada");
    assert_string_equal(rig_text(trip(0), "fuel_l"), "");
    const rig_output *stop = app_rig_output(rig, "stop", 0);
    assert_int_equal(stop->time_us, trip(0)->end_us);
    assert_int_equal(stop->end_us, trip(1)->time_us);
    assert_near(rig_number(stop, "idle_s"), 599, 0);
    assert_true(!trip(0)->is_under_way && trip(1)->is_under_way);
}

TEST(moving_about_the_yard_is_distance_but_no_trip)
{
    run_at(0, 60, 6);
    run_at(61, 600, 0);
    assert_near(total_km(), 0.1, 0.002);
    assert_int_equal(app_rig_count(rig, NULL), 0);
}

TEST(a_unit_that_loses_power_on_parking_ends_its_trip_at_the_last_sample)
{
    run_at(0, 600, 36);
    run_at(8 * 3600, 8 * 3600 + 300, 36);
    assert_near(total_km(), 9, 1e-6);
    assert_int_equal(app_rig_count(rig, "trip"), 2);
    assert_int_equal(trip(0)->end_us, AT(600));
    assert_int_equal(trip(1)->time_us, AT(8 * 3600));
}

TEST(a_tunnel_neither_ends_a_trip_nor_shortens_it)
{
    for (int second = 0; second <= 900; second += second == 300 ? 240 : 1)
        fix_at(second, 20.0 * second, 0);
    assert_near(total_km(), 18, 0.03);
    assert_int_equal(app_rig_count(rig, "trip"), 1);
    assert_string_equal(rig_text(trip(0), "distance_source"), "position");
    assert_near(3600 * app_rig_total(rig, "engine_hours"), 650, 15);
}

TEST(time_offline_is_not_engine_time)
{
    run_at(0, 1800, 0);
    run_at(2400, 4200, 0);
    run_at(86400, 88200, 0);
    for (int second = 88201; second < 90000; second++)
        app_rig_sample(rig, AT(second), VIEW_RPM, 0);
    app_rig_finish(rig);
    assert_near(app_rig_total(rig, "engine_hours"), 1.5, 1e-6);
    assert_near(app_rig_total(rig, "idle_hours"), 1.5, 1e-6);
}

TEST(a_trip_names_the_best_source_that_the_vehicle_has)
{
    static const struct {
        const char *source;
        double km;
    } CASES[] = {{"position", 10}, {"position", 10}, {"odometer", 10.2}, {"speed", 10.5}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++, start_anew()) {
        for (int second = 0; second <= 500; second++) {
            if (i < 3)
                fix_at(second, 0, 20.0 * second);
            if (i >= 1)
                app_rig_sample(rig, AT(second), VIEW_SPEED, 75.6);
            if (i == 2)
                app_rig_sample(rig, AT(second), VIEW_ODOMETER, 5000.00005 + 0.0204 * second);
        }
        assert_near(total_km(), CASES[i].km, 0.025);
        assert_string_equal(rig_text(trip(0), "distance_source"), CASES[i].source);
    }
}

/* Readings a minute apart, of a vehicle that has nothing else. */
static double km_by_odometer(const double *readings)
{
    start_anew();
    for (int i = 0; !isnan(readings[i]); i++)
        app_rig_sample(rig, AT(60 * i), VIEW_ODOMETER, readings[i]);
    return total_km();
}

#define assert_odometer(km, ...)                                                                   \
    assert_near(km_by_odometer((const double[]){__VA_ARGS__, NAN}), km, 1e-6)

TEST(an_odometer_that_reads_zero_resets_jumps_or_wraps_adds_only_what_was_driven)
{
    assert_odometer(4, 5000, 5001, 0, 5003, 5004);
    assert_odometer(3, 5000, 5001, 7, 8, 9);
    assert_odometer(3, 5000, 5001, 905000, 5002, 5003);
    assert_odometer(4, 999997, 999998, 999999.5, 0.5, 1);
    assert_odometer(3, 65534, 65535, 1);
    assert_odometer(2, 60000, 60001, 1, 2);
    assert_odometer(3, 0, 0, 5000, 5001, 5002, 5003);
}

TEST(a_refuel_takes_nothing_from_the_fuel_used)
{
    app_rig_set(rig, "tank_l", 50);
    prng slosh = {7};
    for (int second = 0; second <= 14700; second += 2) {
        bool is_filling = second > 7200 && second < 7500;
        double level =
            second < 7400 ? 40 - MIN(second, 7200) / 360.0 : 90 - (second - 7400) / 365.0;
        app_rig_sample(rig, AT(second), VIEW_SPEED, is_filling ? 0 : 70);
        app_rig_sample(rig, AT(second), VIEW_FUEL_LEVEL,
                       level + (is_filling ? 0 : (double)prng_between(&slosh, -4, 4)));
    }
    app_rig_finish(rig);
    assert_near(app_rig_total(rig, "fuel_l"), 20, 2);
    assert_string_equal(rig_text(trip(0), "fuel_source"), "fuel_level");
}

TEST(slopes_and_slosh_are_not_fuel_used)
{
    app_rig_set(rig, "tank_l", 50);
    for (int second = 0; second <= 7200; second++) {
        app_rig_sample(rig, AT(second), VIEW_SPEED, 70);
        app_rig_sample(rig, AT(second), VIEW_FUEL_LEVEL,
                       70 - second / 360.0 + 8 * sin(second / 80.0) + 6 * cos(second / 3.0));
    }
    app_rig_finish(rig);
    assert_near(app_rig_total(rig, "fuel_l"), 10, 3);
}

TEST(the_fuel_counter_wins_over_the_rate_and_the_rate_over_the_level)
{
    static const struct {
        const char *source;
        double litres;
    } CASES[] = {{"fuel_rate", 6}, {"fuel_used", 7.2}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++, start_anew()) {
        app_rig_set(rig, "tank_l", 50);
        for (int second = 0; second <= 3600; second += 5) {
            app_rig_sample(rig, AT(second), VIEW_SPEED, 70);
            app_rig_sample(rig, AT(second), VIEW_FUEL_LEVEL, 80 - second / 100.0);
            app_rig_sample(rig, AT(second), VIEW_FUEL_RATE, 6);
            if (i == 1)
                app_rig_sample(rig, AT(second), VIEW_FUEL_USED, 900.005 + second / 500.0);
        }
        app_rig_finish(rig);
        assert_near(rig_number(trip(0), "fuel_l"), CASES[i].litres, 0.001);
        assert_string_equal(rig_text(trip(0), "fuel_source"), CASES[i].source);
    }
}

TEST(an_electric_vehicle_uses_energy_and_charging_takes_none_away)
{
    app_rig_set(rig, "battery_kwh", 60);
    for (int second = 0; second <= 5400; second += 10) {
        bool is_charging = second > 1800 && second <= 3600;
        app_rig_sample(rig, AT(second), VIEW_SPEED, is_charging ? 0 : 90);
        app_rig_sample(rig, AT(second), VIEW_SOC,
                       second <= 1800 ? 50 - second / 180.0
                       : is_charging  ? 40 + (second - 1800) / 45.0
                                      : 80 - (second - 3600) / 180.0);
    }
    app_rig_finish(rig);
    assert_near(rig_number(trip(0), "energy_kwh"), 6, 0.01);
    assert_near(rig_number(trip(1), "energy_kwh"), 6, 0.01);
    assert_string_equal(rig_text(trip(1), "fuel_l"), "");
}

static double noise(prng *random)
{
    double sum = 0;
    for (int i = 0; i < 12; i++)
        sum += (double)prng_between(random, -1000, 1000) / 2000;
    return sum;
}

typedef struct {
    int period_s;
    double spread_m, memory_s;
    bool has_speed;
} wander;

static void park(wander fix, uint64_t seed, int from_s, int to_s, double at_east_m)
{
    prng random = {seed};
    double kept = exp(-fix.period_s / fix.memory_s), east_m = 0, north_m = 0;
    for (int second = from_s; second < to_s; second += fix.period_s) {
        east_m = kept * east_m + sqrt(1 - kept * kept) * fix.spread_m * noise(&random);
        north_m = kept * north_m + sqrt(1 - kept * kept) * fix.spread_m * noise(&random);
        fix_at(second, at_east_m + east_m, north_m);
        if (fix.has_speed)
            app_rig_sample(rig, AT(second), VIEW_GNSS_SPEED, 4 * fabs(noise(&random)));
    }
}

static const wander WANDERS[] = {{2, 5, 120, true},   {5, 15, 60, true}, {5, 15, 60},
                                 {1, 20, 0.1},        {10, 30, 0.1},     {10, 30, 300},
                                 {30, 25, 0.1, true}, {60, 25, 0.1},     {300, 30, 0.1}};

TEST(a_day_parked_with_a_wandering_fix_gains_under_50_m)
{
    for (size_t i = 0; i < COUNT_OF(WANDERS); i++, start_anew()) {
        park(WANDERS[i], i, 0, 86400, 0);
        double gained_m = 1000 * total_km();
        if (gained_m >= 50 || app_rig_count(rig, "trip") > 0)
            fail_msg("wander %zu gained %.0f m", i, gained_m);
    }
}

TEST(a_wandering_fix_neither_prolongs_a_trip_nor_hides_the_next)
{
    for (size_t i = 0; i < COUNT_OF(WANDERS); i++, start_anew()) {
        for (int start_s = 0, leg = 0; leg < 2; leg++, start_s += 7800) {
            for (int second = 0; second < 600; second += WANDERS[i].period_s) {
                fix_at(start_s + second, 9000 * leg + 15 * second, 0);
                if (WANDERS[i].has_speed)
                    app_rig_sample(rig, AT(start_s + second), VIEW_GNSS_SPEED, 54);
            }
            park(WANDERS[i], (uint64_t)leg, start_s + 600, start_s + 7800, 9000 * (leg + 1));
        }
        double km = total_km();
        if (fabs(km - 18) > 0.4 || app_rig_count(rig, "trip") != 2)
            fail_msg("wander %zu: %.3f km in %zu trips", i, km, app_rig_count(rig, "trip"));
    }
}

#define RIGGED(test) cmocka_unit_test_setup_teardown(test, open_rig, close_rig)

RUN_TESTS(RIGGED(a_red_light_is_part_of_a_trip_and_a_long_wait_is_a_stop),
          RIGGED(moving_about_the_yard_is_distance_but_no_trip),
          RIGGED(a_unit_that_loses_power_on_parking_ends_its_trip_at_the_last_sample),
          RIGGED(a_tunnel_neither_ends_a_trip_nor_shortens_it),
          RIGGED(time_offline_is_not_engine_time),
          RIGGED(a_trip_names_the_best_source_that_the_vehicle_has),
          RIGGED(an_odometer_that_reads_zero_resets_jumps_or_wraps_adds_only_what_was_driven),
          RIGGED(a_refuel_takes_nothing_from_the_fuel_used),
          RIGGED(slopes_and_slosh_are_not_fuel_used),
          RIGGED(the_fuel_counter_wins_over_the_rate_and_the_rate_over_the_level),
          RIGGED(an_electric_vehicle_uses_energy_and_charging_takes_none_away),
          RIGGED(a_day_parked_with_a_wandering_fix_gains_under_50_m),
          RIGGED(a_wandering_fix_neither_prolongs_a_trip_nor_hides_the_next))
