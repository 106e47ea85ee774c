/* A vehicle's way through the city, one leg at a time.
 *
 * A leg is the straight between two junctions, and then the way across the second: straight on, or
 * a quarter circle. A trip ends on the leg that leaves its destination.
 */
#pragma once

#include "common/base/random.h"
#include "tools/sim/model/city.h"

#define ROUTE_TURN_RADIUS_M 12.0
#define ROUTE_STRAIGHT_M (CITY_BLOCK_M - 2 * ROUTE_TURN_RADIUS_M)

typedef struct {
    prng random;
    double along_m; /* into the leg */
    junction from, destination;
    uint8_t toward; /* a compass */
    int8_t turn;    /* at the leg's end: -1 left, 0 straight on, 1 right */
    bool last_leg;
} route;

typedef struct {
    place at;
    double heading_degrees; /* clockwise from north */
    double curvature_per_m; /* positive to the left */
} pose;

/* In the middle of a random block, with no destination. */
route route_start(uint64_t seed);

/* Any junction of the city but the next one. */
void route_set_destination(route *self, junction destination);
/* One that is 4 to 20 blocks away. */
void route_pick_destination(route *self);

void route_advance(route *self, double distance_m);

junction route_next_junction(const route *self);
pose route_pose(const route *self);
