/* The simulated city: a square grid of streets on low hills. Every fourth street is an avenue, with
 * a light at every other junction. Places are metres east and north of the centre. It has no state.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Junctions are numbered from -CITY_RADIUS to CITY_RADIUS, each way. */
enum { CITY_RADIUS = 20 };
#define CITY_BLOCK_M 200.0
#define KMH_PER_MPS 3.6

typedef enum { NORTH, EAST, SOUTH, WEST } compass;

typedef struct {
    int16_t x, y;
} junction;

typedef struct {
    double east_m, north_m;
} place;

junction city_neighbour(junction from, compass toward);
bool city_has(junction at);

double city_speed_limit_mps(junction from, compass toward);
/* For traffic that comes to `at` going `toward`. Amber counts as red. */
bool city_light_is_red(junction at, compass toward, int64_t time_us);

double city_altitude_m(place at);
double city_latitude(place at);
double city_longitude(place at);
