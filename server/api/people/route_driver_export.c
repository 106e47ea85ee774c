/* All that is kept of one driver, as JSON lines: for each period its events, results and samples.
 */
#include "server/api/data/export_format.h"
#include "server/api/people/changes.h"
#include "server/api/people/driver_data.h"
#include "server/api/routes.h"
#include "server/apps/app.h"
#include "server/store/results.h"
#include "server/stream/access.h"
#include "server/stream/archive/scan.h"
#include "server/text/json_values.h"

enum { ROWS_PER_PART = 512 };

typedef enum {
    AT_DRIVER,
    AT_PERIOD,
    AT_EVENTS,
    AT_RESULTS,
    AT_SAMPLES,
    AT_OTHER_EVENTS
} export_stage;

typedef struct {
    const services *parts;
    driver_data data;
    export_stage stage;
    size_t index; /* of the period, and at last of the other event */
    assignment period;
    vehicle_info vehicle;

    stored_event last_event;
    size_t result_kind;
    int64_t next_result_us;
    scan *scan;
    spelling_list spellings;
    buffer *out;
} driver_export;

static void end_scan(driver_export *self)
{
    scan_close(self->scan);
    self->scan = NULL;
    spelling_list_free(&self->spellings);
    self->spellings = (spelling_list){0};
}

static void close_export(void *context)
{
    driver_export *self = context;
    end_scan(self);
    driver_data_close(&self->data);
    free(self);
}

static void open_line(driver_export *self, const char *kind, uint32_t vehicle)
{
    if (self->vehicle.id != vehicle)
        registry_get_vehicle(self->parts->registry, vehicle, &self->vehicle, &(error){0});
    buffer_printf(self->out, "{\"kind\":\"%s\",\"vehicle\":", kind);
    put_json(self->out, json_text(self->vehicle.name));
    put_text(self->out, ",");
}

static void put_body(driver_export *self, bytes body, int64_t time_us)
{
    Wire__Event *event = wire__event__unpack(NULL, body.size, body.data);
    if (event)
        put_event_members(self->out, event, time_us, false);
    else
        history_report_damage(self->data.store, "an event");
    wire__event__free_unpacked(event, NULL);
    put_text(self->out, "}\n");
}

static void put_event(void *context, const stored_event *event)
{
    driver_export *self = context;
    self->last_event = (stored_event){event->vehicle, event->time_us, event->id};
    open_line(self, "event", event->vehicle);
    put_body(self, event->body, event->time_us);
}

static void put_result(void *context, const stored_output *result)
{
    driver_export *self = context;
    self->next_result_us = result->start_us + 1;
    open_line(self, "result", result->vehicle);
    put_text(self->out, "\"end\":");
    put_time(self->out, result->end_us, false);
    put_text(self->out, ",");
    put_body(self, result->body, result->start_us);
}

static export_stage put_driver(driver_export *self)
{
    const driver_info *driver = &self->data.driver;
    put_json(self->out,
             json_pack("{ss so so so}", "kind", "driver", "name",
                       json_text(*driver->name ? driver->name : self->data.name), "contact",
                       json_text(driver->contact), "note", json_text(driver->note)));
    put_text(self->out, "\n");
    return AT_PERIOD;
}

static export_stage put_period(driver_export *self)
{
    if (self->index == self->data.found.periods.count) {
        self->index = 0;
        return AT_OTHER_EVENTS;
    }
    assignment *period = &self->period;
    *period = self->data.found.periods.items[self->index++];
    open_line(self, "period", period->vehicle);
    put_text(self->out, "\"from\":");
    put_time(self->out, period->from_us, false);
    put_text(self->out, ",\"to\":");
    if (period->to_us == OPEN_END_US)
        put_text(self->out, "null");
    else
        put_time(self->out, period->to_us, false);
    put_text(self->out, "}\n");
    period->to_us = MIN(period->to_us, END_OF_TIME_US);
    self->last_event = (stored_event){period->vehicle, period->from_us - 1, INT64_MAX};
    self->result_kind = 0;
    self->next_result_us = period->from_us;
    return AT_EVENTS;
}

static export_stage put_events(driver_export *self)
{
    stored_event after = self->last_event;
    size_t count = history_read_events(self->data.store, &after, self->period.to_us, ROWS_PER_PART,
                                       put_event, self);
    return count == ROWS_PER_PART ? AT_EVENTS : AT_RESULTS;
}

static const char *result_type_at(size_t index)
{
    for (const application *const *app = APPLICATIONS; *app; app++)
        for (const app_result_kind *kind = (*app)->results; kind && kind->type; kind++)
            if (index-- == 0)
                return kind->type;
    return NULL;
}

static export_stage put_results(driver_export *self)
{
    result_query wanted = {self->period.vehicle,
                           result_type_at(self->result_kind),
                           NULL,
                           self->next_result_us,
                           self->period.to_us,
                           ROWS_PER_PART};
    if (!wanted.type)
        return AT_SAMPLES;
    if (history_read_results(self->data.store, &wanted, put_result, self) < ROWS_PER_PART) {
        self->result_kind++;
        self->next_result_us = self->period.from_us;
    }
    return AT_RESULTS;
}

static bool put_samples(driver_export *self, error *err)
{
    const assignment *period = &self->period;
    if (!self->scan)
        self->scan = scan_open(self->data.store, stream_catalogs(self->parts->stream),
                               &(scan_query){period->vehicle, period->from_us, period->to_us});
    sample_span samples;
    scan_result result = scan_next(self->scan, ROWS_PER_PART, &samples, err);
    for (size_t i = 0; i < samples.count; i++) {
        open_line(self, "sample", period->vehicle);
        put_sample_members(self->out, &self->spellings, scan_signals(self->scan), &samples.items[i],
                           false);
        put_text(self->out, "}\n");
    }
    if (result == SCAN_DONE) {
        end_scan(self);
        self->stage = AT_PERIOD;
    }
    return result != SCAN_FAILED;
}

static body_result read_part(void *context, buffer *part, error *err)
{
    static export_stage (*const STEPS[])(driver_export *) = {put_driver, put_period, put_events,
                                                             put_results};
    driver_export *self = context;
    self->out = part;
    if (self->stage == AT_SAMPLES)
        return put_samples(self, err) ? BODY_MORE : BODY_FAILED;
    if (self->stage < AT_SAMPLES) {
        self->stage = STEPS[self->stage](self);
    } else if (self->index < self->data.found.events.count) {
        stored_event before = self->data.found.events.items[self->index++];
        before.id--;
        history_read_events(self->data.store, &before, before.time_us + 1, 1, put_event, self);
    } else {
        return BODY_DONE;
    }
    return history_check(self->data.store, err) ? BODY_MORE : BODY_FAILED;
}

void route_export_driver(request *call)
{
    driver_export *self = memory_new(1, sizeof *self);
    self->parts = request_services(call);
    bool is_open = driver_data_open(&self->data, call);
    for (size_t i = 0; is_open && i < self->data.found.vehicles.count; i++) {
        error err;
        history *settled =
            stream_history(self->parts->stream, self->data.found.vehicles.items[i], &err);
        is_open = settled || reply_error(call, HTTP_UNAVAILABLE, "%s", err.text);
        history_close(settled);
    }
    if (is_open)
        reply_stream(call, JSONL_TYPE, (body_source){read_part, close_export, self});
    else
        close_export(self);
}
