/* The taxi does a kilometre a minute on 0.1 L, which with wear costs 0.25. */
#include "server/apps/profit.h"
#include "tests/support/app_rig.h"
#include "tests/support/unit.h"

#define AT(minute) (INT64_C(1750000020) * SECOND_US + (int64_t)(minute)*MINUTE_US)
#define TELL(type, ...) app_rig_event(rig, &(vehicle_event){now_us, type, {__VA_ARGS__}})

static app_rig *rig;
static int64_t now_us;

static void drive_until(int minute)
{
    while (now_us < AT(minute)) {
        now_us += 10 * SECOND_US;
        app_rig_sample(rig, now_us, VIEW_SPEED, 60);
        app_rig_sample(rig, now_us, VIEW_FUEL_RATE, 6);
    }
}

static int open_rig(void **state __attribute__((unused)))
{
    rig = app_rig_new(&PROFIT_APP, NULL);
    app_rig_set(rig, "fuel_price", 2);
    app_rig_set(rig, "cost_per_km", 0.05);
    now_us = AT(-1);
    drive_until(0);
    return 0;
}

static int close_rig(void **state __attribute__((unused)))
{
    app_rig_free(rig);
    return 0;
}

static void carry(const char *order, int from_minute, int to_minute)
{
    drive_until(from_minute);
    TELL(EVENT_PICKUP, {"order", order});
    drive_until(to_minute);
    TELL(EVENT_DROPOFF, {"order", order});
}

static const char *field(const char *type, size_t index, const char *name)
{
    const rig_output *found = app_rig_output(rig, type, index);
    assert_non_null(found);
    return rig_text(found, name);
}

TEST(a_ride_bears_the_way_to_it_and_a_shift_also_the_way_home)
{
    TELL(EVENT_DUTY_ON, {"driver", "ada"});
    carry("a", 4, 14);
    TELL(EVENT_FARE, {"order", "a"}, {"amount", "20"}, {"tip", "2"});
    carry("b", 20, 50);
    TELL(EVENT_FARE, {"order", "b"}, {"amount", "45"});
    drive_until(60);
    TELL(EVENT_DUTY_OFF, {"driver", "ada"});
    drive_until(90);
    app_rig_finish(rig);

    assert_string_equal(field("ride", 0, "paid_km"), "10.000");
    assert_string_equal(field("ride", 0, "unpaid_km"), "4.000");
    assert_string_equal(field("ride", 0, "profit"), "18.50");
    assert_string_equal(field("ride", 1, "profit"), "36.00");
    assert_string_equal(field("shift", 0, "driver"), "ada");
    assert_string_equal(field("shift", 0, "rides"), "2");
    assert_string_equal(field("shift", 0, "unpaid_km"), "20.000");
    assert_string_equal(field("shift", 0, "profit_per_hour"), "52.00");
    assert_near(app_rig_total(rig, "profit"), 52, 1e-4);
    assert_near(app_rig_total(rig, "duty_hours"), 1, 1e-6);
}

TEST(a_fare_finds_its_ride_while_the_next_is_under_way)
{
    carry("a", 0, 10);
    drive_until(12);
    TELL(EVENT_PICKUP, {"order", "b"});
    drive_until(15);
    TELL(EVENT_FARE, {"order", "a"}, {"amount", "20"});
    app_rig_finish(rig);
    assert_string_equal(field("ride", 0, "profit"), "17.50");
    assert_string_equal(field("ride", 1, "order"), "b");
    assert_string_equal(field("ride", 1, "profit"), "");
    assert_true(app_rig_output(rig, "ride", 1)->is_under_way);
}

TEST(a_taximeter_alone_tells_paid_from_unpaid_distance)
{
    for (int minute = 0; minute <= 30; minute++) {
        drive_until(minute);
        app_rig_sample(rig, now_us, VIEW_OCCUPIED, minute < 10 || (minute >= 15 && minute < 22));
    }
    app_rig_finish(rig);
    assert_int_equal(app_rig_count(rig, "ride"), 2);
    assert_near(app_rig_total(rig, "paid_km"), 17, 1e-4);
    assert_near(app_rig_total(rig, "unpaid_km"), 13, 1e-4);
}

TEST(a_shift_ends_with_the_next_driver_or_with_its_last_data)
{
    TELL(EVENT_DUTY_ON, {"driver", "ada"});
    drive_until(30);
    TELL(EVENT_DUTY_ON, {"driver", "bo"});
    drive_until(90);
    now_us = AT(3 * 24 * 60);
    drive_until(3 * 24 * 60 + 5);
    app_rig_finish(rig);
    assert_int_equal(app_rig_count(rig, "shift"), 2);
    assert_string_equal(field("shift", 0, "duration_s"), "1800");
    assert_string_equal(field("shift", 1, "duration_s"), "3600");
    assert_near(app_rig_total(rig, "duty_hours"), 1.5, 1e-6);
}

TEST(a_vehicle_without_orders_has_fuel_costs_but_no_loss)
{
    drive_until(59);
    app_rig_finish(rig);
    assert_int_equal(app_rig_count(rig, NULL), 0);
    assert_near(app_rig_total(rig, "fuel_cost"), 12, 0.05);
    assert_near(app_rig_total(rig, "profit"), 0, 0);
}

#define RIGGED(test) cmocka_unit_test_setup_teardown(test, open_rig, close_rig)

RUN_TESTS(RIGGED(a_ride_bears_the_way_to_it_and_a_shift_also_the_way_home),
          RIGGED(a_fare_finds_its_ride_while_the_next_is_under_way),
          RIGGED(a_taximeter_alone_tells_paid_from_unpaid_distance),
          RIGGED(a_shift_ends_with_the_next_driver_or_with_its_last_data),
          RIGGED(a_vehicle_without_orders_has_fuel_costs_but_no_loss))
