#include "tools/caravan/import/logs.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/cli/progress.h"
#include "common/decode/recording.h"
#include "common/signal/text.h"
#include "tools/caravan/import/sender.h"

#include <inttypes.h>
#include <string.h>

enum { PROGRESS_EVERY_READINGS = 4096 };

typedef struct {
    const char *path;
    bool is_nmea;
    content_hash content;
    int64_t first_us, last_us; /* as it has them */
    int64_t shift_us;
} source;

typedef struct {
    const log_import *job;
    ARRAY(source) sources;
    buffer method; /* what all sources are read with */
    progress line;
    size_t imported;
    bool has_failed;

    decoder *decoder; /* these three are of the source that is being read */
    catalog *catalog;
    import_sender *sender;
} importer;

static recording *open_source(const source *file, error *err)
{
    return recording_open(file->is_nmea ? &(recording_options){.nmea = file->path}
                                        : &(recording_options){&file->path, 1},
                          err);
}

static bool peek(source *file, error *err)
{
    recording *input = open_source(file, err);
    reading first = {0};
    recording_result result = input ? recording_next(input, &first, err) : RECORDING_FAILED;
    recording_close(input);
    file->first_us = first.time_us;
    if (result == RECORDING_END)
        return error_set(err, "%s: it has no %s", file->path, file->is_nmea ? "fixes" : "frames");
    return result == RECORDING_READING;
}

bool is_can_log(const char *path)
{
    error ignored;
    return peek(&(source){path}, &ignored);
}

static bool add_source(importer *self, source file, bool may_skip, error *err)
{
    if (!hash_file(file.path, &file.content, err))
        return false;
    if (peek(&file, err))
        array_push(&self->sources, file);
    else if (may_skip)
        log_warning("skipped %s", err->text);
    else
        return false;
    return true;
}

/* The logs without dates move together; those with dates, only where there is no other. */
static void plan_shifts(importer *self, int64_t start_us)
{
    source *sources = self->sources.items, *end = sources + self->sources.count, *first = sources;
    while (first < end && time_is_date(first->first_us))
        first++;
    first = first < end ? first : sources;
    for (source *file = sources; file < end; file++)
        if (time_is_date(file->first_us) == time_is_date(first->first_us))
            file->shift_us = start_us - first->first_us;
}

/* A catalog does not say where a signal lies in its frame, so the DBC files themselves count. */
static bool describe_method(importer *self, error *err)
{
    const word_list *dbcs = &self->job->decoding->dbcs;
    bool is_read = true;
    for (size_t i = 0; is_read && i < dbcs->count; i++) {
        dbc_source dbc = dbc_source_parse(dbcs->items[i]);
        content_hash content = {0};
        is_read = hash_file(dbc.path, &content, err);
        buffer_append(&self->method, content.data, HASH_SIZE);
        dbc_source_free(&dbc);
    }
    return is_read;
}

/* Finds what is wrong with any file before the first is sent. */
static bool plan(importer *self, error *err)
{
    const log_import *job = self->job;
    for (size_t i = 0; i < job->logs->count; i++) {
        const listed_file *log = &job->logs->items[i];
        if (!add_source(self, (source){log->path}, log->is_from_folder, err))
            return false;
    }
    if (job->start_us)
        plan_shifts(self, *job->start_us);
    const char *nmea = job->decoding->nmea;
    if (nmea && !add_source(self, (source){nmea, .is_nmea = true}, false, err))
        return false;
    if (self->sources.count == 0)
        return error_set(err, "found no log to import");
    return describe_method(self, err);
}

static void take_event(void *context, const vehicle_event *event)
{
    import_add_event(((importer *)context)->sender, event);
}

static content_hash method_of(const importer *self, const source *file)
{
    buffer method = {0};
    buffer_append(&method, self->method.data, file->is_nmea ? 0 : self->method.size);
    buffer_printf(&method, "%" PRId64, file->first_us + file->shift_us);
    content_hash hash = hash_bytes(buffer_bytes(&method));
    buffer_free(&method);
    return hash;
}

/* With a new decoder, so that a file's records never depend on the files before it. */
static bool begin_source(importer *self, const source *file, error *err)
{
    decode_flags flags = file->is_nmea ? (decode_flags){0} : *self->job->decoding;
    flags.nmea = file->is_nmea ? file->path : NULL;
    self->decoder = decode_flags_open(&flags, (event_sink){take_event, self}, err);
    if (!self->decoder)
        return false;
    const signal_list *known = decoder_signals(self->decoder);
    signal_list signals = {0};
    for (size_t i = 0; i < known->count; i++)
        array_push(&signals, signal_copy(&known->items[i]));
    self->catalog = catalog_new(&signals, err);
    if (!self->catalog)
        return false;
    self->sender = import_sender_new(&(import_settings){self->job->server, self->job->vehicle,
                                                        self->catalog, file->content,
                                                        method_of(self, file), self->job->replace});
    return true;
}

static void end_source(importer *self)
{
    import_sender_free(self->sender);
    catalog_free(self->catalog);
    decoder_free(self->decoder);
    self->sender = NULL;
    self->catalog = NULL;
    self->decoder = NULL;
}

static void show_progress(importer *self, const source *file, const recording *input)
{
    if (progress_due(&self->line))
        progress_show(&self->line, "%.0f%% of %s (file %zu of %zu)",
                      100 * recording_progress(input), file->path,
                      (size_t)(file - self->sources.items) + 1, self->sources.count);
}

/* A file that breaks off is reported, and what came before is still imported. */
static bool read_source(importer *self, source *file, error *err)
{
    recording *input = open_source(file, err);
    if (!input)
        return false;
    sample_list samples = {0};
    recording_result result = RECORDING_END;
    bool is_sending = true;
    reading next;
    for (uint64_t count = 1;
         is_sending && (result = recording_next(input, &next, err)) == RECORDING_READING; count++) {
        file->last_us = next.time_us;
        next.time_us += file->shift_us;
        samples.count = 0;
        decoder_take(self->decoder, &next, &samples);
        is_sending = import_add_samples(self->sender, samples.items, samples.count, err);
        if (count % PROGRESS_EVERY_READINGS == 0)
            show_progress(self, file, input);
    }
    progress_clear(&self->line);
    if (result == RECORDING_FAILED) {
        log_error("%s", err->text);
        self->has_failed = true;
    }
    free(samples.items);
    recording_close(input);
    return is_sending;
}

static void report(importer *self, const source *file, import_totals totals)
{
    decoder_counts counts = decoder_count(self->decoder);
    self->imported += totals.samples > 0 || totals.events > 0;
    if (totals.samples == 0) {
        log_warning("%s: no samples, and %" PRIu64 " events: %" PRIu64 " frames are unknown to "
                    "--dbc and --obd, and %" PRIu64 " have a wrong length",
                    file->path, totals.events, counts.unknown, counts.wrong_length);
        return;
    }
    char from[TIME_TEXT_SIZE], to[TIME_TEXT_SIZE];
    format_time_iso(totals.from_us, from);
    format_time_iso(totals.to_us, to);
    log_info("%s: %" PRIu64 " samples and %" PRIu64 " events, from %s to %s", file->path,
             totals.samples, totals.events, from, to);
    if (counts.unknown || counts.wrong_length)
        log_info("%s: left out %" PRIu64 " unknown frames, and %" PRIu64 " of a wrong length",
                 file->path, counts.unknown, counts.wrong_length);
    if (!file->is_nmea && !time_is_date(totals.from_us))
        log_warning("%s has no dates; to give it one, import it again with --replace --start TIME",
                    file->path);
}

static bool import_source(importer *self, source *file, error *err)
{
    import_totals totals;
    bool sent = begin_source(self, file, err) && read_source(self, file, err) &&
                import_finish(self->sender, &totals, err);
    if (sent)
        report(self, file, totals);
    end_source(self);
    return sent;
}

static bool import_all(importer *self, error *err)
{
    const source *undated = NULL; /* the last one that --start has moved */
    for (size_t i = 0; i < self->sources.count; i++) {
        source *file = &self->sources.items[i];
        bool is_placed = file->shift_us != 0 && !time_is_date(file->first_us);
        if (is_placed && undated && file->first_us < undated->last_us)
            return error_set(err,
                             "%s counts from before the end of %s, so one --start cannot place "
                             "both; import it by itself",
                             file->path, undated->path);
        if (!import_source(self, file, err))
            return false;
        undated = is_placed ? file : undated;
    }
    return self->imported > 0 || error_set(err, "nothing was imported");
}

bool import_logs(const log_import *job)
{
    importer self = {.job = job};
    error err;
    bool done = plan(&self, &err) && import_all(&self, &err);
    if (!done)
        log_error("%s", err.text);
    free(self.sources.items);
    buffer_free(&self.method);
    return done && !self.has_failed;
}
