#include "server/apps/motion.h"

#include "server/apps/usage.h"

#include <math.h>
#include <string.h>

enum {
    ROLLING_KMH = 1,
    GNSS_ROLLING_KMH = 10, /* without a position to check it against */
    BRIDGED_KMH = 10,      /* what a vehicle must average for a gap to be part of a drive */
    RUNNING_RPM = 100,
};

#define DENSE_US (30 * SECOND_US)    /* speeds further apart say little about the way between */
#define STRAIGHT_US (10 * SECOND_US) /* the way between fixes so close is nearly straight */
#define WHEEL_ERROR 0.1 /* the most that worn tyres and a flattering speedometer explain */
#define LONGEST_BRIDGE_US HOUR_US
#define SLOSH_US (5 * MINUTE_US)

static const counter_limits ODOMETER_KM = {.per_hour = 250, .slack = 1.001, .largest = 3000};
static const counter_limits FUEL_USED_L = {.per_hour = 300, .slack = 1.001, .largest = 1500};

static double fresh_value(const vehicle_view *view, view_signal signal)
{
    return view->signals[signal].is_fresh ? view->signals[signal].value : NAN;
}

static bool is_drive(double distance_m, int64_t elapsed_us)
{
    return elapsed_us <= LONGEST_BRIDGE_US &&
           distance_m >= 1000 * BRIDGED_KMH * hours_of(elapsed_us);
}

/* Gives the metres that the fixes show, or NAN where they end no chord. */
static double follow_fix(motion_state *self, vehicle_view *view, wheel_evidence wheels)
{
    const view_value *lat = &view->signals[VIEW_LAT], *lon = &view->signals[VIEW_LON];
    bool is_usable = lat->is_fresh && lon->is_fresh && (lat->value != 0 || lon->value != 0) &&
                     fabs(lat->value) <= 90 && fabs(lon->value) <= 180;
    view->position.is_fresh = is_usable;
    view->position.is_new = is_usable && (lat->is_new || lon->is_new);
    if (!view->position.is_new)
        return NAN;
    travel_state *travel = &self->travel;
    travel_fix fix = {self->latitude, self->longitude, MAX(lat->time_us, lon->time_us)};
    int64_t gap_us = fix.time_us - travel->latest.time_us;
    double chord_m = travel_take(travel, &fix, fresh_value(view, VIEW_GNSS_SPEED), wheels);
    if (gap_us > VIEW_SILENCE_US && chord_m > 0 && !is_drive(chord_m, gap_us)) {
        chord_m = 0; /* it was moved, but nobody knows when, or by which way */
        if (wheels != WHEELS_TURN)
            travel_stop(travel);
    }
    const travel_fix *shown = travel->is_travelling ? &travel->latest : &travel->counted;
    view->position.latitude = shown->latitude;
    view->position.longitude = shown->longitude;
    view->position.time_us = fix.time_us;
    view->position.is_known = true;
    return travel->counted.time_us == fix.time_us ? chord_m : NAN;
}

/* The speed is summed while it comes densely. Close fixes that roughly agree with it correct its
 * scale, and any fixes make up for its gaps. */
static void measure_distance(motion_state *self, vehicle_view *view, double wheel_kmh,
                             view_source wheel_source, double chord_m, int64_t chord_us)
{
    bool is_dense = view->elapsed_us <= DENSE_US ||
                    (!view->position.is_fresh && view->elapsed_us <= VIEW_SILENCE_US / 2);
    if (!isnan(wheel_kmh) && self->had_wheels && is_dense) {
        view->step.distance_m = 500 * (wheel_kmh + self->wheel_kmh) * hours_of(view->elapsed_us);
        view->step.distance_source = wheel_source;
        self->wheels_since_fix_m += view->position.is_known ? view->step.distance_m : 0;
    } else {
        self->wheels_have_lapsed = true;
    }
    if (isnan(chord_m))
        return;
    double more_m = chord_m - self->wheels_since_fix_m;
    if (self->wheels_have_lapsed
            ? more_m > 0
            : chord_us <= STRAIGHT_US && fabs(more_m) < WHEEL_ERROR * self->wheels_since_fix_m) {
        view->step.distance_m = MAX(view->step.distance_m + more_m, 0);
        view->step.distance_source = SOURCE_POSITION;
    }
    self->wheels_since_fix_m = 0;
    self->wheels_have_lapsed = false;
}

/* A counter has the last word. An estimate stands in while the counter is missing, and between its
 * steps if those are whole units; `ahead` is what was so counted in advance. */
static bool reconcile(counter_state *counter, const counter_limits *limits,
                      const view_value *reading, double scale, double *ahead, double *amount)
{
    double grown = 0;
    bool was_based = counter->has_value;
    if (reading->is_new && reading->is_known)
        grown = scale * counter_take(counter, limits, reading->time_us, reading->value);
    if (!reading->is_known && !reading->is_new) {
        memset(counter, 0, sizeof *counter);
        *ahead = 0;
    }
    if (!was_based || !counter->has_value)
        return false;
    if (!reading->is_fresh || counter->has_doubt) {
        *ahead += *amount;
        return false;
    }
    double room = counter->value == floor(counter->value) ? scale : 0;
    double lead = *ahead - grown;
    *amount = CLAMP(*amount, MAX(0, -lead), MAX(0, room - lead));
    *ahead = CLAMP(lead + *amount, 0, room);
    return true;
}

static void measure_fuel(motion_state *self, vehicle_view *view, bool is_near)
{
    double rate_lph = fresh_value(view, VIEW_FUEL_RATE);
    bool has_rate = rate_lph >= 0;
    if (has_rate && self->had_fuel_rate && is_near) {
        view->step.fuel_l = (rate_lph + self->fuel_rate_lph) / 2 * hours_of(view->elapsed_us);
        view->step.fuel_source = SOURCE_FUEL_RATE;
    }
    self->had_fuel_rate = has_rate;
    self->fuel_rate_lph = has_rate ? rate_lph : 0;
    if (reconcile(&self->fuel_used, &FUEL_USED_L, &view->signals[VIEW_FUEL_USED], 1,
                  &self->ahead_of_fuel_used_l, &view->step.fuel_l))
        view->step.fuel_source = SOURCE_FUEL_USED;
}

static void judge_engine(vehicle_view *view, bool is_moving)
{
    static const struct {
        view_signal signal;
        view_source source;
        double least;
    } WITNESSES[] = {{VIEW_RPM, SOURCE_RPM, RUNNING_RPM},
                     {VIEW_IGNITION, SOURCE_IGNITION, 0.5},
                     {VIEW_FUEL_RATE, SOURCE_FUEL_RATE, 0.05}};
    view->is_engine_on = is_moving;
    view->engine_source = view->speed_source;
    for (size_t i = 0; i < COUNT_OF(WITNESSES); i++) {
        if (view->signals[WITNESSES[i].signal].is_fresh) {
            view->is_engine_on =
                fabs(view->signals[WITNESSES[i].signal].value) >= WITNESSES[i].least;
            view->engine_source = WITNESSES[i].source;
            return;
        }
    }
}

/* Gives whether it moves. */
static bool judge_speed(const motion_state *self, vehicle_view *view, double wheel_kmh,
                        view_source wheel_source)
{
    double gnss_kmh = fresh_value(view, VIEW_GNSS_SPEED);
    bool is_moving = false;
    view->speed_kmh = 0;
    view->speed_source = SOURCE_NONE;
    if (!isnan(wheel_kmh)) {
        is_moving = wheel_kmh >= ROLLING_KMH;
        view->speed_kmh = wheel_kmh;
        view->speed_source = wheel_source;
    } else if (view->position.is_fresh) {
        is_moving = self->travel.is_travelling;
        view->speed_kmh = isnan(gnss_kmh) ? self->travel.speed_kmh : gnss_kmh;
        view->speed_source = isnan(gnss_kmh) ? SOURCE_POSITION : SOURCE_GNSS_SPEED;
    } else if (view->step.distance_source == SOURCE_ODOMETER) {
        is_moving = view->step.distance_m > 0 && view->elapsed_us <= VIEW_SILENCE_US;
        view->speed_kmh = view->step.distance_m / 1000 / hours_of(MAX(view->elapsed_us, 1));
        view->speed_source = SOURCE_ODOMETER;
    }
    if (!is_moving)
        view->speed_kmh = 0;
    return is_moving;
}

static void count_time(vehicle_view *view, bool is_near, bool was_moving, bool was_engine_on)
{
    bool is_moving = view->motion == MOTION_MOVING;
    bool has_driven =
        view->step.distance_m > 0 && is_drive(view->step.distance_m, view->elapsed_us);
    if (view->elapsed_us <= DENSE_US ? is_moving || was_moving : has_driven)
        view->step.moving_us = view->elapsed_us;
    if (is_near && view->engine_source == view->speed_source)
        view->step.engine_us = view->step.moving_us;
    if (is_near && was_engine_on && view->is_engine_on) {
        view->step.engine_us = view->elapsed_us;
        view->step.idle_us = is_moving || was_moving ? 0 : view->elapsed_us - view->step.moving_us;
    }
}

void motion_step(motion_state *self, vehicle_view *view, bool is_near)
{
    memset(&view->step, 0, sizeof view->step);
    double wheel_kmh = fabs(fresh_value(view, VIEW_SPEED));
    view_source wheel_source = SOURCE_SPEED;
    if (isnan(wheel_kmh) && !view->signals[VIEW_LAT].is_known) {
        wheel_kmh = fresh_value(view, VIEW_GNSS_SPEED);
        wheel_kmh = wheel_kmh < GNSS_ROLLING_KMH ? 0 : wheel_kmh;
        wheel_source = SOURCE_GNSS_SPEED;
    }
    bool was_rolling = self->wheel_kmh >= ROLLING_KMH, is_rolling = wheel_kmh >= ROLLING_KMH;
    bool is_held = !isnan(wheel_kmh) || fresh_value(view, VIEW_IGNITION) == 0;
    bool has_just_stopped = was_rolling && wheel_kmh < ROLLING_KMH;
    int64_t counted_us = self->travel.counted.time_us;
    double chord_m = follow_fix(self, view,
                                is_rolling || has_just_stopped ? WHEELS_TURN
                                : is_held                      ? WHEELS_STAND
                                                               : WHEELS_UNKNOWN);
    if (has_just_stopped)
        travel_stop(&self->travel);
    measure_distance(self, view, wheel_kmh, wheel_source, chord_m, view->time_us - counted_us);
    if (reconcile(&self->odometer, &ODOMETER_KM, &view->signals[VIEW_ODOMETER], 1000,
                  &self->ahead_of_odometer_m, &view->step.distance_m))
        view->step.distance_source = SOURCE_ODOMETER;
    self->had_wheels = !isnan(wheel_kmh);
    self->wheel_kmh = self->had_wheels ? wheel_kmh : 0;
    measure_fuel(self, view, is_near);

    bool was_moving = view->motion == MOTION_MOVING, was_engine_on = view->is_engine_on;
    bool is_moving = judge_speed(self, view, wheel_kmh, wheel_source);
    judge_engine(view, is_moving);
    view->motion = is_moving ? MOTION_MOVING : view->is_engine_on ? MOTION_IDLE : MOTION_PARKED;
    count_time(view, is_near, was_moving, was_engine_on);

    double tank_pct = level_use_take(&self->tank, &view->signals[VIEW_FUEL_LEVEL], SLOSH_US);
    double battery_pct = level_use_take(&self->battery, &view->signals[VIEW_SOC], 0);
    if (view->motion != MOTION_PARKED || view->step.moving_us > 0) {
        view->step.tank_pct = tank_pct;
        view->step.battery_pct = battery_pct;
    }
}
