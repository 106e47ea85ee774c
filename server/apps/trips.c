/* A trip starts when the vehicle moves, and counts once it has gone some way. It ends, at its last
 * movement, when the vehicle has stood or been silent for long enough. A stop is what lies between
 * two trips.
 */
#include "server/apps/trips.h"

#include "server/apps/usage.h"

#include <math.h>
#include <string.h>

enum { STOP_AFTER, SILENCE, SHORTEST, TANK, BATTERY };

static const app_setting SETTINGS[] = {
    {"stop_after_s", "s", 300, 10, 86400, "Standing for this long ends a trip"},
    {"trip_silence_s", "s", 600, 30, 3600, "A longer silence ends a trip, even on the move"},
    {"shortest_trip_m", "m", 200, 0, 100000, "A shorter move is part of a stop"},
    SETTING_TANK,
    SETTING_BATTERY,
    {0},
};

enum { DISTANCE, TRIPS, DRIVING, IDLING, ENGINE, FUEL, ENERGY };

static const app_total TOTALS[] = {
    {"distance_km", 3},  {"trips", 0},  {"driving_hours", 3}, {"idle_hours", 3},
    {"engine_hours", 3}, {"fuel_l", 3}, {"energy_kwh", 3},    {0},
};

/* clang-format off */
static const app_result_kind RESULTS[] = {
    {"trip", (const app_column[]){
        {"distance_km"}, {"duration_s"}, {"idle_s"}, {"fuel_l"}, {"energy_kwh"}, {"top_speed_kmh"},
        {"start_lat"}, {"start_lon"}, {"end_lat"}, {"end_lon"},
        {"distance_source", true}, {"fuel_source", true}, {0}}},
    {"stop", (const app_column[]){
        {"duration_s"}, {"idle_s"}, {"fuel_l"}, {"energy_kwh"}, {"lat"}, {"lon"}, {0}}},
    {0},
};
/* clang-format on */

typedef struct {
    int64_t time_us;
    double latitude, longitude; /* both 0 if unknown */
} waypoint;

typedef struct {
    waypoint start;
    usage used;
    char driver[VIEW_NAME_SIZE];
    bool exists;
} period;

typedef struct {
    period trip, stop;
    bool trip_counts; /* it is long enough */
    waypoint moved;   /* the trip's last movement */
    usage halt;       /* since then */
    waypoint before;  /* the view before */
} trips_state;

static waypoint waypoint_of(const vehicle_view *view)
{
    return (waypoint){view->time_us, view->position.latitude, view->position.longitude};
}

static bool is_placed(const waypoint *point)
{
    return point->latitude != 0 || point->longitude != 0;
}

#define FIELD_PLACE(prefix, point)                                                                 \
    FIELD_NUMBER(prefix "lat", is_placed(point) ? (point)->latitude : NAN, 6),                     \
        FIELD_NUMBER(prefix "lon", is_placed(point) ? (point)->longitude : NAN, 6)

#define FIELDS_OF_PERIOD(of, end_us)                                                               \
    FIELD_NUMBER("duration_s", seconds_of((end_us) - (of)->start.time_us), 0),                     \
        FIELD_NUMBER("idle_s", seconds_of((of)->used.idle_us), 0),                                 \
        FIELD_NUMBER("fuel_l", usage_fuel_l(&(of)->used), 3),                                      \
        FIELD_NUMBER("energy_kwh", usage_energy_kwh(&(of)->used), 3)

static void emit_trip(const app_call *call, int64_t lapses_us)
{
    const trips_state *self = call->state;
    const period *trip = &self->trip;
    char distance_sources[SOURCES_TEXT_SIZE], fuel_sources[SOURCES_TEXT_SIZE];
    usage_spell_sources(trip->used.distance_sources, distance_sources);
    usage_spell_sources(trip->used.fuel_sources, fuel_sources);
    const app_field *fields = APP_FIELDS(
        FIELD_NUMBER("distance_km", trip->used.distance_m / 1000, 3),
        FIELDS_OF_PERIOD(trip, self->moved.time_us),
        FIELD_NUMBER("top_speed_kmh", trip->used.top_speed_kmh, 0),
        FIELD_PLACE("start_", &trip->start), FIELD_PLACE("end_", &self->moved),
        FIELD_TEXT("distance_source", distance_sources), FIELD_TEXT("fuel_source", fuel_sources));
    app_emit_result(call, &(app_result){"trip", trip->start.time_us, self->moved.time_us,
                                        trip->driver, fields, lapses_us});
}

static void emit_stop(const app_call *call, int64_t end_us)
{
    const period *stop = &((const trips_state *)call->state)->stop;
    app_emit_result(call, &(app_result){"stop", stop->start.time_us, end_us, stop->driver,
                                        APP_FIELDS(FIELDS_OF_PERIOD(stop, end_us),
                                                   FIELD_PLACE("", &stop->start))});
}

static void end_trip(const app_call *call)
{
    trips_state *self = call->state;
    if (self->trip_counts) {
        emit_trip(call, 0);
        self->stop.exists = true;
        self->stop.start = self->moved;
        memcpy(self->stop.driver, self->trip.driver, VIEW_NAME_SIZE);
    } else if (self->stop.exists) {
        usage_add(&self->stop.used, &self->trip.used);
    }
    if (self->stop.exists)
        usage_add(&self->stop.used, &self->halt);
    memset(&self->trip, 0, sizeof self->trip);
    self->trip_counts = false;
    self->moved = (waypoint){0};
    self->halt = (usage){0};
}

static void go_on(const app_call *call, const usage *step, bool has_moved_since)
{
    trips_state *self = call->state;
    period *trip = &self->trip;
    self->moved = waypoint_of(call->view);
    if (!trip->exists)
        trip->start = has_moved_since ? self->before : self->moved;
    trip->exists = true;
    if (!is_placed(&trip->start)) { /* the first fix may come some way down the road */
        trip->start.latitude = self->moved.latitude;
        trip->start.longitude = self->moved.longitude;
    }
    if (!*trip->driver)
        memcpy(trip->driver, call->view->driver, VIEW_NAME_SIZE);
    usage_add(&trip->used, &self->halt);
    usage_add(&trip->used, step);
    self->halt = (usage){0};
    if (self->trip_counts || trip->used.distance_m <= call->settings[SHORTEST])
        return;
    self->trip_counts = true;
    app_add(call, TRIPS, trip->start.time_us, 1);
    if (self->stop.exists)
        emit_stop(call, trip->start.time_us);
    memset(&self->stop, 0, sizeof self->stop);
}

static void add_totals(const app_call *call, const usage *step)
{
    /* A step that ends just at midnight belongs to the day before. */
    int64_t time_us = call->view->time_us - 1;
    app_add(call, DISTANCE, time_us, step->distance_m / 1000);
    app_add(call, DRIVING, time_us, hours_of(step->moving_us));
    app_add(call, IDLING, time_us, hours_of(step->idle_us));
    app_add(call, ENGINE, time_us, hours_of(call->view->step.engine_us));
    app_add(call, FUEL, time_us, step->fuel_l);
    app_add(call, ENERGY, time_us, step->energy_kwh);
}

static void step(const app_call *call)
{
    trips_state *self = call->state;
    const vehicle_view *view = call->view;
    usage used = usage_of(view, call->settings[TANK], call->settings[BATTERY]);
    add_totals(call, &used);

    bool was_silent = seconds_of(view->elapsed_us) > call->settings[SILENCE];
    if (was_silent) /* whatever it did meanwhile is no part of a trip */
        used = (usage){.top_speed_kmh = used.top_speed_kmh};
    bool has_moved_since = used.moving_us > 0;
    int64_t stood_us =
        (has_moved_since ? self->before.time_us : view->time_us) - self->moved.time_us;
    if (self->trip.exists && (was_silent || seconds_of(stood_us) >= call->settings[STOP_AFTER]))
        end_trip(call);
    if (has_moved_since || view->motion == MOTION_MOVING)
        go_on(call, &used, has_moved_since);
    else if (self->trip.exists || self->stop.exists)
        usage_add(self->trip.exists ? &self->halt : &self->stop.used, &used);
    self->before = waypoint_of(view);
}

static void report_under_way(const app_call *call)
{
    const trips_state *self = call->state;
    bool is_moving = self->moved.time_us == call->view->time_us;
    double patience_s = call->settings[is_moving ? SILENCE : STOP_AFTER];
    if (self->trip_counts)
        emit_trip(call, self->moved.time_us + (int64_t)patience_s * SECOND_US);
    else if (self->stop.exists)
        emit_stop(call, call->view->time_us);
}

const application TRIPS_APP = {
    .name = "trips",
    .version = 1,
    .state_size = sizeof(trips_state),
    .settings = SETTINGS,
    .totals = TOTALS,
    .results = RESULTS,
    .step = step,
    .report_under_way = report_under_way,
};
