#include "tools/sim/model/taxi.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/signal/business_event.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define SHIFT_US (9 * HOUR_US)
#define RUSH_HOUR_WAIT_US (3 * MINUTE_US) /* for an order, on average */
#define BOARDING_US (15 * SECOND_US)

enum { OFFERS = 3 /* of which it takes the nearest */, TEXT_SIZE = 96 };

sim_taxi sim_taxi_start(const sim_vehicle *vehicle, const char *fleet, uint32_t index)
{
    sim_taxi self = {fleet, index + 1, {vehicle->sensor_seed + 1}};
    bool works_nights = self.number % 4 == 0;
    self.first_shift_us = prng_between(&self.random, 5 * HOUR_US, 8 * HOUR_US);
    self.first_shift_us += works_nights ? 10 * HOUR_US : 0;
    return self;
}

static char shift_at(const sim_taxi *self, int64_t now_us)
{
    return "ab\0"[(now_us + DAY_US - self->first_shift_us) % DAY_US / SHIFT_US];
}

static void tell_duty(const sim_taxi *self, const char *type, int64_t now_us, event_sink events)
{
    char name[TEXT_SIZE];
    snprintf(name, sizeof name, "%s-%" PRIu32 "-%c", self->fleet, self->number, self->shift);
    events.take(events.context, &(vehicle_event){now_us, type, {{"driver", name}}});
}

static void tell_order(const sim_taxi *self, vehicle_event event, event_sink events)
{
    char name[TEXT_SIZE];
    snprintf(name, sizeof name, "%s-%" PRIu32 "-%" PRId64, self->fleet, self->number,
             self->accepted_us / SECOND_US);
    event.fields[0] = (event_field){"order", name};
    events.take(events.context, &event);
}

static void tell_place(const sim_taxi *self, const char *type, place at, int64_t now_us,
                       event_sink events)
{
    char lat[TEXT_SIZE], lon[TEXT_SIZE];
    snprintf(lat, sizeof lat, "%.6f", city_latitude(at));
    snprintf(lon, sizeof lon, "%.6f", city_longitude(at));
    tell_order(self, (vehicle_event){now_us, type, {{0}, {"lat", lat}, {"lon", lon}}}, events);
}

static int blocks_between(junction a, junction b)
{
    return abs(a.x - b.x) + abs(a.y - b.y);
}

static void set_off(sim_vehicle *vehicle, junction to, bool has_passenger, int64_t after_us)
{
    if (blocks_between(to, route_next_junction(&vehicle->way)) == 0)
        to = vehicle->way.from; /* round the block */
    route_set_destination(&vehicle->way, to);
    vehicle->person.activity = DRIVER_STARTING;
    vehicle->person.until_us = vehicle->elapsed_us + after_us;
    vehicle->person.has_passenger = has_passenger;
}

static void accept_order(sim_taxi *self, sim_vehicle *vehicle, int64_t now_us, event_sink events)
{
    junction here = vehicle->way.from;
    for (int i = 0; i < OFFERS; i++) {
        ride offer = orders_draw(&self->random, now_us);
        if (i == 0 || blocks_between(offer.from, here) < blocks_between(self->order.from, here))
            self->order = offer;
    }
    self->errand = TAXI_FETCHING;
    self->accepted_us = now_us;
    place customer = {self->order.from.x * CITY_BLOCK_M, self->order.from.y * CITY_BLOCK_M};
    tell_place(self, EVENT_ORDER_ACCEPTED, customer, now_us, events);
    set_off(vehicle, self->order.from, false, 2 * SECOND_US);
}

static void pick_up(sim_taxi *self, sim_vehicle *vehicle, int64_t now_us, event_sink events)
{
    self->errand = TAXI_CARRYING;
    self->boarded_us = now_us;
    self->boarded_at_m = vehicle->odometer_m;
    tell_place(self, EVENT_PICKUP, vehicle->pose.at, now_us, events);
    set_off(vehicle, self->order.to, true, BOARDING_US);
}

static void drop_off(sim_taxi *self, const sim_vehicle *vehicle, int64_t now_us, event_sink events)
{
    self->errand = TAXI_FREE;
    tell_place(self, EVENT_DROPOFF, vehicle->pose.at, now_us, events);
    char amount[TEXT_SIZE];
    snprintf(amount, sizeof amount, "%.2f",
             orders_fare(vehicle->odometer_m - self->boarded_at_m, now_us - self->boarded_us));
    tell_order(self, (vehicle_event){now_us, EVENT_FARE, {{0}, {"amount", amount}}}, events);
}

/* A step apart, so that the two events have an order. */
static void change_shift(sim_taxi *self, int64_t now_us, event_sink events)
{
    if (self->shift) {
        tell_duty(self, EVENT_DUTY_OFF, now_us, events);
        self->shift = 0;
    } else {
        self->shift = shift_at(self, now_us);
        tell_duty(self, EVENT_DUTY_ON, now_us, events);
    }
}

void sim_taxi_step(sim_taxi *self, sim_vehicle *vehicle, int64_t now_us, event_sink events)
{
    double waits = (double)(vehicle->elapsed_us - self->stepped_us) / RUSH_HOUR_WAIT_US;
    self->stepped_us = vehicle->elapsed_us;
    driver *person = &vehicle->person;
    if (person->activity == DRIVER_STARTING || person->activity == DRIVER_DRIVING)
        return;
    if (self->errand == TAXI_FETCHING)
        pick_up(self, vehicle, now_us, events);
    else if (self->errand == TAXI_CARRYING)
        drop_off(self, vehicle, now_us, events);
    else if (self->shift != shift_at(self, now_us))
        change_shift(self, now_us, events);
    else if (self->shift && prng_unit(&self->random) < waits * orders_busyness(now_us))
        accept_order(self, vehicle, now_us, events);
    if (person->activity == DRIVER_AWAY) /* or it would set off by itself */
        person->until_us = vehicle->elapsed_us + MINUTE_US;
}
