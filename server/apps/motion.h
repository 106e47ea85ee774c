/* The part of fusion that works out a view's position, motion, engine and step from its signals. */
#pragma once

#include "server/apps/counter.h"
#include "server/apps/level_use.h"
#include "server/apps/travel.h"
#include "server/apps/view.h"

/* Starts zeroed. */
typedef struct {
    /* As sent. The view's signals skip drift, and so dwell on a wandering fix's worst strays. */
    double latitude, longitude;
    travel_state travel;
    counter_state odometer, fuel_used;
    level_use tank, battery;
    double wheel_kmh, fuel_rate_lph; /* in the view before */
    bool had_wheels, had_fuel_rate;
    double wheels_since_fix_m; /* counted from the speed since the last chord */
    bool wheels_have_lapsed;   /* since then */
    double ahead_of_odometer_m, ahead_of_fuel_used_l;
} motion_state;

/* `view` has this second's time and signals, and the rest as it was. Time is counted only if
 * `is_near`: there was no gap since the view before. */
void motion_step(motion_state *self, vehicle_view *view, bool is_near);
