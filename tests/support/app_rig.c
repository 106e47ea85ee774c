#include "tests/support/app_rig.h"

#include "server/apps/fusion.h"

#include <assert.h>
#include <math.h>
#include <string.h>

enum { MAX_LISTED = 64 };

struct app_rig {
    const application *app;
    app_call call;
    double settings[MAX_LISTED], totals[MAX_LISTED];
    char assigned[VIEW_NAME_SIZE];
    fusion fused;
    vehicle_view view;
    int64_t second_us;
    ARRAY(fusion_input) inputs;
    ARRAY(view_sample) samples;
    ARRAY(vehicle_event) events;
    ARRAY(char *) texts;
    ARRAY(rig_output) outputs;
    bool is_finishing;
};

static char *owned(app_rig *self, char *text)
{
    array_push(&self->texts, text);
    return text;
}

static void keep(app_rig *self, const app_result *result)
{
    rig_output output = {owned(self, text_copy(result->type)), result->start_us, result->end_us,
                         self->is_finishing};
    size_t count = 0;
    for (const app_field *field = result->fields; field && field->name; field++) {
        assert(count < APP_MAX_FIELDS);
        if (field->text ? !*field->text : !isfinite(field->number))
            continue;
        output.names[count] = owned(self, text_copy(field->name));
        output.values[count++] =
            owned(self, field->text ? text_copy(field->text)
                                    : text_format("%.*f", field->decimals, field->number));
    }
    output.names[count] = "driver";
    output.values[count] = owned(self, text_copy(result->driver ? result->driver : ""));
    array_push(&self->outputs, output);
}

static void take_event(const app_call *call, int64_t time_us, const char *type,
                       const app_field *fields)
{
    keep(call->outlet_context, &(app_result){type, time_us, time_us, call->view->driver, fields});
}

static void take_result(const app_call *call, const app_result *result)
{
    keep(call->outlet_context, result);
}

static void take_total(const app_call *call, size_t total, int64_t time_us, double amount)
{
    assert(total < MAX_LISTED && time_us <= call->view->time_us && isfinite(amount));
    ((app_rig *)call->outlet_context)->totals[total] += amount;
}

app_rig *app_rig_new(const application *app, void *shared)
{
    static const app_outlet OUTLET = {take_event, take_result, take_total};
    app_rig *self = memory_new(1, sizeof *self);
    self->app = app;
    self->call = (app_call){
        1, &self->view, memory_new(1, app->state_size + 1), self->settings, shared, &OUTLET, self};
    for (size_t i = 0; app->settings && app->settings[i].name; i++)
        self->settings[i] = app->settings[i].fallback;
    return self;
}

void app_rig_free(app_rig *self)
{
    for (size_t i = 0; i < self->texts.count; i++)
        free(self->texts.items[i]);
    free(self->texts.items);
    free(self->inputs.items);
    free(self->samples.items);
    free(self->events.items);
    free(self->outputs.items);
    free(self->call.state);
    free(self);
}

void app_rig_set(app_rig *self, const char *setting, double value)
{
    size_t index = 0;
    while (strcmp(self->app->settings[index].name, setting) != 0)
        index++;
    self->settings[index] = value;
}

void app_rig_view(app_rig *self, const vehicle_view *view)
{
    self->view = *view;
    if (self->app->step)
        self->app->step(&self->call);
    if (self->app->watch && self->call.shared)
        self->app->watch(self->call.shared, self->call.vehicle, view);
}

static void end_second(app_rig *self)
{
    if (self->inputs.count + self->events.count == 0)
        return;
    fusion_step(&self->fused,
                &(fusion_second){self->inputs.items, self->inputs.count, self->events.items,
                                 self->events.count, self->assigned});
    vehicle_view view = self->fused.view;
    view.samples = self->samples.items;
    view.sample_count = self->samples.count;
    view.events = self->events.items;
    view.event_count = self->events.count;
    app_rig_view(self, &view);
    self->inputs.count = self->samples.count = self->events.count = 0;
}

static void reach(app_rig *self, int64_t time_us)
{
    if (time_floor(time_us, SECOND_US) != self->second_us)
        end_second(self);
    self->second_us = time_floor(time_us, SECOND_US);
}

void app_rig_assign(app_rig *self, const char *driver)
{
    end_second(self);
    view_copy_name(self->assigned, driver);
}

void app_rig_sample(app_rig *self, int64_t time_us, view_signal signal, double value)
{
    reach(self, time_us);
    view_sample next = {time_us, isnan(value) ? 0 : value, (uint8_t)signal,
                        isnan(value) ? QUALITY_INVALID : QUALITY_MEASURED};
    array_push(&self->samples, next);
    array_push(&self->inputs, (fusion_input){next, SENDER_NONE});
}

void app_rig_fix(app_rig *self, int64_t time_us, double latitude, double longitude)
{
    app_rig_sample(self, time_us, VIEW_LAT, latitude);
    app_rig_sample(self, time_us, VIEW_LON, longitude);
}

void app_rig_event(app_rig *self, const vehicle_event *event)
{
    reach(self, event->time_us);
    vehicle_event copy = {event->time_us, owned(self, text_copy(event->type))};
    for (size_t i = 0; i < EVENT_MAX_FIELDS && event->fields[i].name; i++)
        copy.fields[i] = (event_field){owned(self, text_copy(event->fields[i].name)),
                                       owned(self, text_copy(event->fields[i].value))};
    array_push(&self->events, copy);
}

void app_rig_finish(app_rig *self)
{
    end_second(self);
    self->is_finishing = true;
    if (self->app->report_under_way)
        self->app->report_under_way(&self->call);
    self->is_finishing = false;
}

size_t app_rig_count(const app_rig *self, const char *type)
{
    size_t count = 0;
    for (size_t i = 0; i < self->outputs.count; i++)
        count += !type || strcmp(self->outputs.items[i].type, type) == 0;
    return count;
}

const rig_output *app_rig_output(const app_rig *self, const char *type, size_t index)
{
    for (size_t i = 0; i < self->outputs.count; i++)
        if ((!type || strcmp(self->outputs.items[i].type, type) == 0) && index-- == 0)
            return &self->outputs.items[i];
    return NULL;
}

const char *rig_text(const rig_output *output, const char *name)
{
    for (size_t i = 0; i <= APP_MAX_FIELDS && output->names[i]; i++)
        if (strcmp(output->names[i], name) == 0)
            return output->values[i];
    return "";
}

double rig_number(const rig_output *output, const char *name)
{
    const char *text = rig_text(output, name);
    return *text ? strtod(text, NULL) : NAN;
}

double app_rig_total(const app_rig *self, const char *name)
{
    size_t index = 0;
    while (strcmp(self->app->totals[index].name, name) != 0)
        index++;
    return self->totals[index];
}

const void *app_rig_state(const app_rig *self)
{
    return self->call.state;
}
