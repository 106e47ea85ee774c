/* A vehicle's events from history, as CSV or a JSON array. */
#include "server/api/routes.h"

#include "common/base/csv_cell.h"
#include "server/api/data/export_format.h"
#include "server/api/data/query.h"
#include "server/text/json_values.h"

#include <inttypes.h>

enum { EVENTS_PER_PART = 256 };

typedef struct {
    history_query history;
    text_list types;
    bool as_json, has_started;
    size_t written;
    stored_event place;
    buffer details, *out;
} event_export;

static void close_events(void *context)
{
    event_export *self = context;
    history_query_close(&self->history);
    text_list_free(&self->types);
    buffer_free(&self->details);
    free(self);
}

static void put_event(event_export *self, const stored_event *stored, const Wire__Event *event)
{
    buffer *out = self->out;
    buffer_clear(&self->details);
    for (size_t i = 0; i < event->n_fields; i++)
        buffer_printf(&self->details, "%s%s=%s", i ? " " : "", event->fields[i]->name,
                      event->fields[i]->value);
    if (self->as_json) {
        put_text(out, self->written++ ? ",\n{" : "\n{");
        put_event_members(out, event, stored->time_us, self->history.as_iso);
        put_text(out, ",\"details\":");
        put_json(out, json_text(buffer_text(&self->details)));
        buffer_printf(out, ",\"id\":\"%016" PRIx64 "\"}", stored->id);
        return;
    }
    put_time(out, stored->time_us, self->history.as_iso);
    put_text(out, ",");
    csv_append_cell(out, event->type);
    put_text(out, ",");
    csv_append_cell(out, buffer_text(&self->details));
    buffer_printf(out, ",%016" PRIx64 "\n", stored->id);
}

static void take_event(void *context, const stored_event *stored)
{
    event_export *self = context;
    self->place = *stored;
    Wire__Event *event = wire__event__unpack(NULL, stored->body.size, stored->body.data);
    if (!event) {
        history_report_damage(self->history.store, "an event");
        return;
    }
    if (name_is_chosen(patterns_of(&self->types), event->type))
        put_event(self, stored, event);
    wire__event__free_unpacked(event, NULL);
}

static body_result read_events(void *context, buffer *part, error *err)
{
    event_export *self = context;
    self->out = part;
    if (!self->has_started)
        put_text(part, self->as_json ? "[" : "time,type,details,id\n");
    self->has_started = true;
    size_t count = history_read_events(self->history.store, &self->place, self->history.to_us,
                                       EVENTS_PER_PART, take_event, self);
    if (!history_check(self->history.store, err))
        return BODY_FAILED;
    if (count == EVENTS_PER_PART)
        return BODY_MORE;
    put_text(part, self->as_json ? "\n]\n" : "");
    return BODY_DONE;
}

void route_events(request *call)
{
    event_export *self = memory_new(1, sizeof *self);
    int format = 0;
    if (!query_texts(call, "type", &self->types) ||
        !query_choice(call, "format", (const char *const[]){"json", "csv", NULL}, &format) ||
        !history_query_open(&self->history, call)) {
        close_events(self);
        return;
    }
    self->as_json = format == 0;
    self->place = (stored_event){self->history.vehicle.id, self->history.from_us - 1, INT64_MAX};
    reply_stream(call, self->as_json ? "application/json" : CSV_TYPE,
                 (body_source){read_events, close_events, self});
}
