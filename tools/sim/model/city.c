#include "tools/sim/model/city.h"

#include "common/base/clock.h"

#include <math.h>
#include <stdlib.h>

enum { AVENUE_EVERY = 4, LIGHT_CYCLE_S = 60, GREEN_S = 27 };

#define CENTRE_LATITUDE 39.0
#define CENTRE_LONGITUDE (-98.0)
/* At that latitude, on WGS 84. */
#define METRES_PER_DEGREE_NORTH 111015.0
#define METRES_PER_DEGREE_EAST 86626.0

static bool runs_north_south(compass toward)
{
    return toward == NORTH || toward == SOUTH;
}

junction city_neighbour(junction from, compass toward)
{
    return (junction){(int16_t)(from.x + (toward == EAST) - (toward == WEST)),
                      (int16_t)(from.y + (toward == NORTH) - (toward == SOUTH))};
}

bool city_has(junction at)
{
    return abs(at.x) <= CITY_RADIUS && abs(at.y) <= CITY_RADIUS;
}

double city_speed_limit_mps(junction from, compass toward)
{
    int street = runs_north_south(toward) ? from.x : from.y;
    return (street % AVENUE_EVERY == 0 ? 70 : 50) / KMH_PER_MPS;
}

bool city_light_is_red(junction at, compass toward, int64_t time_us)
{
    bool on_avenue = at.x % AVENUE_EVERY == 0 || at.y % AVENUE_EVERY == 0;
    if (!on_avenue || (at.x + at.y) % 2 != 0)
        return false;
    int offset_s = 7 * (at.x + CITY_RADIUS) + 11 * (at.y + CITY_RADIUS) +
                   (runs_north_south(toward) ? 0 : LIGHT_CYCLE_S / 2);
    return (time_us / SECOND_US + offset_s) % LIGHT_CYCLE_S >= GREEN_S;
}

double city_altitude_m(place at)
{
    return 480 + 18 * sin(at.east_m / 700) + 11 * sin(at.north_m / 450);
}

double city_latitude(place at)
{
    return CENTRE_LATITUDE + at.north_m / METRES_PER_DEGREE_NORTH;
}

double city_longitude(place at)
{
    return CENTRE_LONGITUDE + at.east_m / METRES_PER_DEGREE_EAST;
}
