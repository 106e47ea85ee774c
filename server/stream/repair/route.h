/* A vehicle's last sound fixes, with its speed and heading at each, and the way that it most likely
 * took between two of them: a cubic that leaves the one and reaches the other at those velocities.
 */
#pragma once

#include "server/stream/repair/witness.h"

enum { WAYPOINTS = 6 };

typedef struct {
    int64_t time_us;
    double lat, lon;
    float course[3]; /* speed, GNSS speed and heading. Like `lon`, NaN where unknown. */
} waypoint;

/* Starts zeroed. */
typedef struct {
    waypoint points[WAYPOINTS]; /* the newest first */
    uint8_t count;
} route;

/* Once `now` is cleaned. */
void route_take(route *self, witnesses *others, const instant *now);

/* On a plane that touches its start; east is real and north imaginary. */
typedef struct {
    waypoint start;
    double seconds, east_m; /* the length of a degree of longitude */
    double _Complex end_m, leaving_m_s, arriving_m_s;
} leg;

typedef struct {
    int64_t from_us, to_us;
    int64_t within_us; /* how far the fixes may lie from those times */
    int64_t near_us;   /* a fix further than this from either is no neighbour */
} leg_query;

/* False unless two fixes in a row are at those times. */
bool route_find_leg(const route *self, const leg_query *query, leg *found);

double leg_degrees_at(const leg *self, signal_role axis, int64_t time_us);
/* How far the mean speed along it exceeds the mean of the speeds at its ends. */
double leg_surplus_kmh(const leg *self);
