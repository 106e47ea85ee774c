#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tests/support/unit.h"
#include "tools/sim/model/taxi.h"

#include <math.h>
#include <stdio.h>

#define MONDAY_US (INT64_C(1748822400) * SECOND_US)

typedef struct {
    const sim_vehicle *vehicle;
    char last_type[32];
    int shifts, fares;
    double customer_latitude;
} witness;

static bool may_follow(const char *before, const char *type)
{
    char pair[80];
    snprintf(pair, sizeof pair, " %s>%s ", before, type);
    return strstr(" >duty_on duty_on>order_accepted order_accepted>pickup pickup>dropoff "
                  "dropoff>fare fare>order_accepted fare>duty_off duty_off>duty_on ",
                  pair);
}

static void see(void *context, const vehicle_event *event)
{
    witness *self = context;
    assert_true(may_follow(self->last_type, event->type));
    snprintf(self->last_type, sizeof self->last_type, "%s", event->type);
    if (strcmp(event->type, "duty_on") == 0)
        assert_string_equal(event->fields[0].value, self->shifts++ ? "cab-1-b" : "cab-1-a");
    if (strcmp(event->type, "order_accepted") == 0)
        self->customer_latitude = strtod(event->fields[1].value, NULL);
    if (strcmp(event->type, "pickup") == 0)
        assert_true(fabs(city_latitude(self->vehicle->pose.at) - self->customer_latitude) < 0.003);
    if (strcmp(event->type, "fare") == 0)
        self->fares += strtod(event->fields[1].value, NULL) > 3;
}

TEST(a_taxi_works_two_shifts_and_moves_only_for_orders)
{
    sim_vehicle vehicle = sim_vehicle_start(1, 0);
    sim_taxi taxi = sim_taxi_start(&vehicle, "cab", 0);
    witness seen = {&vehicle};
    for (int64_t now_us = MONDAY_US + 4 * HOUR_US; vehicle.elapsed_us < DAY_US;
         now_us += SECOND_US) {
        sim_taxi_step(&taxi, &vehicle, now_us, (event_sink){see, &seen});
        assert_int_equal(vehicle.person.has_passenger, strcmp(seen.last_type, "pickup") == 0);
        assert_true(taxi.errand != TAXI_FREE || vehicle.speed_mps == 0);
        sim_vehicle_advance(&vehicle, SECOND_US);
    }
    assert_string_equal(seen.last_type, "duty_off");
    assert_int_equal(seen.shifts, 2);
    assert_in_range(seen.fares, 25, 80);
}

TEST(orders_have_rush_hours_on_working_days)
{
    double rush = orders_busyness(MONDAY_US + 8 * HOUR_US);
    assert_true(rush > 8 * orders_busyness(MONDAY_US + 4 * HOUR_US));
    assert_true(rush > 3 * orders_busyness(MONDAY_US + 6 * DAY_US + 8 * HOUR_US));
}

RUN_TESTS(cmocka_unit_test(a_taxi_works_two_shifts_and_moves_only_for_orders),
          cmocka_unit_test(orders_have_rush_hours_on_working_days))
