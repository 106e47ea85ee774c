/* Notices a lasting change in one vehicle's consumption.
 *
 * Trips are joined into stretches of 20 km or more. The first ones teach it what the vehicle uses
 * at each mean speed, and a two-sided CUSUM then sums how far each stretch lies from that. After an
 * alarm it learns the new normal.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t end_us;
    double distance_km, hours, amount; /* litres, or kWh */
} drift_trip;

typedef struct {
    double sum, usual, used, distance_km; /* the last three since the sum was 0 */
} drift_side;

/* Plain bytes. Starts zeroed. */
typedef struct {
    drift_trip stretch; /* so far */
    /* Means and sums of squares, of the logarithms of speed and of consumption. */
    double count, speed, use, speed_speed, speed_use, use_use;
    drift_side sides[2];
} drift;

typedef struct {
    double usual_per_100km, now_per_100km, distance_km;
} drift_alarm;

/* A trip that ends no later than the one before is left out. True where it raises `alarm`. */
bool drift_learn(drift *self, const drift_trip *trip, drift_alarm *alarm);
