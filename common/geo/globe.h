/* Distances over the Earth, taken as a sphere: within 0.6% of those on the ellipsoid. */
#pragma once

/* A place as a vector of length 1. Making one costs more than measuring with it. */
typedef struct {
    double x, y, z;
} globe_point;

globe_point globe_point_at(double latitude, double longitude);
double globe_distance_m(const globe_point *a, const globe_point *b);

typedef struct {
    double latitude, longitude;
} geo_place;

/* Of a degree, on the WGS 84 ellipsoid. At a pole, a degree east is taken as 1 m. */
typedef struct {
    double east_m, north_m;
} degree_lengths;

degree_lengths globe_degree_lengths(double latitude);
