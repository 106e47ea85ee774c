/* A vehicle's samples from history, in any export format. */
#include "server/api/routes.h"

#include "common/config/quantity.h"
#include "server/api/data/export_format.h"
#include "server/api/data/query.h"
#include "server/stream/archive/scan.h"

enum { SAMPLES_PER_STEP = 64, PART_BYTES = 64 << 10, STEPS_PER_PART = 4096 };

static const char *const FORMAT_NAMES[] = {"csv", "jsonl", "wide", "gpx", "geojson", NULL};
static const struct {
    const export_format *samples, *buckets;
} FORMATS[] = {{&EXPORT_CSV, &EXPORT_BUCKETS_CSV},
               {&EXPORT_JSONL, &EXPORT_BUCKETS_JSONL},
               {&EXPORT_WIDE},
               {&EXPORT_GPX},
               {&EXPORT_GEOJSON}};

typedef struct {
    history_query history;
    text_list patterns;
    const export_format *format;
    unsigned qualities;
    scan_query query;
    scan *scan; /* NULL between passes */
    bool is_surveying;
    export_job job;
} exporter;

static void close_export(void *context)
{
    exporter *self = context;
    if (self->job.state && self->format->release)
        self->format->release(self->job.state);
    free(self->job.state);
    spelling_list_free(&self->job.spellings);
    scan_close(self->scan);
    history_query_close(&self->history);
    text_list_free(&self->patterns);
    free(self);
}

static scan_result step(exporter *self, error *err)
{
    const export_format *format = self->format;
    if (!self->scan) {
        self->scan = scan_open(self->history.store, self->history.catalogs, &self->query);
        self->job.signals = scan_signals(self->scan);
        if (!self->is_surveying && format->start)
            format->start(&self->job);
    }
    sample_span samples;
    scan_result result = scan_next(self->scan, SAMPLES_PER_STEP, &samples, err);
    for (size_t i = 0; i < samples.count; i++)
        if (self->qualities & QUALITY_BIT(samples.items[i].quality))
            (self->is_surveying ? format->survey : format->take)(&self->job, &samples.items[i]);
    if (result == SCAN_DONE && self->is_surveying) {
        scan_close(self->scan);
        self->scan = NULL;
        self->is_surveying = false;
        return SCAN_MORE;
    }
    if (result == SCAN_DONE && format->finish)
        format->finish(&self->job);
    return result;
}

static body_result read_export(void *context, buffer *part, error *err)
{
    exporter *self = context;
    self->job.out = part;
    scan_result result = SCAN_MORE;
    for (int steps = 0; result == SCAN_MORE && part->size < PART_BYTES && steps < STEPS_PER_PART;
         steps++)
        result = step(self, err);
    return result == SCAN_MORE ? BODY_MORE : result == SCAN_DONE ? BODY_DONE : BODY_FAILED;
}

static bool choose_format(exporter *self, request *call)
{
    int index = 0;
    if (!query_choice(call, "format", FORMAT_NAMES, &index))
        return false;
    const char *bucket = request_query(call, "bucket");
    self->format = bucket ? FORMATS[index].buckets : FORMATS[index].samples;
    error err;
    if (!self->format)
        return reply_error(call, HTTP_BAD_REQUEST, "bucket: only for the formats csv and jsonl");
    if (bucket && !parse_duration(bucket, &self->job.bucket_us, &err))
        return reply_error(call, HTTP_BAD_REQUEST, "bucket: %s", err.text);
    if (bucket && (self->job.bucket_us <= 0 || self->job.bucket_us > TIME_LIMIT_US))
        return reply_error(call, HTTP_BAD_REQUEST, "bucket: expected a length such as 1min");
    if (self->format->needs.count > 0 && self->patterns.count > 0)
        return reply_error(call, HTTP_BAD_REQUEST,
                           "signal: the format %s always gives the position", FORMAT_NAMES[index]);
    return true;
}

void route_samples(request *call)
{
    exporter *self = memory_new(1, sizeof *self);
    bool only_sent = false;
    if (!query_texts(call, "signal", &self->patterns) || !choose_format(self, call) ||
        !request_query_switch(call, "measured", &only_sent) ||
        !history_query_open(&self->history, call)) {
        close_export(self);
        return;
    }
    const export_format *format = self->format;
    self->qualities = only_sent ? QUALITY_BIT(QUALITY_MEASURED) | QUALITY_BIT(QUALITY_OUTLIER)
                                : format->qualities;
    self->query = (scan_query){
        .vehicle = self->history.vehicle.id,
        .from_us = self->history.from_us,
        .to_us = self->history.to_us,
        .signals = format->needs.count ? format->needs : patterns_of(&self->patterns),
        .cleans = !only_sent,
    };
    if (self->qualities & QUALITY_BIT(QUALITY_FILLED))
        self->query.fill_limit_us =
            stream_get_settings(request_services(call)->stream)->fill_limit_us;
    self->is_surveying = format->survey;
    self->job.vehicle = self->history.vehicle.name;
    self->job.as_iso = self->history.as_iso;
    self->job.state = memory_new(1, format->state_size + 1);
    reply_stream(call, format->content_type, (body_source){read_export, close_export, self});
}
