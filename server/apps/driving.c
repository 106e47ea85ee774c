#include "server/apps/driving.h"

#include <math.h>
#include <string.h>

/* A spell goes on through so short a break. */
#define SPEEDING_BREAK_US (30 * SECOND_US)
#define REVVING_BREAK_US (10 * SECOND_US)
#define IDLING_BREAK_US (10 * SECOND_US)
#define REVVING_HOLD_US (2 * SECOND_US)

enum {
    SET_BRAKING,
    SET_ACCELERATION,
    SET_CORNERING,
    SET_SWING,
    SET_CRASH,
    SET_SPEED,
    SET_SPEED_HOLD,
    SET_RPM,
    SET_IDLE,
};

/* A stretch of time in which a condition holds. It is told once it has held long enough. */
typedef struct {
    int64_t start_us, last_us, held_us;
    double peak;
    bool is_open, holds, is_told;
} spell;

typedef struct {
    manoeuvre_finder finder;
    spell speeding, revving, idling;
} driving_state;

typedef struct {
    driving_total count, minutes;
    bool holds;
    int64_t step_us; /* that counts, if it held in the view before too */
    int64_t hold_us, break_us;
    const char *value_name, *limit_name;
    double value, limit;
    view_source source;
} spell_rule;

static const app_total TOTALS[DRIVING_TOTAL_COUNT + 1] = {
    [MANOEUVRE_BRAKING] = {"harsh_braking"},
    [MANOEUVRE_ACCELERATION] = {"harsh_acceleration"},
    [MANOEUVRE_CORNERING] = {"harsh_cornering"},
    [MANOEUVRE_UNDIRECTED] = {"harsh_manoeuvre"},
    [MANOEUVRE_CRASH] = {"possible_crash"},
    [DRIVING_SPEEDING] = {"speeding"},
    [DRIVING_OVER_REVVING] = {"over_revving"},
    [DRIVING_LONG_IDLING] = {"long_idling"},
    [DRIVING_SPEEDING_MINUTES] = {"speeding_min", 1},
    [DRIVING_OVER_REVVING_MINUTES] = {"over_revving_min", 1},
    [DRIVING_LONG_IDLING_MINUTES] = {"long_idling_min", 1},
};

#define PLACE_FIELDS(view)                                                                         \
    FIELD_NUMBER("lat", (view)->position.is_known ? (view)->position.latitude : NAN, 5),           \
        FIELD_NUMBER("lon", (view)->position.is_known ? (view)->position.longitude : NAN, 5)

static void tell_manoeuvre(void *context, const manoeuvre *found)
{
    const app_call *call = context;
    app_emit_event(call, found->time_us, MANOEUVRE_TYPES[found->kind],
                   APP_FIELDS(FIELD_NUMBER("peak_mps2", found->peak_mps2, 1),
                              FIELD_NUMBER("speed_kmh", found->speed_kmh, 0),
                              FIELD_TEXT("source", found->source), PLACE_FIELDS(call->view)));
    app_add(call, found->kind, found->time_us, 1);
}

static sensed_signal sensed_as(view_signal signal)
{
    switch (signal) {
    case VIEW_ACCEL_X:
        return SENSED_ACCEL_X;
    case VIEW_ACCEL_Y:
        return SENSED_ACCEL_Y;
    case VIEW_ACCEL_Z:
        return SENSED_ACCEL_Z;
    case VIEW_SPEED:
        return SENSED_SPEED;
    case VIEW_GNSS_SPEED:
        return SENSED_GNSS_SPEED;
    case VIEW_HEADING:
        return SENSED_HEADING;
    default:
        return SENSED_COUNT;
    }
}

static void find_manoeuvres(const app_call *call, manoeuvre_finder *finder)
{
    const vehicle_view *view = call->view;
    const double *set = call->settings;
    const harsh_limits limits = {set[SET_BRAKING], set[SET_ACCELERATION], set[SET_CORNERING],
                                 set[SET_SWING], set[SET_CRASH]};
    const manoeuvre_sink sink = {&limits, tell_manoeuvre, (void *)call};
    for (size_t i = 0; i < view->sample_count; i++) {
        const view_sample *next = &view->samples[i];
        sensed_signal signal = sensed_as(next->signal);
        if (signal != SENSED_COUNT && next->quality == QUALITY_MEASURED && !next->is_watched)
            manoeuvre_take(finder, next->time_us, signal, next->value, &sink);
    }
    manoeuvre_advance(finder, view->time_us, &sink);
}

static void count_vehicles_own(const app_call *call)
{
    const vehicle_view *view = call->view;
    for (size_t i = 0; i < view->event_count; i++) {
        int64_t time_us = view->events[i].time_us;
        for (size_t kind = 0; kind < MANOEUVRE_KIND_COUNT; kind++) {
            if (strcmp(view->events[i].type, MANOEUVRE_TYPES[kind]) != 0)
                continue;
            app_add(call, kind, time_us, 1);
            app_emit_result(call, &(app_result){MANOEUVRE_PLACE, time_us, time_us, view->driver,
                                                APP_FIELDS(PLACE_FIELDS(view))});
        }
    }
}

static void follow_spell(const app_call *call, spell *self, const spell_rule *rule)
{
    const vehicle_view *view = call->view;
    int64_t step_us = self->holds && rule->holds ? rule->step_us : 0;
    if (self->is_open && step_us == 0 &&
        (!self->is_told || view->time_us - self->last_us > rule->break_us))
        memset(self, 0, sizeof *self);
    self->holds = rule->holds;
    if (!rule->holds)
        return;
    if (!self->is_open)
        self->start_us = view->time_us;
    self->is_open = true;
    self->last_us = view->time_us;
    self->held_us += step_us;
    self->peak = MAX(self->peak, rule->value);
    if (self->held_us < rule->hold_us)
        return;
    if (!self->is_told) {
        app_emit_event(call, self->start_us, TOTALS[rule->count].name,
                       APP_FIELDS(FIELD_NUMBER(rule->value_name, self->peak, 0),
                                  FIELD_NUMBER(rule->limit_name, rule->limit, 0),
                                  FIELD_TEXT("source", view_source_name(rule->source)),
                                  PLACE_FIELDS(view)));
        app_add(call, rule->count, self->start_us, 1);
        step_us = self->held_us;
    }
    app_add(call, rule->minutes, view->time_us, (double)step_us / MINUTE_US);
    self->is_told = true;
    self->start_us = 0;
    self->held_us = rule->hold_us;
    self->peak = 0;
}

static void step(const app_call *call)
{
    driving_state *self = call->state;
    const vehicle_view *view = call->view;
    const double *set = call->settings;
    const view_value *rpm = &view->signals[VIEW_RPM];
    find_manoeuvres(call, &self->finder);
    count_vehicles_own(call);
    follow_spell(call, &self->speeding,
                 &(spell_rule){DRIVING_SPEEDING, DRIVING_SPEEDING_MINUTES,
                               view->speed_kmh > set[SET_SPEED], view->step.moving_us,
                               (int64_t)(set[SET_SPEED_HOLD] * SECOND_US), SPEEDING_BREAK_US,
                               "speed_kmh", "limit_kmh", view->speed_kmh, set[SET_SPEED],
                               view->speed_source});
    follow_spell(call, &self->revving,
                 &(spell_rule){DRIVING_OVER_REVVING, DRIVING_OVER_REVVING_MINUTES,
                               rpm->is_fresh && rpm->value > set[SET_RPM] &&
                                   !view->signals[VIEW_SOC].is_known, /* electric motors may */
                               view->step.engine_us, REVVING_HOLD_US, REVVING_BREAK_US, "rpm",
                               "limit_rpm", rpm->value, set[SET_RPM], SOURCE_RPM});
    follow_spell(call, &self->idling,
                 &(spell_rule){DRIVING_LONG_IDLING, DRIVING_LONG_IDLING_MINUTES,
                               view->motion == MOTION_IDLE && view->speed_source != SOURCE_NONE,
                               view->step.idle_us, (int64_t)(set[SET_IDLE] * MINUTE_US),
                               IDLING_BREAK_US, "rpm", "limit_min",
                               rpm->is_fresh ? rpm->value : NAN, set[SET_IDLE],
                               view->engine_source});
}

const application DRIVING_APP = {
    .name = "driving",
    .version = 1,
    .state_size = sizeof(driving_state),
    .settings =
        (const app_setting[]){
            [SET_BRAKING] = {"harsh_braking_mps2", "m/s²", HARSH_BRAKING_MPS2, 0.5, 100,
                             "Braking that is harsh, held for a second"},
            [SET_ACCELERATION] = {"harsh_acceleration_mps2", "m/s²", HARSH_ACCELERATION_MPS2, 0.5,
                                  100, "The same for speeding up"},
            [SET_CORNERING] = {"harsh_cornering_mps2", "m/s²", HARSH_CORNERING_MPS2, 0.5, 100,
                               "The same for cornering"},
            [SET_SWING] = {"harsh_swing_mps2", "m/s²", HARSH_SWING_MPS2, 0.5, 100,
                           "Without a speed: a push one way and then the other that is harsh"},
            [SET_CRASH] = {"crash_mps2", "m/s²", CRASH_MPS2, 10, 1000,
                           "A shock that may be a crash"},
            [SET_SPEED] = {"speed_limit_kmh", "km/h", 120, 1, 500, "The speed limit everywhere"},
            [SET_SPEED_HOLD] = {"speeding_s", "s", 10, 0, 3600,
                                "How long above the limit is speeding"},
            [SET_RPM] = {"rpm_limit", "1/min", 4500, 100, 30000, "Above it is over-revving"},
            [SET_IDLE] = {"long_idling_min", "min", 5, 0.1, 1440, "How long idling may last"},
            {0}},
    .totals = TOTALS,
    .results =
        (const app_result_kind[]){{MANOEUVRE_PLACE, (const app_column[]){{"lat"}, {"lon"}, {0}}},
                                  {0}},
    .event_types = MANOEUVRE_TYPES,
    .step = step,
};
