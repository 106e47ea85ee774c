#include "common/base/random.h"
#include "server/apps/demand/advice.h"
#include "server/apps/demand/orders.h"
#include "server/apps/demand/pricing.h"
#include "server/apps/demand/zone_forecast.h"
#include "tests/support/app_rig.h"
#include "tests/support/unit.h"

#include <math.h>

#define NOW_US (INT64_C(1748822400) * SECOND_US) /* a midnight */

static void tell(app_rig *rig, int second, const char *type, const char *order)
{
    app_rig_event(rig, &(vehicle_event){NOW_US + second * SECOND_US, type, {{"order", order}}});
}

TEST(each_order_counts_once_by_its_first_sign)
{
    app_rig *rig = app_rig_new(&ORDERS_APP, NULL);
    app_rig_fix(rig, NOW_US, 52, 13);
    const double occupied[] = {1, 0, 1, 1, 0};
    for (int second = 0; second < 5; second++)
        app_rig_sample(rig, NOW_US + second * SECOND_US, VIEW_OCCUPIED, occupied[second]);
    app_rig_event(rig, &(vehicle_event){NOW_US + 10 * SECOND_US,
                                        "order_accepted",
                                        {{"order", "a"}, {"lat", "52.5"}, {"lon", "13.5"}}});
    tell(rig, 10, "order_accepted", "b");
    tell(rig, 20, "pickup", "b");
    app_rig_sample(rig, NOW_US + 21 * SECOND_US, VIEW_OCCUPIED, 1);
    tell(rig, 30, "pickup", "a");
    tell(rig, 40, "pickup", "hailed");
    app_rig_finish(rig);
    const char *const sources[] = {"occupied", "order_accepted", "order_accepted", "pickup"};
    assert_int_equal(app_rig_count(rig, "order"), 4);
    for (size_t i = 0; i < 4; i++) {
        assert_string_equal(rig_text(app_rig_output(rig, "order", i), "source"), sources[i]);
        assert_near(rig_number(app_rig_output(rig, "order", i), "lat"), i == 1 ? 52.5 : 52, 1e-6);
    }
    assert_true(app_rig_output(rig, "order", 1)->time_us <
                app_rig_output(rig, "order", 2)->time_us);
    app_rig_free(rig);
}

static demand_window window;
static float counts[DEMAND_WINDOW];

/* Two weeks with a rush at 08:00 on the clock, which goes forward at `summer_slot`. */
static void update(zone_forecast *zone, int64_t running_slot, int64_t summer_slot)
{
    window.running_slot = running_slot;
    for (int i = 0; i < DEMAND_WINDOW + DEMAND_LEADS; i++) {
        int64_t slot = running_slot - DEMAND_WINDOW + i;
        window.clock_shifts[i] = slot >= summer_slot ? 2 : 0;
        bool is_recorded = slot >= NOW_US / DEMAND_SLOT_US - 14 * DEMAND_SLOTS_PER_DAY;
        if (i < DEMAND_WINDOW)
            counts[i] = !is_recorded                                 ? 0.0F
                        : (slot + window.clock_shifts[i]) % 48 == 16 ? 40.0F
                                                                     : 4.0F;
    }
    demand_window_mark_known(&window, counts);
    zone_forecast_update(zone, &window, counts);
}

TEST(the_rush_hour_follows_the_wall_clock)
{
    int64_t midnight = NOW_US / DEMAND_SLOT_US;
    zone_forecast *zone = zone_forecast_new();
    update(zone, midnight + 13, midnight + 2);
    assert_near(zone_forecast_predicted(zone, midnight + 13), 4, 0.5);
    assert_near(zone_forecast_predicted(zone, midnight + 14), 40, 1);
    assert_near(zone_forecast_expected(zone, (midnight + 13) * DEMAND_SLOT_US + 10 * MINUTE_US), 16,
                1);
    zone_forecast_free(zone);
}

TEST(late_orders_give_the_forecast_that_timely_ones_would)
{
    int64_t midnight = NOW_US / DEMAND_SLOT_US;
    zone_forecast *late = zone_forecast_new(), *timely = zone_forecast_new();
    for (int64_t slot = midnight; slot <= midnight + 10; slot++)
        update(late, slot, INT64_MAX);
    double before = zone_forecast_predicted(late, midnight + 10);
    counts[DEMAND_WINDOW - 7 * DEMAND_SLOTS_PER_DAY] += 5;
    zone_forecast_update(late, &window, counts);
    zone_forecast_update(timely, &window, counts);
    assert_true(zone_forecast_predicted(late, midnight + 10) > before + 1);
    for (int64_t slot = midnight - 400; slot < midnight + 13; slot++)
        assert_true(zone_forecast_predicted(late, slot) == zone_forecast_predicted(timely, slot));
    zone_forecast_free(late);
    zone_forecast_free(timely);
}

TEST(a_weekend_off_is_zero_and_a_week_without_orders_unknown)
{
    memset(counts, 0, sizeof counts);
    counts[10] = counts[10 + 3 * 48] = counts[10 + 10 * 48] = 1;
    demand_window_mark_known(&window, counts);
    assert_true(!window.is_known[9] && window.is_known[10] && window.is_known[100]);
    assert_true(!window.is_known[300] && window.is_known[490] &&
                !window.is_known[DEMAND_WINDOW - 1]);
}

static globe_point east_km(double km)
{
    return globe_point_at(0, km / 111.195);
}

TEST(advice_spreads_spare_vehicles_over_the_demand_in_reach)
{
    const market_zone zones[] = {
        {east_km(0), 2}, {east_km(2), 4}, {east_km(3), 1}, {east_km(11), 50}, {east_km(1), NAN}};
    market_vehicle vehicles[20];
    for (uint32_t i = 0; i < COUNT_OF(vehicles); i++)
        vehicles[i] = (market_vehicle){i, 0, east_km(i * 0.01)};
    move_list moves = {0};
    advice_plan(&(market){zones, COUNT_OF(zones), vehicles, COUNT_OF(vehicles)}, &ADVICE_DEFAULTS,
                &moves);
    int sent[COUNT_OF(zones)] = {0};
    for (size_t i = 0; i < moves.count; i++) {
        sent[moves.items[i].to]++;
        assert_true(moves.items[i].vehicle >= 12);
    }
    assert_memory_equal(sent, ((int[]){0, 6, 2, 0, 0}), sizeof sent);
    assert_near(moves.items[0].chance_there, (1 - exp(-4)) * (1 - 1.81 / 12.5), 0.001);
    advice_plan(&(market){zones, COUNT_OF(zones), vehicles, 1}, &ADVICE_DEFAULTS, &moves);
    assert_int_equal(moves.count, 0);
    free(moves.items);
}

TEST(a_price_is_bounded_and_smooth_whatever_the_market_does)
{
    prng random = {1};
    pricing_settings settings = PRICING_DEFAULTS;
    settings.minimum = 0.8;
    zone_price price = {0};
    market_zone zone = {0};
    double before = 1, lowest = 1, highest = 1;
    for (int64_t step = 1, now_us = NOW_US; step < 5000; step++) {
        int64_t passed_us = prng_between(&random, 0, MINUTE_US);
        if (step % 50 == 0)
            zone = (market_zone){.expected = prng_unit(&random) * 100,
                                 (int)prng_between(&random, 0, 60)};
        price_update(&price, &(market){&zone, 1}, 0, &settings, now_us += passed_us);
        assert_true(fabs(price.multiplier - before) <=
                    0.05 * (double)passed_us / MINUTE_US + 1e-12);
        before = price.multiplier;
        lowest = MIN(lowest, before);
        highest = MAX(highest, before);
    }
    assert_true(lowest == 0.8 && highest == 2);
}

TEST(a_price_counts_its_neighbours_and_gives_its_reasons)
{
    market_zone zones[] = {{east_km(0), 57, 2}, {east_km(1), 0, 0}};
    zone_price price = {1, NOW_US};
    buffer lines = {0};
    price_update(&price, &(market){zones, 2}, 0, &PRICING_DEFAULTS, NOW_US + 2 * MINUTE_US);
    price_explain(&price, zones, &PRICING_DEFAULTS, &lines);
    assert_near(price.multiplier, 1.1, 1e-6);
    assert_string_equal(buffer_text(&lines),
                        "57.0 orders expected in 30 minutes, for 2 free vehicles\n"
                        "3.16 would be over the maximum of 2.00\n"
                        "rising to 2.00, by at most 0.05 a minute\n");
    zones[1].free_count = 32;
    price_update(&price, &(market){zones, 2}, 0, &PRICING_DEFAULTS, NOW_US + HOUR_US);
    price_explain(&price, zones, &PRICING_DEFAULTS, &lines);
    assert_near(price.multiplier, sqrt(2), 1e-4);
    assert_contains(buffer_text(&lines), "with nearby zones, 57.0 orders for 18.0 vehicles");
    buffer_free(&lines);
}

RUN_TESTS(cmocka_unit_test(each_order_counts_once_by_its_first_sign),
          cmocka_unit_test(the_rush_hour_follows_the_wall_clock),
          cmocka_unit_test(late_orders_give_the_forecast_that_timely_ones_would),
          cmocka_unit_test(a_weekend_off_is_zero_and_a_week_without_orders_unknown),
          cmocka_unit_test(advice_spreads_spare_vehicles_over_the_demand_in_reach),
          cmocka_unit_test(a_price_is_bounded_and_smooth_whatever_the_market_does),
          cmocka_unit_test(a_price_counts_its_neighbours_and_gives_its_reasons))
