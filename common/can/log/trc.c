/* PEAK's traces, versions 1.0 to 2.1.
 *
 * A letter stands for each column, as in the $COLUMNS line of version 2: N number, O milliseconds
 * from the start, T type, B bus, I identifier, L length code, l length, D data.
 */
#include "common/can/log/format.h"

#include "common/base/memory.h"
#include "common/can/log/words.h"
#include "common/signal/calendar.h"
#include "common/signal/scan.h"

#include <math.h>

enum { DAYS_FROM_1899_TO_1970 = 25569, MAX_COLUMNS = 24 };

typedef struct {
    char columns[MAX_COLUMNS + 1]; /* empty for version 1.0, which has no header that says so */
    int64_t start_us;
    bool has_start;
} trc_log;

static const struct {
    const char *version, *columns;
} LAYOUTS[] = {{"1.0", "NOILD"},    {"1.1", "NOTILD"},  {"1.2", "NOBTILD"},
               {"1.3", "NOBTIRLD"}, {"2.0", "NOTIdlD"}, {"2.1", "NOTBIdRLD"}};

static const struct {
    const char *name;
    uint8_t flags;
} FRAME_TYPES[] = {
    {"DT", 0},
    {"Rx", 0},
    {"Tx", 0},
    {"FD", FRAME_FD},
    {"FB", FRAME_FD | FRAME_BIT_RATE_SWITCH},
    {"FE", FRAME_FD | FRAME_ERROR_STATE},
    {"BI", FRAME_FD | FRAME_BIT_RATE_SWITCH | FRAME_ERROR_STATE},
    {"RR", FRAME_REMOTE},
    {"ER", FRAME_ERROR},
    {"Error", FRAME_ERROR},
};

/* Days since 30 December 1899, on the recording computer's clock. */
static bool read_start(const char *text, int64_t *start_us)
{
    char *end = NULL;
    double days = strtod(text, &end) - DAYS_FROM_1899_TO_1970;
    if (end == text || !(days >= 0 && days < 1e6))
        return false;
    calendar_time date = calendar_of(llround(days * (double)DAY_US));
    return calendar_local(&date, start_us);
}

/* Version 1.0 has only "Start time: 18.12.2021 14:28:07.062", or with the month first and "/". */
static void read_written_start(trc_log *self, const char *at)
{
    calendar_time date = {0};
    scan_blanks(&at);
    int first = 0, second = 0;
    scan_digits(&at, 2, &first);
    char separator = *at;
    if (!strchr("./", separator) || !separator || !scan_char(&at, separator) ||
        !scan_digits(&at, 2, &second) || !scan_char(&at, separator))
        return;
    date.day = separator == '.' ? first : second;
    date.month = separator == '.' ? second : first;
    if (scan_digits(&at, 4, &date.year) == 4 && scan_blanks(&at) && scan_time_of_day(&at, &date))
        calendar_local(&date, &self->start_us);
}

static line_result read_comment(trc_log *self, const char *at, error *err)
{
    scan_blanks(&at);
    if (scan_text(&at, "$FILEVERSION=")) {
        for (size_t i = 0; i < COUNT_OF(LAYOUTS); i++)
            if (strncmp(at, LAYOUTS[i].version, 3) == 0)
                memcpy(self->columns, LAYOUTS[i].columns, strlen(LAYOUTS[i].columns) + 1);
    } else if (scan_text(&at, "$COLUMNS=")) {
        size_t count = 0;
        for (; *at && count < MAX_COLUMNS; at++)
            if (*at != ',' && !is_blank(*at))
                self->columns[count++] = *at;
        self->columns[count] = '\0';
    } else if (scan_text(&at, "$STARTTIME=")) {
        self->has_start = read_start(at, &self->start_us);
        if (!self->has_start)
            return line_broken(err, "expected a start in days such as 45799.6880723843");
    } else if (scan_text(&at, "Start time:") && !self->has_start) {
        read_written_start(self, at);
    }
    return LINE_NOTHING;
}

/* A status, an error counter or an event. */
static bool is_no_frame(word type)
{
    return word_is(type, "Warng") || word_is(type, "ST") || word_is(type, "EC") ||
           word_is(type, "EV");
}

static bool read_type(word type, bus_frame *frame)
{
    for (size_t i = 0; i < COUNT_OF(FRAME_TYPES); i++)
        if (word_is(type, FRAME_TYPES[i].name))
            return frame->flags |= FRAME_TYPES[i].flags, true;
    return false;
}

static bool read_data(const char *at, bus_frame *frame)
{
    const char *next = at;
    if (word_is(word_take(&next), "RTR"))
        frame->flags |= FRAME_REMOTE;
    return frame->flags & FRAME_REMOTE || words_take_data(&at, 16, frame);
}

static bool read_column(const trc_log *self, char column, word text, bus_frame *frame)
{
    uint32_t number = 0;
    int64_t time_ns = 0;
    bool is_fd = frame->flags & FRAME_FD;
    switch (column) {
    case 'O':
        if (!word_decimal(text, &time_ns))
            return false;
        frame->time_us = self->start_us + time_ns / 1000;
        return true;
    case 'T':
        return read_type(text, frame);
    case 'B':
        if (!word_number(text, 10, UINT16_MAX, &number))
            return false;
        frame_set_bus(frame, MAX(number, 1u) - 1);
        return true;
    case 'I':
        if (!word_number(text, 16, EXTENDED_ID_MAX, &frame->id))
            return false;
        frame->flags |= text.length > 4 || frame->id > STANDARD_ID_MAX ? FRAME_EXTENDED : 0;
        return true;
    case 'L':
    case 'l':
        if (!word_number(text, 10, column == 'L' ? 15 : FRAME_MAX_LENGTH, &number))
            return false;
        number = column == 'L' ? fd_length(number) : number;
        frame->length = (uint8_t)(is_fd ? number : MIN(number, (uint32_t)CLASSIC_MAX_LENGTH));
        return true;
    default:
        return text.length > 0;
    }
}

static line_result read_line(void *state, const char *at, bus_frame *frame, error *err)
{
    trc_log *self = state;
    scan_blanks(&at);
    if (scan_char(&at, ';') || !*at)
        return read_comment(self, at, err);
    frame_set_bus(frame, 0);
    const char *columns = *self->columns ? self->columns : LAYOUTS[0].columns;
    for (const char *column = columns; *column && *column != 'D'; column++) {
        word text = word_take(&at);
        if (*column == 'T' && is_no_frame(text))
            return LINE_NOTHING;
        if (*column == 'I' && frame->flags & FRAME_ERROR)
            return LINE_FRAME;
        if (*column == 'I' && word_is(text, "FFFFFFFF")) /* a status, in version 1.0 */
            return LINE_NOTHING;
        if (!read_column(self, *column, text, frame))
            return line_broken(err, "cannot read \"%.*s\" in column %d", (int)text.length,
                               text.start, (int)(column - columns + 1));
    }
    if (!read_data(at, frame))
        return line_broken(err, "expected %d bytes of data in hex", frame->length);
    return LINE_FRAME;
}

static bool recognises(const char *line)
{
    const char *at = line;
    word first = word_take(&at);
    if (strncasecmp(first.start, ";$FILEVERSION", 13) == 0)
        return true;
    bus_frame frame = {0};
    error ignored;
    return first.length > 1 && first.start[first.length - 1] == ')' && is_digit(*first.start) &&
           read_line(&(trc_log){0}, line, &frame, &ignored) == LINE_FRAME;
}

const text_log_format TRC_LOG = {sizeof(trc_log), recognises, NULL, read_line};
