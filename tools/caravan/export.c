#include "common/base/log.h"
#include "common/cli/progress.h"
#include "common/config/quantity.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/time_range.h"

#include <unistd.h>

enum { HTTP_BAD_REQUEST = 400 };

typedef enum { AS_CSV, AS_JSONL, AS_WIDE, AS_GPX, AS_GEOJSON, AS_CANDUMP } export_kind;

static const char *const FORMATS[] = {"csv", "jsonl", "wide", "gpx", "geojson", "candump", NULL};
/* How many lines each has when there is nothing to export. */
static const size_t EMPTY_LINES[] = {1, 0, 1, 8, 2, 0};

typedef struct {
    client server;
    word_list signals;
    time_range range;
    const char *format_name, *bucket;
    bool measured;
    int format;

    progress meter;
    size_t size, lines;
} export_command;

static bool make_path(export_command *self, const char *vehicle, buffer *path, error *err)
{
    if (self->format_name && !parse_choice(self->format_name, FORMATS, &self->format, err))
        return error_prefix(err, "--format");
    if (self->format == AS_CANDUMP) {
        if (self->signals.count > 0 || self->bucket || self->measured || self->range.spelling)
            return error_set(err, "--format candump takes only --from and --to");
        url_path(path, "/vehicles/%s/frames", vehicle);
    } else {
        url_path(path, "/vehicles/%s/samples", vehicle);
        url_query(path, "format", FORMATS[self->format]);
        url_query(path, "bucket", self->bucket);
        url_query(path, "measured", self->measured ? "true" : NULL);
        url_query_all(path, "signal", &self->signals);
    }
    return time_range_query(&self->range, path, err);
}

static bool write_part(void *context, bytes part, error *err)
{
    export_command *self = context;
    self->size += part.size;
    for (size_t i = 0; i < part.size && self->lines <= EMPTY_LINES[self->format]; i++)
        self->lines += part.data[i] == '\n';
    if (progress_due(&self->meter) && !isatty(STDOUT_FILENO))
        progress_show(&self->meter, "%.1f MB", (double)self->size / 1e6);
    return body_to_stdout(NULL, part, err);
}

static void warn_of_waiting_records(export_command *self, const char *vehicle, buffer *path)
{
    error ignored; /* the export itself is whole */
    url_path(path, "/vehicles/%s", vehicle);
    json_t *status = client_call(&self->server, "GET", buffer_text(path), NULL, &ignored);
    json_int_t count =
        json_integer_value(json_object_get(json_object_get(status, "stored"), "records_waiting"));
    if (count > 0)
        log_warning("%lld records of %s are left out for now: they wait for an earlier record, a "
                    "catalog or a clock",
                    count, vehicle);
    json_decref(status);
}

static int fetch(export_command *self, const command_spec *spec, const char *vehicle, buffer *path)
{
    error err;
    if (!make_path(self, vehicle, path, &err))
        return options_refuse(spec, "%s", err.text);
    bool is_whole = client_stream(&self->server, buffer_text(path), write_part, self, &err);
    progress_clear(&self->meter);
    if (!is_whole && self->server.status == HTTP_BAD_REQUEST)
        return options_refuse(spec, "--%s", err.text);
    if (!is_whole) {
        log_error("%s", err.text);
        return EXIT_FAILED;
    }
    warn_of_waiting_records(self, vehicle, path);
    if (self->lines <= EMPTY_LINES[self->format])
        log_warning("%s has no %s that match", vehicle,
                    self->format == AS_CANDUMP ? "captured frames"
                    : self->format >= AS_GPX   ? "positions (the signals lat and lon)"
                                               : "samples");
    return EXIT_DONE;
}

int command_export(int argc, char **argv)
{
    export_command self = {0};
    const option_spec options[] = {
        {"signal", "NAME", "only this signal; may have * and ?, and be repeated",
         .list = &self.signals},
        TIME_RANGE_OPTIONS(&self.range),
        {"measured", NULL, "every valid value that was sent, and nothing filled",
         .flag = &self.measured},
        {"bucket", "DURATION", "minimum, mean and maximum for each such stretch",
         .text = &self.bucket},
        {"format", "FORMAT", "csv (the default), jsonl, wide, gpx, geojson or candump",
         .text = &self.format_name},
        {0},
    };
    const command_spec spec = {
        "caravan export",
        "NAME [OPTION]...",
        "Writes a vehicle's history, with all that the server had acknowledged before the call.\n"
        "CSV has the columns time,signal,value,quality; wide has a column for each signal.\n"
        "gpx and geojson give the track, and candump the raw captures.",
        options,
        CLIENT_OPTIONS(&self.server),
        .min_operands = 1,
        .max_operands = 1,
    };
    buffer path = {0};
    int status = fetch(&self, &spec, options_parse(&spec, argc, argv).items[0], &path);
    buffer_free(&path);
    free(self.signals.items);
    client_close(&self.server);
    return status;
}
