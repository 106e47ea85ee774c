#include "tools/sim/model/vehicle.h"

#include "common/base/clock.h"
#include "common/signal/well_known.h"
#include "tests/support/unit.h"
#include "tools/sim/model/sensors.h"

#include <math.h>

enum { VEHICLES = 12 };

static double metres_between(place a, place b)
{
    return hypot(a.east_m - b.east_m, a.north_m - b.north_m);
}

static double metres_off_a_street(place at)
{
    return MIN(fabs(remainder(at.east_m, CITY_BLOCK_M)), fabs(remainder(at.north_m, CITY_BLOCK_M)));
}

TEST(a_seed_repeats_its_drive_and_others_differ)
{
    sim_vehicle vehicles[] = {sim_vehicle_start(7, 3), sim_vehicle_start(7, 3),
                              sim_vehicle_start(7, 4), sim_vehicle_start(8, 2)};
    for (size_t i = 0; i < COUNT_OF(vehicles); i++)
        sim_vehicle_advance(&vehicles[i], 5 * MINUTE_US);
    assert_true(vehicles[0].odometer_m == vehicles[1].odometer_m);
    assert_true(metres_between(vehicles[0].pose.at, vehicles[1].pose.at) == 0);
    assert_true(metres_between(vehicles[0].pose.at, vehicles[2].pose.at) > 0);
    assert_true(metres_between(vehicles[0].pose.at, vehicles[3].pose.at) > 0);
}

static void assert_plausible_motion(sim_vehicle vehicle, int64_t step_us, int64_t duration_us)
{
    while (vehicle.elapsed_us < duration_us) {
        sim_vehicle before = vehicle;
        sim_vehicle_advance(&vehicle, step_us);
        double driven_m = vehicle.odometer_m - before.odometer_m;
        assert_true(fabs(metres_between(before.pose.at, vehicle.pose.at) - driven_m) < 0.01);
        assert_true(metres_off_a_street(vehicle.pose.at) < 0.3 * ROUTE_TURN_RADIUS_M);
        assert_true(city_has(vehicle.way.from));
        assert_true(vehicle.speed_mps >= 0 && vehicle.speed_mps * KMH_PER_MPS < 95);
        assert_true(vehicle.accel_mps2 > -6 && vehicle.accel_mps2 < 2.3);
        assert_true(fabs(pow(vehicle.speed_mps, 2) * vehicle.pose.curvature_per_m) < 4.5);
        assert_true(sim_vehicle_ignition(&vehicle) || driven_m == 0);
    }
}

TEST(vehicles_keep_to_the_streets_and_to_what_tyres_allow)
{
    for (uint32_t index = 0; index < VEHICLES; index++)
        assert_plausible_motion(sim_vehicle_start(1, index), 250 * MILLISECOND_US, HOUR_US);
    assert_plausible_motion(sim_vehicle_start(1, 0), 10 * MILLISECOND_US, 10 * MINUTE_US);
}

TEST(an_hour_has_trips_lights_every_gear_and_a_vans_consumption)
{
    for (uint32_t index = 0; index < VEHICLES; index++) {
        sim_vehicle vehicle = sim_vehicle_start(2, index), start = vehicle;
        int trips = 0, stops_at_red = 0, gears = 0;
        double hottest = 0;
        while (vehicle.elapsed_us < HOUR_US) {
            sim_vehicle before = vehicle;
            sim_vehicle_advance(&vehicle, SECOND_US);
            trips += sim_vehicle_ignition(&before) && !sim_vehicle_ignition(&vehicle);
            stops_at_red += before.speed_mps > 0 && vehicle.speed_mps == 0 && !vehicle.way.last_leg;
            gears |= 1 << vehicle.engine.gear;
            hottest = MAX(hottest, vehicle.engine.coolant_celsius);
        }
        double km = (vehicle.odometer_m - start.odometer_m) / 1000;
        double litres = vehicle.engine.fuel_used_l - start.engine.fuel_used_l;
        assert_in_range(trips, 3, 14);
        assert_true(stops_at_red > 0);
        assert_int_equal(gears & 0x3F, 0x3F);
        assert_in_range(hottest, 85, 100);
        assert_in_range(km, 8, 40);
        assert_in_range(100 * litres / km, 6, 16);
        assert_true(fabs(start.engine.tank_l - vehicle.engine.tank_l - litres) < 1e-6);
    }
}

TEST(a_low_tank_is_filled_before_it_runs_dry)
{
    sim_vehicle vehicle = sim_vehicle_start(3, 0), start = vehicle;
    while (vehicle.elapsed_us < 2 * DAY_US) {
        sim_vehicle_advance(&vehicle, MINUTE_US);
        assert_true(vehicle.engine.tank_l > 0);
    }
    assert_true(vehicle.engine.fuel_used_l - start.engine.fuel_used_l > POWERTRAIN_TANK_L);
}

static void assert_possible(const signal_def *signal, double value, double a_second_ago)
{
    const well_known_signal *known = well_known_find(signal->name);
    assert_non_null(known);
    assert_string_equal(signal->unit, known->unit);
    assert_int_equal(signal->kind, known->kind);
    assert_true(value >= known->minimum && value <= known->maximum);
    if (known->max_per_second > 0)
        assert_true(fabs(value - a_second_ago) <= MAX(known->max_per_second, known->noise));
}

TEST(readings_are_physically_possible_and_near_the_truth)
{
    sim_vehicle vehicle = sim_vehicle_start(4, 0);
    sim_sensors sensors = sim_sensors_start(&vehicle);
    uint64_t raw[SIM_SIGNAL_COUNT], before[SIM_SIGNAL_COUNT];
    sim_sensors_read(&sensors, &vehicle, raw);
    double worst_m = 0;
    while (vehicle.elapsed_us < HOUR_US) {
        memcpy(before, raw, sizeof raw);
        sim_vehicle_advance(&vehicle, SECOND_US);
        sim_sensors_read(&sensors, &vehicle, raw);
        for (sim_signal i = 0; i < SIM_SIGNAL_COUNT; i++)
            if (i != SIM_GEAR)
                assert_possible(&SIM_SIGNALS[i], signal_value(&SIM_SIGNALS[i], raw[i]),
                                signal_value(&SIM_SIGNALS[i], before[i]));
        double latitude = signal_value(&SIM_SIGNALS[SIM_LAT], raw[SIM_LAT]);
        worst_m = MAX(worst_m, fabs(latitude - city_latitude(vehicle.pose.at)) * 111000);
    }
    assert_in_range(worst_m, 2, 8);
}

RUN_TESTS(cmocka_unit_test(a_seed_repeats_its_drive_and_others_differ),
          cmocka_unit_test(vehicles_keep_to_the_streets_and_to_what_tyres_allow),
          cmocka_unit_test(an_hour_has_trips_lights_every_gear_and_a_vans_consumption),
          cmocka_unit_test(a_low_tank_is_filled_before_it_runs_dry),
          cmocka_unit_test(readings_are_physically_possible_and_near_the_truth))
