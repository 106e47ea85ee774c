#include "common/geo/globe.h"

#include <math.h>

#define EARTH_RADIUS_M 6371008.8
#define RADIANS_PER_DEGREE (M_PI / 180)

globe_point globe_point_at(double latitude, double longitude)
{
    double north = latitude * RADIANS_PER_DEGREE, east = longitude * RADIANS_PER_DEGREE;
    return (globe_point){cos(north) * cos(east), cos(north) * sin(east), sin(north)};
}

double globe_distance_m(const globe_point *a, const globe_point *b)
{
    double x = a->x - b->x, y = a->y - b->y, z = a->z - b->z;
    double half_chord = sqrt(x * x + y * y + z * z) / 2;
    return 2 * EARTH_RADIUS_M * asin(half_chord > 1 ? 1 : half_chord);
}

degree_lengths globe_degree_lengths(double latitude)
{
    const double equator_m = 6378137, eccentricity_squared = 6.69437999014e-3;
    double cosine = cos(latitude * RADIANS_PER_DEGREE);
    double flattened = 1 - eccentricity_squared * (1 - cosine * cosine);
    double across_m = equator_m / sqrt(flattened) * RADIANS_PER_DEGREE;
    return (degree_lengths){fmax(across_m * cosine, 1),
                            across_m * (1 - eccentricity_squared) / flattened};
}
