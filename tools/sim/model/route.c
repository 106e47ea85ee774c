#include "tools/sim/model/route.h"

#include <math.h>
#include <stdlib.h>

enum { MIN_TRIP_BLOCKS = 4, MAX_TRIP_BLOCKS = 20 };

static int blocks_between(junction a, junction b)
{
    return abs(a.x - b.x) + abs(a.y - b.y);
}

static compass turned(const route *self, int turn)
{
    return (compass)((self->toward + turn + 4) % 4);
}

static junction random_junction(prng *random, junction centre, int radius)
{
    int64_t x = centre.x + prng_between(random, -radius, radius);
    int64_t y = centre.y + prng_between(random, -radius, radius);
    return (junction){(int16_t)x, (int16_t)y};
}

junction route_next_junction(const route *self)
{
    return city_neighbour(self->from, self->toward);
}

/* Heads for the destination, mostly straight on where that is as good as a turn. */
static void choose_turn(route *self)
{
    double best_cost = INFINITY;
    for (int turn = -1; turn <= 1; turn++) {
        junction after = city_neighbour(route_next_junction(self), turned(self, turn));
        double cost = blocks_between(after, self->destination) + prng_unit(&self->random) +
                      (turn == 0 ? 0 : 0.4);
        if (city_has(after) && cost < best_cost) {
            best_cost = cost;
            self->turn = (int8_t)turn;
        }
    }
}

route route_start(uint64_t seed)
{
    route self = {.random = {seed}, .along_m = ROUTE_STRAIGHT_M / 2, .last_leg = true};
    self.from = self.destination = random_junction(&self.random, (junction){0}, CITY_RADIUS - 2);
    self.toward = (uint8_t)prng_between(&self.random, NORTH, WEST);
    return self;
}

void route_set_destination(route *self, junction destination)
{
    self->destination = destination;
    self->last_leg = false;
    if (self->along_m < ROUTE_STRAIGHT_M)
        choose_turn(self);
}

void route_pick_destination(route *self)
{
    junction destination;
    do
        destination = random_junction(&self->random, self->from, MAX_TRIP_BLOCKS / 2);
    while (!city_has(destination) || blocks_between(destination, self->from) < MIN_TRIP_BLOCKS);
    route_set_destination(self, destination);
}

static double leg_length_m(const route *self)
{
    return ROUTE_STRAIGHT_M + ROUTE_TURN_RADIUS_M * (self->turn ? M_PI_2 : 2);
}

void route_advance(route *self, double distance_m)
{
    self->along_m += distance_m;
    while (self->along_m >= leg_length_m(self)) {
        self->along_m -= leg_length_m(self);
        self->from = route_next_junction(self);
        self->toward = (uint8_t)turned(self, self->turn);
        self->last_leg = blocks_between(self->from, self->destination) == 0;
        choose_turn(self);
    }
}

pose route_pose(const route *self)
{
    double ahead_m = ROUTE_TURN_RADIUS_M + self->along_m, right_m = 0;
    pose result = {.heading_degrees = 90.0 * self->toward};
    if (self->turn && self->along_m > ROUTE_STRAIGHT_M) {
        double angle = (self->along_m - ROUTE_STRAIGHT_M) / ROUTE_TURN_RADIUS_M;
        ahead_m = ROUTE_STRAIGHT_M + ROUTE_TURN_RADIUS_M * (1 + sin(angle));
        right_m = self->turn * ROUTE_TURN_RADIUS_M * (1 - cos(angle));
        result.heading_degrees =
            fmod(result.heading_degrees + self->turn * angle * 180 / M_PI + 360, 360);
        result.curvature_per_m = -self->turn / ROUTE_TURN_RADIUS_M;
    }
    junction step = city_neighbour((junction){0}, self->toward);
    result.at = (place){self->from.x * CITY_BLOCK_M + ahead_m * step.x + right_m * step.y,
                        self->from.y * CITY_BLOCK_M + ahead_m * step.y - right_m * step.x};
    return result;
}
