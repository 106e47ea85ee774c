#include "common/base/log.h"
#include "common/cli/progress.h"
#include "common/config/quantity.h"
#include "common/decode/recording.h"
#include "common/signal/text.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/decode_flags.h"
#include "tools/caravan/decode_rows.h"
#include "tools/caravan/decode_selection.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { READINGS_PER_LOOK = 4096, MAX_EVENTS_LOGGED = 20 };

typedef struct {
    decode_flags flags;
    const char *time_style;
    bool events_only, frames_only, list_only;
    decode_selection selection;

    decoder *decoder;
    decode_rows rows;
    uint64_t event_count;
    progress progress;
} decode_job;

static void take_event(void *context, const vehicle_event *event)
{
    decode_job *job = context;
    if (!decode_selection_has_time(&job->selection, event->time_us))
        return;
    if (job->events_only) {
        decode_rows_event(&job->rows, event);
    } else if (++job->event_count <= MAX_EVENTS_LOGGED) {
        buffer line = {0};
        for (size_t i = 0; i < EVENT_MAX_FIELDS && event->fields[i].name; i++)
            buffer_printf(&line, ", %s %s", event->fields[i].name, event->fields[i].value);
        char time[TIME_TEXT_SIZE];
        format_time(event->time_us, time);
        progress_clear(&job->progress);
        log_info("%s event at %s%s", event->type, time, buffer_text(&line));
        buffer_free(&line);
    }
}

static bool start_decoder(decode_job *job, error *err)
{
    job->decoder = decode_flags_open(&job->flags, (event_sink){take_event, job}, err);
    if (job->decoder)
        job->rows.signals = decoder_signals(job->decoder);
    return job->decoder != NULL;
}

static void list_signals(decode_job *job)
{
    decode_rows_signal_header(&job->rows);
    for (size_t i = 0; i < job->rows.signals->count; i++)
        if (decode_selection_has_signal(&job->selection, job->rows.signals->items[i].name))
            decode_rows_signal(&job->rows, &job->rows.signals->items[i]);
    decode_rows_flush(&job->rows);
}

/* Readings before --from are decoded too: they may start a message that ends after it. */
static void take_reading(decode_job *job, const reading *input, sample_list *unprinted)
{
    if (!decode_selection_has_source(&job->selection, input))
        return;
    bool is_in_time = decode_selection_has_time(&job->selection, input->time_us);
    if (job->frames_only) {
        if (is_in_time && input->kind == READING_FRAME)
            decode_rows_frame(&job->rows, &input->frame);
        return;
    }
    unprinted->count = 0;
    bool is_printed = is_in_time && !job->events_only;
    decoder_take(job->decoder, input,
                 is_printed ? decode_rows_samples_at(&job->rows, input->time_us) : unprinted);
}

static void show_progress(decode_job *job, const recording *source, uint64_t reading_count)
{
    if (!progress_due(&job->progress))
        return;
    double share = recording_progress(source);
    if (share < 0)
        progress_show(&job->progress, "decoding: %" PRIu64 " frames", reading_count);
    else
        progress_show(&job->progress, "decoding: %.0f%%", 100 * share);
}

static void add_count(buffer *line, uint64_t count, const char *what)
{
    if (count)
        buffer_printf(line, ", %" PRIu64 " %s", count, what);
}

static void summarise(const decode_job *job, const recording *source)
{
    decoder_counts counts = decoder_count(job->decoder);
    uint64_t known = counts.decoded + counts.wrong_length;
    buffer line = {0};
    buffer_printf(&line,
                  "%" PRIu64 " frames: %" PRIu64 " decoded, %" PRIu64 " unknown, %" PRIu64
                  " wrong length",
                  known + counts.unknown + counts.remote_or_error, counts.decoded, counts.unknown,
                  counts.wrong_length);
    add_count(&line, counts.remote_or_error, "remote or error");
    add_count(&line, counts.sentences, "NMEA sentences");
    add_count(&line, recording_malformed(source), "broken lines skipped");
    if (job->event_count > MAX_EVENTS_LOGGED)
        log_info("there are %" PRIu64 " events; --events lists them all", job->event_count);
    if (counts.unknown && !known)
        log_warning(job->flags.dbcs.count
                        ? "no frame matches the DBC; check it, and its IFACE= if any"
                        : "no frame was decoded; give --dbc FILE, or --obd");
    log_info("%s; %" PRIu64 " rows", buffer_text(&line), job->rows.count);
    buffer_free(&line);
}

static bool decode_all(decode_job *job, recording *source, error *err)
{
    bool is_watched = isatty(STDOUT_FILENO); /* then the rows show the progress */
    sample_list unprinted = {0};
    reading next;
    recording_result result = recording_next(source, &next, err);
    if (result == RECORDING_FAILED)
        return false;
    if (job->events_only)
        decode_rows_event_header(&job->rows);
    else if (!job->frames_only)
        decode_rows_sample_header(&job->rows);
    for (uint64_t count = 1; result == RECORDING_READING && !ferror_unlocked(stdout); count++) {
        take_reading(job, &next, &unprinted);
        if (is_watched)
            decode_rows_flush(&job->rows);
        else if (count % READINGS_PER_LOOK == 0)
            show_progress(job, source, count);
        result = recording_next(source, &next, err);
    }
    free(unprinted.items);
    decode_rows_flush(&job->rows);
    progress_clear(&job->progress);
    if (fflush(stdout) != 0 || ferror(stdout))
        return error_errno(err, "cannot write the output");
    if (job->frames_only)
        log_info("%" PRIu64 " frames, %" PRIu64 " broken lines skipped", job->rows.count,
                 recording_malformed(source));
    else
        summarise(job, source);
    return result != RECORDING_FAILED;
}

static bool decode_logs(decode_job *job, operand_list logs, error *err)
{
    static const char *const STANDARD_INPUT[] = {"-"};
    recording_options options = {(const char *const *)logs.items, (size_t)logs.count,
                                 job->flags.nmea};
    if (!logs.count && !job->flags.nmea)
        options = (recording_options){STANDARD_INPUT, 1};
    recording *source = recording_open(&options, err);
    bool ok = source && decode_all(job, source, err);
    recording_close(source);
    return ok;
}

static int run(decode_job *job, const command_spec *spec, operand_list logs)
{
    error err;
    int style = 0;
    if (job->time_style &&
        !parse_choice(job->time_style, (const char *const[]){"unix", "iso", NULL}, &style, &err))
        return options_refuse(spec, "--time: %s", err.text);
    job->rows.iso_time = style == 1;
    job->rows.has_sender = job->selection.has_sender;
    if (!decode_selection_read(&job->selection, &err))
        return options_refuse(spec, "%s", err.text);
    if (job->events_only + job->frames_only + job->list_only > 1)
        return options_refuse(spec, "choose one of --events, --frames and --list");
    if (!logs.count && !job->flags.nmea && !job->list_only && isatty(STDIN_FILENO))
        return options_refuse(spec, "name a log, or pipe one in");
    if (!start_decoder(job, &err))
        return log_error("%s", err.text), EXIT_FAILED;
    if (!decode_selection_apply(&job->selection, job->decoder, &err))
        return options_refuse(spec, "%s", err.text);
    if (job->list_only)
        list_signals(job);
    else if (!decode_logs(job, logs, &err))
        return log_error("%s", err.text), EXIT_FAILED;
    return EXIT_DONE;
}

int command_decode(int argc, char **argv)
{
    decode_job job = {0};
    decode_selection *only = &job.selection;
    const option_spec options[] = {
        DECODE_OPTIONS(&job.flags),
        {"signal", "NAME", "only this signal; * and ? match", .list = &only->signals},
        {"from", "TIME", "from this time on: Unix seconds or ISO 8601", .text = &only->from},
        {"to", "TIME", "up to this time, which is left out", .text = &only->to},
        {"interface", "IFACE", "only frames from this interface", .list = &only->interfaces},
        {"sender", "ADDRESS", "only from this J1939 source or OBD ECU", .list = &only->senders},
        {"labels", NULL, "add a column with each value's label", .flag = &job.rows.with_labels},
        {"time", "STYLE", "unix (seconds) or iso", .text = &job.time_style},
        {"events", NULL, "print trouble codes and VINs, not samples", .flag = &job.events_only},
        {"frames", NULL, "print the frames as a candump log, not samples",
         .flag = &job.frames_only},
        {"list", NULL, "print the signals that it knows; read no log", .flag = &job.list_only},
        {0}};
    const command_spec spec = {
        "caravan decode", "[OPTION]... [LOG]...",
        "Decodes CAN logs into CSV: time,signal,value. A log is from candump, or Vector ASC or\n"
        "BLF, PEAK TRC or SavvyCAN CSV, plain, gzip or zstd. Without one, reads standard input.",
        options, .max_operands = -1};
    int status = run(&job, &spec, options_parse(&spec, argc, argv));
    decode_rows_free(&job.rows);
    decoder_free(job.decoder);
    decode_selection_free(only);
    free(job.flags.dbcs.items);
    return status;
}
