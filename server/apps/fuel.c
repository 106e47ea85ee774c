/* Works out what the engine can have burnt between two readings; fuel/tank.h judges the levels. */
#include "server/apps/fuel.h"

#include "common/geo/globe.h"
#include "server/apps/fuel/tank.h"

#include <math.h>
#include <string.h>

#define DROPOUT_PCT 0.5 /* a sender that has lost its wire or power reads empty */
#define LONGEST_RHYTHM_US (2 * HOUR_US)
#define LONGEST_UNSEEN_IDLE_US (15 * MINUTE_US)
#define IDLE_SHARE 0.25 /* of the most that an engine burns */

enum { IDLE_RPM = 1300, MOVED_M = 300, SLOW_DRIVE_KMH = 25 };
enum { SET_TANK, SET_LEAST_CHANGE, SET_MOST_BURN };
enum { TOTAL_USED_PCT, TOTAL_USED_L, TOTAL_REFUELLED_L, TOTAL_LOST_L };

/* What happened since the latest reading of the level. */
typedef struct {
    int64_t moving_us;
    double fuel_l;
    bool has_engine_run, is_unmeasured;
} between_readings;

typedef struct {
    tank tank;
    between_readings since;
    int64_t reading_us, interval_us;
    float latitude, longitude, speed_kmh; /* at that reading; 0 where unknown */
    bool has_reading;
} fuel_state;

static double litres_of(const app_call *call, double percent)
{
    return percent * call->settings[SET_TANK] / 100;
}

static void take_change(const void *context, const tank_change *change)
{
    static const char *const TYPES[] = {"refuel", "fuel_drop", "fuel_leak"};
    static const char *const DUTIES[] = {[DUTY_UNKNOWN] = "", [DUTY_ON] = "on", [DUTY_OFF] = "off"};
    static const char *const EVIDENCE[] = {
        [BURN_BOUNDED] = "limit", [BURN_NONE] = "engine_off", [BURN_MEASURED] = "measured"};
    const app_call *call = context;
    const tank_scene *scene = change->scene;
    double amount_l = litres_of(call, change->amount);
    app_emit_event(
        call, scene->time_us, TYPES[change->kind],
        APP_FIELDS(FIELD_NUMBER("amount_pct", change->amount, 1),
                   FIELD_NUMBER("amount_l", amount_l > 0 ? amount_l : NAN, 1),
                   FIELD_NUMBER("from_pct", change->from, 1), FIELD_NUMBER("to_pct", change->to, 1),
                   FIELD_TEXT("burn", EVIDENCE[change->evidence]),
                   FIELD_NUMBER("lat", scene->has_place ? scene->latitude : NAN, 5),
                   FIELD_NUMBER("lon", scene->has_place ? scene->longitude : NAN, 5),
                   FIELD_TEXT("duty", DUTIES[scene->duty]), FIELD_TEXT("driver", scene->driver)));
    app_add(call, change->kind == TANK_REFUEL ? TOTAL_REFUELLED_L : TOTAL_LOST_L, scene->time_us,
            amount_l);
}

static void take_use(const void *context, double percent)
{
    const app_call *call = context;
    app_add(call, TOTAL_USED_PCT, call->view->time_us, percent);
    app_add(call, TOTAL_USED_L, call->view->time_us, litres_of(call, percent));
}

static bool knows_engine(const vehicle_view *view)
{
    return view->engine_source == SOURCE_RPM || view->engine_source == SOURCE_IGNITION ||
           view->engine_source == SOURCE_FUEL_RATE;
}

/* A logger that was off, or had no coverage, may have been driven meanwhile. */
static int64_t unseen_driving_us(const fuel_state *self, const vehicle_view *view,
                                 int64_t interval_us)
{
    if (view->position.is_fresh && (self->latitude != 0 || self->longitude != 0)) {
        globe_point from = globe_point_at(self->latitude, self->longitude);
        globe_point to = globe_point_at(view->position.latitude, view->position.longitude);
        double moved_m = MAX(globe_distance_m(&from, &to), view->step.distance_m);
        return moved_m < MOVED_M ? 0 : (int64_t)(moved_m / 1000 / SLOW_DRIVE_KMH * HOUR_US);
    }
    if (view->step.distance_source == SOURCE_ODOMETER)
        return (int64_t)(view->step.distance_m / 1000 / SLOW_DRIVE_KMH * HOUR_US);
    bool was_under_way = MIN(self->speed_kmh, view->speed_kmh) >= SLOW_DRIVE_KMH;
    return was_under_way ? MIN(interval_us, LONGEST_RHYTHM_US) : 0;
}

/* How long it can have stood with the engine running, as time at full load. */
static double standing_load_us(const fuel_state *self, const vehicle_view *view,
                               const tank_reading *reading, int64_t standing_us)
{
    if (!knows_engine(view))
        return reading->follows_silence ? 0 : (double)standing_us;
    if (!self->since.has_engine_run)
        return 0;
    if (reading->follows_silence)
        return IDLE_SHARE * (double)MIN(standing_us, LONGEST_UNSEEN_IDLE_US);
    bool is_idling = view->engine_source == SOURCE_RPM && view->signals[VIEW_RPM].value < IDLE_RPM;
    return (is_idling ? IDLE_SHARE : 1) * (double)standing_us;
}

static void estimate_burn(const app_call *call, tank_reading *reading)
{
    const fuel_state *self = call->state;
    const vehicle_view *view = call->view;
    int64_t moving_us = self->since.moving_us;
    if (reading->interval_us >= TANK_SPARSE_US)
        moving_us = MAX(moving_us, unseen_driving_us(self, view, reading->interval_us));
    moving_us = MIN(moving_us, reading->interval_us);
    reading->has_moved = moving_us > 0 || reading->is_moving;
    if (knows_engine(view) && !self->since.has_engine_run && !reading->has_moved &&
        self->since.fuel_l == 0) {
        reading->evidence = BURN_NONE;
    } else if (!self->since.is_unmeasured && call->settings[SET_TANK] > 0) {
        reading->evidence = BURN_MEASURED;
        reading->burnt = 100 * self->since.fuel_l / call->settings[SET_TANK];
    } else {
        double load_us = (double)moving_us +
                         standing_load_us(self, view, reading, reading->interval_us - moving_us);
        reading->burnt = call->settings[SET_MOST_BURN] * load_us / HOUR_US;
    }
}

static void take_reading(const app_call *call, double level)
{
    fuel_state *self = call->state;
    const vehicle_view *view = call->view;
    tank_scene scene;
    memset(&scene, 0, sizeof scene);
    scene.time_us = view->time_us;
    scene.has_place = view->position.is_known;
    scene.latitude = view->position.latitude;
    scene.longitude = view->position.longitude;
    scene.duty = (uint8_t)view->duty;
    memcpy(scene.driver, view->driver, sizeof scene.driver);

    int64_t interval_us = self->has_reading ? view->time_us - self->reading_us : 0;
    int64_t rhythm_us = CLAMP(3 * self->interval_us, TANK_SPARSE_US, LONGEST_RHYTHM_US);
    tank_reading reading = {&scene,
                            interval_us,
                            level,
                            .knows_motion = view->speed_source != SOURCE_NONE,
                            .is_moving = view->motion == MOTION_MOVING,
                            .follows_silence = interval_us >= rhythm_us};
    estimate_burn(call, &reading);
    tank_take(&self->tank, &reading,
              &(tank_sink){call->settings[SET_LEAST_CHANGE], call->settings[SET_MOST_BURN],
                           take_change, take_use, call});

    memset(&self->since, 0, sizeof self->since);
    self->has_reading = true;
    self->reading_us = view->time_us;
    self->interval_us = interval_us;
    self->latitude = view->position.is_fresh ? (float)scene.latitude : 0;
    self->longitude = view->position.is_fresh ? (float)scene.longitude : 0;
    self->speed_kmh = (float)view->speed_kmh;
}

static void step(const app_call *call)
{
    fuel_state *self = call->state;
    const vehicle_view *view = call->view;
    const view_value *level = &view->signals[VIEW_FUEL_LEVEL];
    if (self->has_reading && view->time_us - self->reading_us > 30 * DAY_US)
        memset(self, 0, sizeof *self);
    if (self->has_reading) {
        self->since.moving_us += view->step.moving_us;
        self->since.fuel_l += view->step.fuel_l;
        self->since.has_engine_run |= view->is_engine_on;
        self->since.is_unmeasured |= view->step.fuel_source == SOURCE_NONE;
    }
    if (level->is_new && level->is_known && level->quality == QUALITY_MEASURED &&
        level->value > DROPOUT_PCT)
        take_reading(call, level->value);
}

const application FUEL_APP = {
    .name = "fuel",
    .version = 1,
    .state_size = sizeof(fuel_state),
    .settings =
        (const app_setting[]){
            [SET_TANK] = SETTING_TANK,
            [SET_LEAST_CHANGE] = {"fuel_least_change_pct", "% of the tank", 8, 1, 1000,
                                  "The smallest refuel, drop or leak that is told"},
            [SET_MOST_BURN] = {"fuel_most_burn_pct", "% of the tank per hour", 20, 1, 1000,
                               "The most that the engine burns"},
            {0}},
    .totals = (const app_total[]){[TOTAL_USED_PCT] = {"gauge_used_pct", 1},
                                  [TOTAL_USED_L] = {"gauge_used_l", 1},
                                  [TOTAL_REFUELLED_L] = {"refuelled_l", 1},
                                  [TOTAL_LOST_L] = {"fuel_lost_l", 1},
                                  {0}},
    .step = step,
};
