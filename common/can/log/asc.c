/* Vector's text logs.
 *
 *   date Sat Sep 30 10:06:13.191 pm 2017
 *   base hex  timestamps absolute
 *      2.501000 1  18EBFF00x  Rx d 2 01 A0  Length = ...
 *     30.005021 CANFD 1 Rx 300 [Name] 1 0 8 8 11 C2 ...
 */
#include "common/can/log/format.h"

#include "common/base/memory.h"
#include "common/can/log/words.h"
#include "common/signal/calendar.h"
#include "common/signal/scan.h"

typedef struct {
    int64_t start_us, elapsed_us;
    bool is_decimal, has_steps, has_frames;
} asc_log;

/* English, and German in UTF-8 and Windows-1252. */
static int month_of(word name)
{
    static const char *const NAMES[][4] = {
        {"jan", "jän"}, {"feb"},        {"mar", "mär", "m\xE4r", "mrz"},
        {"apr"},        {"may", "mai"}, {"jun"},
        {"jul"},        {"aug"},        {"sep"},
        {"oct", "okt"}, {"nov"},        {"dec", "dez"}};
    for (int month = 0; month < 12; month++)
        for (int i = 0; i < 4 && NAMES[month][i]; i++)
            if (strncasecmp(name.start, NAMES[month][i], strlen(NAMES[month][i])) == 0)
                return month + 1;
    return 0;
}

static bool read_date(const char *at, int64_t *time_us)
{
    word_take(&at); /* the weekday */
    calendar_time date = {.month = month_of(word_take(&at))};
    if (!scan_blanks(&at) || !scan_digits(&at, 2, &date.day) || !scan_blanks(&at) ||
        !scan_time_of_day(&at, &date))
        return false;
    scan_blanks(&at);
    if (scan_text(&at, "am"))
        date.hour %= 12;
    else if (scan_text(&at, "pm"))
        date.hour = date.hour % 12 + 12;
    scan_blanks(&at);
    return scan_digits(&at, 4, &date.year) == 4 && calendar_local(&date, time_us);
}

static line_result read_header(asc_log *self, word first, const char *at, error *err)
{
    if (word_is(first, "base")) {
        self->is_decimal = word_is(word_take(&at), "dec");
        self->has_steps = strcasestr(at, "relative") != NULL;
    } else if (word_is(first, "date") || (word_is(first, "begin") && !self->has_frames)) {
        /* Later trigger blocks go on counting from the first. */
        if (word_is(first, "begin"))
            word_take(&at);
        scan_blanks(&at);
        int64_t start_us = 0;
        if (read_date(at, &start_us))
            *self = (asc_log){start_us, 0, self->is_decimal, self->has_steps};
        else if (*at)
            return line_broken(err, "expected a date such as Sat Sep 30 15:06:13.191 2017");
    } else if (strcasestr(at, " Rx ") || strcasestr(at, " Tx ")) {
        return line_broken(err, "expected a time in seconds before the frame");
    }
    return LINE_NOTHING;
}

static unsigned base_of(const asc_log *self)
{
    return self->is_decimal ? 10 : 16;
}

static bool read_identifier(const asc_log *self, word id, bus_frame *frame)
{
    bool is_marked = id.length > 1 && (id.start[id.length - 1] | 0x20) == 'x';
    id.length -= is_marked;
    if (!word_number(id, base_of(self), EXTENDED_ID_MAX, &frame->id))
        return false;
    frame->flags |= is_marked || frame->id > STANDARD_ID_MAX ? FRAME_EXTENDED : 0;
    return true;
}

/* A log with symbolic names ends each line in "ID = 418119424x", in decimal. */
static bool read_trailing_identifier(const char *at, bus_frame *frame)
{
    at = strstr(at, " ID = ");
    return at && scan_text(&at, " ID = ") &&
           read_identifier(&(asc_log){.is_decimal = true}, word_take(&at), frame);
}

static bool is_direction(word text)
{
    return word_is(text, "Rx") || word_is(text, "Tx");
}

static line_result read_classic(const asc_log *self, const char *at, bus_frame *frame, error *err)
{
    word id = word_take(&at);
    if (word_is(id, "ErrorFrame"))
        return frame->flags = FRAME_ERROR, LINE_FRAME;
    word direction = word_take(&at), type = word_take(&at);
    if (!is_direction(direction)) {
        /* Statistics, a request to send, and a higher protocol's events are no frames. */
        bool is_frame = !direction.length || (word_is(type, "d") && !word_is(direction, "TxRq"));
        return is_frame ? line_broken(err, "expected an identifier, Rx or Tx, and data")
                        : LINE_NOTHING;
    }
    if (!read_identifier(self, id, frame) && !read_trailing_identifier(at, frame))
        return line_broken(err, "expected an identifier, got \"%.*s\"", (int)id.length, id.start);
    uint32_t code = 0;
    bool has_length = word_number(word_take(&at), base_of(self), 15, &code);
    frame->length = (uint8_t)MIN(code, (uint32_t)CLASSIC_MAX_LENGTH);
    if (word_is(type, "r"))
        frame->flags |= FRAME_REMOTE;
    else if (!word_is(type, "d") || !has_length || !words_take_data(&at, base_of(self), frame))
        return line_broken(err, "expected \"d\", a length and that many bytes");
    return LINE_FRAME;
}

/* These lines also hold classic frames: the third word after the data says which. */
static void read_fd_flags(const char *at, bus_frame *frame)
{
    enum { IS_REMOTE = 0x10, IS_FD = 0x1000 };
    uint32_t flags = 0;
    word_take(&at);
    word_take(&at);
    bool is_known = word_number(word_take(&at), 16, UINT32_MAX, &flags);
    if (is_known && flags & IS_REMOTE && !frame->length)
        frame->flags |= FRAME_REMOTE;
    else if (!is_known || flags & IS_FD || frame->length > CLASSIC_MAX_LENGTH ||
             frame->flags & FRAME_BIT_RATE_SWITCH)
        frame->flags |= FRAME_FD;
}

static line_result read_fd(const asc_log *self, const char *at, bus_frame *frame, error *err)
{
    word direction = word_take(&at), id = word_take(&at);
    if (word_is(id, "ErrorFrame"))
        return frame->flags = FRAME_ERROR, LINE_FRAME;
    if (word_is(direction, "TxRq"))
        return LINE_NOTHING;
    word fast = word_take(&at);
    if (!is_digit(*fast.start)) /* the message's name */
        fast = word_take(&at);
    frame->flags |= word_is(fast, "1") ? FRAME_BIT_RATE_SWITCH : 0;
    frame->flags |= word_is(word_take(&at), "1") ? FRAME_ERROR_STATE : 0;
    word_take(&at); /* the length's code */
    uint32_t length = 0;
    bool has_length = word_number(word_take(&at), 10, FRAME_MAX_LENGTH, &length);
    frame->length = (uint8_t)length;
    if (!is_direction(direction) || !read_identifier(self, id, frame) || !has_length ||
        !words_take_data(&at, base_of(self), frame))
        return line_broken(err, "expected Rx or Tx, an identifier, flags, a length and data");
    read_fd_flags(at, frame);
    return LINE_FRAME;
}

static line_result read_line(void *state, const char *at, bus_frame *frame, error *err)
{
    asc_log *self = state;
    word first = word_take(&at);
    int64_t time_us = 0;
    if (strncmp(first.start, "//", 2) == 0)
        return LINE_NOTHING;
    if (!word_decimal(first, &time_us))
        return read_header(self, first, at, err);
    if (self->has_steps && time_us > 366 * DAY_US)
        return line_broken(err, "expected a step of time, as the header says");
    self->elapsed_us = self->has_steps ? self->elapsed_us + time_us : time_us;
    frame->time_us = self->start_us + self->elapsed_us;

    word channel = word_take(&at);
    bool is_fd = word_is(channel, "CANFD");
    uint32_t number = 0;
    if (!word_number(is_fd ? word_take(&at) : channel, 10, UINT16_MAX, &number))
        return LINE_NOTHING; /* an event of another kind */
    frame_set_bus(frame, MAX(number, 1u) - 1);
    line_result result = (is_fd ? read_fd : read_classic)(self, at, frame, err);
    self->has_frames |= result == LINE_FRAME;
    return result;
}

static bool recognises(const char *line)
{
    const char *at = line;
    if (word_is(word_take(&at), "base"))
        return strcasestr(at, "timestamps") || word_is(word_take(&at), "hex");
    bus_frame frame = {0};
    error ignored;
    return read_line(&(asc_log){0}, line, &frame, &ignored) == LINE_FRAME;
}

const text_log_format ASC_LOG = {sizeof(asc_log), recognises, NULL, read_line};
