#include "server/apps/learning.h"

#include "common/driving/kinematics.h"

#include <math.h>
#include <string.h>

#define STYLE_RESULT "style"
#define LEAST_PUSH_MPS2 0.4 /* below it is noise, and keeping to a speed */
#define MOST_PUSH_MPS2 4.0  /* one emergency is no style */
#define LEAST_CHANGE_MPS 25.0
#define LEAST_TURNING_MPS 10.0

enum { SPEEDING_UP, BRAKING, CORNERING };

const char *const STYLE_MEASURES[KMEANS_DIMENSIONS] = {"acceleration_mps2", "braking_mps2",
                                                       "cornering_mps2"};
const char *const STYLE_NAMES[KMEANS_GROUPS] = {"calm", "moderate", "brisk"};

/* For each measure, the change of speed, and the same weighted by how hard the push was. */
enum { SUM_COUNT = 2 * KMEANS_DIMENSIONS };

static const app_total TOTALS[SUM_COUNT + 1] = {
    {"gain_mps", -1},      {"gain_weighted", -1}, {"loss_mps", -1},
    {"loss_weighted", -1}, {"turn_mps", -1},      {"turn_weighted", -1},
};

typedef struct {
    kinematics motion;
    int64_t bucket_us;
    double sums[SUM_COUNT];
    char driver[VIEW_NAME_SIZE];
} learning_state;

static bool style_of_sums(const double sums[SUM_COUNT], kmeans_point *style)
{
    for (size_t i = 0; i < KMEANS_DIMENSIONS; i++) {
        double least = i == CORNERING ? LEAST_TURNING_MPS : LEAST_CHANGE_MPS;
        style->at[i] = sums[2 * i] >= least ? (float)(sums[2 * i + 1] / sums[2 * i]) : NAN;
    }
    return !isnan(style->at[SPEEDING_UP]) && !isnan(style->at[BRAKING]);
}

bool style_of_totals(const total_sums *totals, kmeans_point *style)
{
    double sums[SUM_COUNT];
    for (size_t i = 0; i < SUM_COUNT; i++)
        sums[i] = total_sums_get(totals, TOTALS[i].name);
    return style_of_sums(sums, style);
}

static void count_push(const app_call *call, size_t measure, const rate_estimate *rate)
{
    learning_state *self = call->state;
    double push_mps2 = MIN(fabs(rate->mps2), MOST_PUSH_MPS2);
    if (push_mps2 < LEAST_PUSH_MPS2)
        return;
    double change_mps = push_mps2 * (double)rate->span_us / SECOND_US;
    const double amounts[] = {change_mps, change_mps * push_mps2};
    for (size_t i = 0; i < COUNT_OF(amounts); i++) {
        self->sums[2 * measure + i] += amounts[i];
        app_add(call, 2 * measure + i, call->view->time_us, amounts[i]);
    }
}

static void end_bucket(const app_call *call)
{
    learning_state *self = call->state;
    kmeans_point style;
    if (style_of_sums(self->sums, &style))
        app_emit_result(call,
                        &(app_result){STYLE_RESULT, self->bucket_us, self->bucket_us + BUCKET_US,
                                      self->driver,
                                      APP_FIELDS(FIELD_NUMBER(STYLE_MEASURES[0], style.at[0], 2),
                                                 FIELD_NUMBER(STYLE_MEASURES[1], style.at[1], 2),
                                                 FIELD_NUMBER(STYLE_MEASURES[2], style.at[2], 2))});
    memset(self, 0, sizeof *self);
}

static bool is_news(const view_value *value)
{
    return value->is_new && value->is_known && value->quality == QUALITY_MEASURED;
}

static void step(const app_call *call)
{
    learning_state *self = call->state;
    const vehicle_view *view = call->view;
    if (time_floor(view->time_us, BUCKET_US) != self->bucket_us)
        end_bucket(call);
    self->bucket_us = time_floor(view->time_us, BUCKET_US);
    if (view->motion == MOTION_MOVING)
        memcpy(self->driver, view->driver, sizeof self->driver);
    const view_value *heading = &view->signals[VIEW_HEADING];
    const view_value *speed =
        &view->signals[view->speed_source == SOURCE_SPEED ? VIEW_SPEED : VIEW_GNSS_SPEED];
    rate_estimate rate;
    if (is_news(speed) &&
        kinematics_take_speed(&self->motion, speed->time_us, view->speed_kmh, &rate))
        count_push(call, rate.mps2 > 0 ? SPEEDING_UP : BRAKING, &rate);
    if (is_news(heading) &&
        kinematics_take_heading(&self->motion, heading->time_us, heading->value, &rate))
        count_push(call, CORNERING, &rate);
}

static double number_of(const app_result *result, const char *name)
{
    for (const app_field *field = result->fields; field->name; field++)
        if (strcmp(field->name, name) == 0)
            return strtod(field->text, NULL);
    return NAN;
}

static void hear_result(void *shared, uint32_t vehicle, const app_result *result)
{
    const learner_feed *learners = shared;
    if (strcmp(result->type, STYLE_RESULT) == 0) {
        kmeans_point style;
        for (size_t i = 0; i < KMEANS_DIMENSIONS; i++)
            style.at[i] = (float)number_of(result, STYLE_MEASURES[i]);
        learners->take_style(learners->context, &style);
    } else if (strcmp(result->type, "trip") == 0) {
        bool is_electric = isnan(number_of(result, "fuel_l"));
        drift_trip trip = {result->end_us, number_of(result, "distance_km"),
                           (double)(result->end_us - result->start_us) / HOUR_US,
                           number_of(result, is_electric ? "energy_kwh" : "fuel_l")};
        if (trip.amount > 0)
            learners->take_trip(learners->context, vehicle, &trip, is_electric);
    }
}

const application LEARNING_APP = {
    .name = "learning",
    .version = 1,
    .state_size = sizeof(learning_state),
    .totals = TOTALS,
    .results = (const app_result_kind[]){{STYLE_RESULT, (const app_column[]){{"acceleration_mps2"},
                                                                             {"braking_mps2"},
                                                                             {"cornering_mps2"},
                                                                             {0}}},
                                         {0}},
    .step = step,
    .hear_result = hear_result,
};
