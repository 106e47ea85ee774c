#include "common/decode/recording.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/memory.h"
#include "common/can/log/can_log.h"
#include "common/decode/nmea_log.h"

#include <sys/stat.h>
#include <unistd.h>

/* One of the two streams that are merged, with its next reading. */
typedef struct {
    log_input *input; /* NULL between files */
    bool has_next;
    bool gave_any; /* from the open file */
    reading next;
} stream;

struct recording {
    ARRAY(char *) logs;
    size_t logs_opened;
    stream frames, sentences;
    can_log *log;
    nmea_log nmea;
    bool nmea_is_started;
    uint64_t malformed, bytes_read; /* of the files that are closed */
    int64_t total_bytes;            /* negative where one is a pipe */
};

/* Finds a missing file at once, not after hours of reading the others. */
static bool add_size(recording *self, const char *path, error *err)
{
    struct stat status;
    bool is_stdin = path[0] == '-' && !path[1];
    if (is_stdin ? fstat(STDIN_FILENO, &status) != 0
                 : stat(path, &status) != 0 || access(path, R_OK) != 0)
        return error_errno(err, "cannot open %s", path);
    if (S_ISDIR(status.st_mode))
        return error_set(err, "%s is a folder; name the logs in it", path);
    if (!S_ISREG(status.st_mode))
        self->total_bytes = -1;
    else if (self->total_bytes >= 0)
        self->total_bytes += status.st_size;
    return true;
}

recording *recording_open(const recording_options *options, error *err)
{
    recording *self = memory_new(1, sizeof *self);
    self->frames.next.kind = READING_FRAME;
    self->sentences.next.kind = READING_SENTENCE;
    bool ok = true;
    for (size_t i = 0; ok && i < options->log_count; i++) {
        ok = add_size(self, options->logs[i], err);
        array_push(&self->logs, text_copy(options->logs[i]));
    }
    if (ok && options->nmea) {
        self->sentences.input =
            add_size(self, options->nmea, err) ? log_input_open(options->nmea, err) : NULL;
        ok = self->sentences.input != NULL;
    }
    if (ok)
        return self;
    recording_close(self);
    return NULL;
}

void recording_close(recording *self)
{
    if (!self)
        return;
    can_log_close(self->log);
    log_input_close(self->frames.input);
    log_input_close(self->sentences.input);
    for (size_t i = 0; i < self->logs.count; i++)
        free(self->logs.items[i]);
    free(self->logs.items);
    free(self);
}

static bool end_file(recording *self, stream *ended, const char *content, error *err)
{
    const char *name = log_input_name(ended->input);
    bool ok = !log_input_failed(ended->input, err);
    if (ok && !ended->gave_any && log_input_broken_count(ended->input))
        ok = error_set(err, "%s: nothing in it reads as %s", name, content);
    else if (ok && !ended->gave_any)
        log_warning("%s: it holds no %s", name, content);
    ended->gave_any = false;
    self->malformed += log_input_broken_count(ended->input);
    self->bytes_read += log_input_position(ended->input);
    log_input_close(ended->input);
    ended->input = NULL;
    return ok;
}

static bool read_frame(recording *self, error *err)
{
    stream *frames = &self->frames;
    while (!frames->has_next && (self->log || self->logs_opened < self->logs.count)) {
        if (!self->log) {
            log_input_close(frames->input);
            frames->input = log_input_open(self->logs.items[self->logs_opened++], err);
            self->log = frames->input ? can_log_open(frames->input, err) : NULL;
            if (!self->log)
                return false;
        }
        frames->has_next = can_log_next(self->log, &frames->next.frame);
        frames->gave_any |= frames->has_next;
        if (!frames->has_next) {
            can_log_close(self->log);
            self->log = NULL;
            if (!end_file(self, frames, "CAN frames", err))
                return false;
        }
    }
    return true;
}

static void start_nmea(recording *self)
{
    int64_t frame_us = self->frames.has_next ? self->frames.next.time_us : 0;
    self->nmea = nmea_log_start(self->sentences.input, frame_us);
    self->nmea_is_started = true;
    if (self->frames.has_next && self->nmea.has_time &&
        llabs(self->nmea.time_us - frame_us) > DAY_US)
        log_warning("%s starts over a day from the CAN log, so they may not share a clock",
                    log_input_name(self->sentences.input));
}

static bool read_sentence(recording *self, error *err)
{
    stream *sentences = &self->sentences;
    if (sentences->has_next || !sentences->input)
        return true;
    if (!self->nmea_is_started)
        start_nmea(self);
    sentences->has_next = nmea_log_next(&self->nmea, &sentences->next.sentence);
    sentences->gave_any = self->nmea.sentence_count > 0;
    return sentences->has_next || end_file(self, sentences, "NMEA sentences", err);
}

recording_result recording_next(recording *self, reading *next, error *err)
{
    /* With nothing to merge, a frame need not wait its turn. */
    if (self->log && !self->frames.has_next && !self->sentences.input) {
        next->kind = READING_FRAME;
        if (can_log_next(self->log, &next->frame))
            return RECORDING_READING;
    }
    if (!read_frame(self, err) || !read_sentence(self, err))
        return RECORDING_FAILED;
    stream *first = &self->frames, *other = &self->sentences;
    if (!first->has_next || (other->has_next && other->next.time_us < first->next.time_us))
        first = other;
    if (!first->has_next)
        return RECORDING_END;
    *next = first->next;
    first->has_next = false;
    return RECORDING_READING;
}

/* Adds what the open files have to a count of the closed ones. */
static uint64_t total(const recording *self, uint64_t closed, uint64_t (*count)(const log_input *))
{
    return closed + (self->frames.input ? count(self->frames.input) : 0) +
           (self->sentences.input ? count(self->sentences.input) : 0);
}

uint64_t recording_malformed(const recording *self)
{
    return total(self, self->malformed, log_input_broken_count);
}

double recording_progress(const recording *self)
{
    if (self->total_bytes <= 0)
        return -1;
    double read = (double)total(self, self->bytes_read, log_input_position);
    return MIN(read / (double)self->total_bytes, 1.0);
}
