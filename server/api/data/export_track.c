/* The vehicle's track, as GPX 1.1 or GeoJSON. A long silence starts a new line. */
#include "server/api/data/export_format.h"

#include "common/base/clock.h"
#include "server/api/data/fixes.h"
#include "server/text/json_values.h"

#include <math.h>

#define BREAK_US (5 * MINUTE_US)

enum { LINE_MAX_FIXES = 20000 }; /* GeoJSON's times follow its coordinates, so a line is held */

typedef struct {
    void (*add)(export_job *job, const position_fix *next);
    fix_builder builder;
    position_fix last;
    size_t fixes, lines; /* in the open line; ended */
    buffer coordinates, times;
} track_writer;

static bool breaks_before(const track_writer *self, const position_fix *next)
{
    return self->fixes > 0 && next->time_us - self->last.time_us > BREAK_US;
}

static void take(export_job *job, const sample *item)
{
    track_writer *self = job->state;
    position_fix ended;
    if (fix_builder_take(&self->builder, job_signal(job, item)->def, item, &ended))
        self->add(job, &ended);
}

static void take_last(export_job *job)
{
    track_writer *self = job->state;
    position_fix ended;
    if (fix_builder_finish(&self->builder, &ended))
        self->add(job, &ended);
}

/* GPX has no exponents. */
static void put_decimal(buffer *out, const char *before, const char *number, int decimals)
{
    buffer_printf(out, "%s%.*f", before, decimals, strtod(number, NULL));
}

static void add_gpx(export_job *job, const position_fix *next)
{
    track_writer *self = job->state;
    put_text(job->out, breaks_before(self, next) ? "</trkseg>\n<trkseg>\n" : "");
    put_decimal(job->out, "<trkpt lat=\"", next->parts[FIX_LAT], 7);
    put_decimal(job->out, "\" lon=\"", next->parts[FIX_LON], 7);
    put_text(job->out, "\">");
    if (*next->parts[FIX_ALTITUDE]) {
        put_decimal(job->out, "<ele>", next->parts[FIX_ALTITUDE], 2);
        put_text(job->out, "</ele>");
    }
    put_text(job->out, "<time>");
    put_time(job->out, next->time_us, true);
    put_text(job->out, "</time></trkpt>\n");
    self->last = *next;
    self->fixes++;
}

static void start_gpx(export_job *job)
{
    ((track_writer *)job->state)->add = add_gpx;
    put_text(job->out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                       "<gpx version=\"1.1\" creator=\"Caravan\""
                       " xmlns=\"http://www.topografix.com/GPX/1/1\">\n<trk>\n<name>");
    for (const char *at = job->vehicle; *at; at++)
        buffer_printf(job->out, *at == '<' || *at == '>' || *at == '&' ? "&#%d;" : "%c", *at);
    put_text(job->out, "</name>\n<trkseg>\n");
}

static void finish_gpx(export_job *job)
{
    take_last(job);
    put_text(job->out, "</trkseg>\n</trk>\n</gpx>\n");
}

static void end_feature(export_job *job)
{
    track_writer *self = job->state;
    if (self->fixes == 0)
        return;
    buffer_printf(job->out, "%s\n{\"type\":\"Feature\",\"geometry\":", self->lines++ ? "," : "");
    buffer_printf(job->out,
                  self->fixes == 1 ? "{\"type\":\"Point\",\"coordinates\":%s}"
                                   : "{\"type\":\"LineString\",\"coordinates\":[%s]}",
                  buffer_text(&self->coordinates));
    put_text(job->out, ",\"properties\":{\"vehicle\":");
    put_json(job->out, json_text(job->vehicle));
    buffer_printf(job->out, ",\"times\":[%s]}}", buffer_text(&self->times));
    buffer_clear(&self->coordinates);
    buffer_clear(&self->times);
    self->fixes = 0;
}

static void extend_feature(export_job *job, const position_fix *next)
{
    track_writer *self = job->state;
    const char *comma = self->fixes++ ? "," : "";
    buffer_printf(&self->coordinates, "%s[%s,%s]", comma, next->parts[FIX_LON],
                  next->parts[FIX_LAT]);
    put_text(&self->times, comma);
    put_json_time(&self->times, next->time_us, job->as_iso);
}

static void add_geojson(export_job *job, const position_fix *next)
{
    track_writer *self = job->state;
    /* A line across longitude 180 would be drawn around the world. */
    double step = strtod(next->parts[FIX_LON], NULL) - strtod(self->last.parts[FIX_LON], NULL);
    if (breaks_before(self, next) || fabs(step) > 180) {
        end_feature(job);
    } else if (self->fixes == LINE_MAX_FIXES) {
        end_feature(job);
        extend_feature(job, &self->last);
    }
    extend_feature(job, next);
    self->last = *next;
}

static void start_geojson(export_job *job)
{
    ((track_writer *)job->state)->add = add_geojson;
    put_text(job->out, "{\"type\":\"FeatureCollection\",\"features\":[");
}

static void finish_geojson(export_job *job)
{
    take_last(job);
    end_feature(job);
    put_text(job->out, "\n]}\n");
}

static void release(void *state)
{
    track_writer *self = state;
    buffer_free(&self->coordinates);
    buffer_free(&self->times);
}

static const char *const POSITION[] = {"lat", "lon", "altitude"};

#define TRACK_FORMAT(type, start_function, finish_function)                                        \
    {                                                                                              \
        .content_type = (type), .qualities = QUALITY_BIT(QUALITY_MEASURED),                        \
        .needs = {POSITION, COUNT_OF(POSITION)}, .state_size = sizeof(track_writer),               \
        .start = (start_function), .take = take, .finish = (finish_function), .release = release,  \
    }

const export_format EXPORT_GPX = TRACK_FORMAT("application/gpx+xml", start_gpx, finish_gpx);
const export_format EXPORT_GEOJSON =
    TRACK_FORMAT("application/geo+json", start_geojson, finish_geojson);
