/* Acceleration along and across the road, from speed and heading, each over about a second. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { TRACE_POINTS = 5 };

/* A signal's latest points, newest first, and at most one in a quarter second. */
typedef struct {
    int64_t time_us;
    float values[TRACE_POINTS];
    uint16_t step_ms[TRACE_POINTS]; /* from the point before; 0 where there is none */
} trace;

/* Plain bytes that depend on the last few samples alone. Starts zeroed. */
typedef struct {
    trace speed_mps, heading_degrees;
    float turn_mps2; /* the latest estimate, which the next must bear out */
    bool has_speed, has_heading;
} kinematics;

typedef struct {
    int64_t time_us, span_us; /* the middle and length of what it covers */
    double mps2;              /* positive for speeding up, and for turning right */
    double speed_mps;         /* at its start */
} rate_estimate;

/* True where the sample gives a new estimate. */
bool kinematics_take_speed(kinematics *self, int64_t time_us, double speed_kmh, rate_estimate *out);
bool kinematics_take_heading(kinematics *self, int64_t time_us, double degrees, rate_estimate *out);
