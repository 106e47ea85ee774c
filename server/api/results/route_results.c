/* A vehicle's results of one type, such as its trips, as CSV or a JSON array. */
#include "server/api/routes.h"

#include "common/base/csv_cell.h"
#include "server/api/data/export_format.h"
#include "server/api/data/query.h"
#include "server/api/results/current.h"
#include "server/store/results.h"
#include "server/stream/feed_items.h"
#include "server/stream/recompute.h"
#include "server/text/json_values.h"

#include <inttypes.h>
#include <string.h>

enum { RESULTS_PER_PART = 256 };

typedef struct {
    history_query history;
    const app_result_kind *kind;
    char *driver;
    bool as_json, has_started;
    size_t written, members;
    int64_t next_us, now_us;
    buffer *out;
} result_export;

static void close_results(void *context)
{
    result_export *self = context;
    history_query_close(&self->history);
    free(self->driver);
    free(self);
}

static void put_name(result_export *self, const char *name)
{
    put_text(self->out, self->members++ ? "," : "");
    if (self->as_json)
        buffer_printf(self->out, "\"%s\":", name);
}

static void put_member(result_export *self, const app_column *column, const char *value)
{
    put_name(self, column->name);
    if (!*value)
        put_text(self->out, self->as_json ? "null" : "");
    else if (!column->is_text)
        put_text(self->out, value);
    else if (self->as_json)
        put_json(self->out, json_text(value));
    else
        csv_append_cell(self->out, value);
}

static void put_time_member(result_export *self, const char *name, int64_t time_us)
{
    put_name(self, name);
    (self->as_json ? put_json_time : put_time)(self->out, time_us, self->history.as_iso);
}

static const char *value_of(const Wire__Event *body, const char *name)
{
    for (size_t i = 0; i < body->n_fields; i++)
        if (strcmp(body->fields[i]->name, name) == 0)
            return body->fields[i]->value;
    return "";
}

static void take_result(void *context, const stored_output *result)
{
    result_export *self = context;
    self->next_us = result->start_us + 1;
    Wire__Event *body = wire__event__unpack(NULL, result->body.size, result->body.data);
    if (!body) {
        history_report_damage(self->history.store, "a result");
        return;
    }
    put_text(self->out, !self->as_json ? "" : self->written++ ? ",\n{" : "\n{");
    self->members = 0;
    put_time_member(self, "start", result->start_us);
    put_time_member(self, "end", result->end_us);
    for (const app_column *column = self->kind->columns; column->name; column++)
        put_member(self, column, value_of(body, column->name));
    put_member(self, &(app_column){"driver", true}, result->driver);
    put_member(self, &(app_column){"under_way"},
               result->lapses_us > self->now_us ? "true" : "false");
    buffer_printf(self->out,
                  self->as_json ? ",\"id\":\"%016" PRIx64 "\",\"revision\":%" PRIu32 "}"
                                : ",%016" PRIx64 ",%" PRIu32 "\n",
                  result->id, note_revision(&(feed_note){.retractions = result->changes}));
    wire__event__free_unpacked(body, NULL);
}

static void put_header(const result_export *self)
{
    put_text(self->out, "start,end,");
    for (const app_column *column = self->kind->columns; column->name; column++)
        buffer_printf(self->out, "%s,", column->name);
    put_text(self->out, "driver,under_way,id,revision\n");
}

static body_result read_results(void *context, buffer *part, error *err)
{
    result_export *self = context;
    self->out = part;
    if (!self->has_started && self->as_json)
        put_text(part, "[");
    else if (!self->has_started)
        put_header(self);
    self->has_started = true;
    result_query query = {self->history.vehicle.id, self->kind->type, self->driver, self->next_us,
                          self->history.to_us,      RESULTS_PER_PART};
    size_t count = history_read_results(self->history.store, &query, take_result, self);
    if (!history_check(self->history.store, err))
        return BODY_FAILED;
    if (count == RESULTS_PER_PART)
        return BODY_MORE;
    put_text(part, self->as_json ? "\n]\n" : "");
    return BODY_DONE;
}

static bool find_kind(request *call, const app_result_kind **kind)
{
    const char *type = request_path(call, "type");
    *kind = app_result_named(type);
    if (*kind)
        return true;
    buffer known = {0};
    for (const application *const *app = APPLICATIONS; *app; app++)
        for (const app_result_kind *next = (*app)->results; next && next->type; next++)
            buffer_printf(&known, "%s%s", known.size ? ", " : "", next->type);
    reply_error(call, HTTP_NOT_FOUND, "there are no results of the type \"%.80s\", only %s", type,
                buffer_text(&known));
    buffer_free(&known);
    return false;
}

void route_results(request *call)
{
    result_export *self = memory_new(1, sizeof *self);
    int format = 0;
    if (!query_choice(call, "format", (const char *const[]){"json", "csv", NULL}, &format) ||
        !history_query_open(&self->history, call) || !find_kind(call, &self->kind) ||
        !results_are_current(call)) {
        close_results(self);
        return;
    }
    const char *driver = request_query(call, "driver");
    self->driver = driver ? text_copy(driver) : NULL;
    self->as_json = format == 0;
    self->now_us = clock_utc_us();
    self->next_us = history_result_reaching(self->history.store, self->history.vehicle.id,
                                            self->kind->type, self->history.from_us);
    reply_stream(call, self->as_json ? "application/json" : CSV_TYPE,
                 (body_source){read_results, close_results, self});
}

void route_recompute(request *call)
{
    const services *parts = request_services(call);
    vehicle_info vehicle;
    int64_t from_us, to_us;
    error err;
    if (!query_span(call, &from_us, &to_us) ||
        !request_vehicle(call, request_path(call, "name"), &vehicle))
        return;
    if (stream_disk_is_full(parts->stream))
        reply_error(call, HTTP_DISK_FULL, "the server's disk is nearly full");
    else if (!recompute_vehicles(parts->journal, &vehicle.id, 1, from_us, to_us, &err))
        reply_error(call, HTTP_INTERNAL_ERROR, "%s", err.text);
    else
        reply_json(call, HTTP_OK, json_object());
}
