#include "server/api/driving/fleet_event.h"

#include "common/config/quantity.h"
#include "server/apps/driving.h"
#include "server/store/results.h"
#include "server/text/json_values.h"
#include "server/text/spelling.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const char *const VERDICT_NAMES[] = {"none", "confirmed", "dismissed", NULL};

learner_row relevance_row(relevance *model)
{
    return (learner_row){0, "relevance 1", model, sizeof *model};
}

bool fleet_event_open(fleet_event *self, history *store, const judged_event *judged)
{
    bytes body = judged->event.body;
    *self = (fleet_event){*judged, wire__event__unpack(NULL, body.size, body.data), "", NAN, NAN};
    self->judged.event.body = (bytes){0};
    if (!self->body)
        history_report_damage(store, "an event");
    return self->body != NULL;
}

void fleet_event_close(fleet_event *self)
{
    if (self->body)
        wire__event__free_unpacked(self->body, NULL);
}

static void read_degrees(const char *text, double most, double *degrees)
{
    double value = 0;
    if (parse_number(text, &value, &(error){0}) && fabs(value) <= most)
        *degrees = value;
}

static void read_fields(fleet_event *self, const Wire__Event *from)
{
    for (size_t i = 0; i < from->n_fields; i++) {
        const char *name = from->fields[i]->name, *value = from->fields[i]->value;
        if (strcmp(name, "driver") == 0)
            view_copy_name(self->driver, value);
        else if (strcmp(name, "lat") == 0)
            read_degrees(value, 90, &self->latitude);
        else if (strcmp(name, "lon") == 0)
            read_degrees(value, 180, &self->longitude);
    }
}

static void take_place(void *context, const stored_output *result)
{
    fleet_event *self = context;
    Wire__Event *body = wire__event__unpack(NULL, result->body.size, result->body.data);
    view_copy_name(self->driver, result->driver ? result->driver : "");
    if (body) {
        read_fields(self, body);
        wire__event__free_unpacked(body, NULL);
    }
}

void fleet_event_situate(fleet_event *self, history *store, const app_directory *directory)
{
    const stored_event *event = &self->judged.event;
    read_fields(self, self->body);
    if (isnan(self->latitude))
        history_read_results(store,
                             &(result_query){event->vehicle, MANOEUVRE_PLACE, NULL, event->time_us,
                                             event->time_us + 1, 1},
                             take_place, self);
    if (!*self->driver && directory->context)
        directory->driver(directory->context, event->vehicle, event->time_us, self->driver,
                          &(int64_t){INT64_MAX});
}

event_traits fleet_event_traits(const fleet_event *self)
{
    event_traits traits = traits_start(self->body->type, self->judged.event.time_us);
    char vehicle[16];
    snprintf(vehicle, sizeof vehicle, "#%" PRIu32, self->judged.event.vehicle);
    traits_add(&traits, "\nvehicle", vehicle);
    if (*self->driver)
        traits_add(&traits, "driver", self->driver);
    if (!isnan(self->latitude + self->longitude))
        traits_add_place(&traits, self->latitude, self->longitude);
    for (size_t i = 0; i < self->body->n_fields; i++) {
        const char *name = self->body->fields[i]->name;
        if (strcmp(name, "driver") != 0 && strcmp(name, "lat") != 0 && strcmp(name, "lon") != 0)
            traits_add(&traits, name, self->body->fields[i]->value);
    }
    return traits;
}

static void put_figure(buffer *out, const char *name, double value, int decimals)
{
    buffer_printf(out, isnan(value) ? ",\"%s\":null" : ",\"%s\":%.*f", name, decimals, value);
}

void fleet_event_put(const fleet_event *self, const char *vehicle, const relevance *model,
                     buffer *out)
{
    buffer_printf(out, "{\"id\":\"%016" PRIx64 "\",\"vehicle\":", self->judged.event.id);
    put_json(out, json_text(vehicle));
    put_text(out, ",");
    put_event_members(out, self->body, self->judged.event.time_us, false);
    put_text(out, ",\"driver\":");
    put_json(out, *self->driver ? json_text(self->driver) : json_null());
    put_figure(out, "lat", self->latitude, 6);
    put_figure(out, "lon", self->longitude, 6);
    buffer_printf(out, ",\"verdict\":\"%s\"", VERDICT_NAMES[self->judged.verdict]);
    event_traits traits = fleet_event_traits(self);
    bool has_learned = relevance_measure(model).verdicts >= RELEVANCE_LEAST_VERDICTS;
    put_figure(out, "relevance", has_learned ? relevance_chance(model, &traits) : NAN, 2);
    put_text(out, "}");
}
