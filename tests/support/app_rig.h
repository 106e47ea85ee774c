/* Runs one application on made-up or recorded samples, through the real fusion, and keeps what it
 * emits.
 *
 *     app_rig *rig = app_rig_new(&TRIPS_APP, NULL);
 *     app_rig_sample(rig, time_us, VIEW_SPEED, 50); ...      in order of time
 *     app_rig_finish(rig);
 *     assert_int_equal(app_rig_count(rig, "trip"), 1);
 */
#pragma once

#include "server/apps/app.h"

typedef struct app_rig app_rig;

app_rig *app_rig_new(const application *app, void *shared);
void app_rig_free(app_rig *self);

void app_rig_set(app_rig *self, const char *setting, double value);
void app_rig_assign(app_rig *self, const char *driver);

/* NAN is an invalid sample. */
void app_rig_sample(app_rig *self, int64_t time_us, view_signal signal, double value);
void app_rig_fix(app_rig *self, int64_t time_us, double latitude, double longitude);
void app_rig_event(app_rig *self, const vehicle_event *event);
/* Hands over a view as it is, without fusion. */
void app_rig_view(app_rig *self, const vehicle_view *view);
/* Ends the last second, and adds the results that are under way. */
void app_rig_finish(app_rig *self);

/* An event or a result. */
typedef struct {
    char *type;
    int64_t time_us, end_us;
    bool is_under_way;
    char *names[APP_MAX_FIELDS + 1], *values[APP_MAX_FIELDS + 1]; /* "driver" among them */
} rig_output;

/* Of that type; NULL counts all. */
size_t app_rig_count(const app_rig *self, const char *type);
/* NULL past the last. Valid until the next input. */
const rig_output *app_rig_output(const app_rig *self, const char *type, size_t index);
/* "" and NAN where it has no such field. */
const char *rig_text(const rig_output *output, const char *name);
double rig_number(const rig_output *output, const char *name);

double app_rig_total(const app_rig *self, const char *name);
const void *app_rig_state(const app_rig *self);
