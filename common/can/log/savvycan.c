/* SavvyCAN's own (GVRET) CSV, with times in microseconds:
 *
 *   Time Stamp,ID,Extended,Dir,Bus,LEN,D1,D2,D3,D4,D5,D6,D7,D8
 *
 * Its fields are only numbers and single words, so they are cut here: the static agent reads these
 * logs too, and links no CSV library.
 */
#include "common/can/log/format.h"

#include "common/base/memory.h"
#include "common/can/log/words.h"
#include "common/signal/scan.h"

#include <stdio.h>

enum { TIME, ID, LENGTH, EXTENDED, BUS, DATA, COLUMN_COUNT = DATA + FRAME_MAX_LENGTH };
enum { MAX_FIELDS = 80 };

static const char *const TITLES[DATA] = {"timestamp", "id", "len", "extended", "bus"};

typedef struct {
    char separator;             /* 0 until the header is read */
    size_t place[COLUMN_COUNT]; /* of each column in a row; MAX_FIELDS where it has none */
} savvycan_log;

static bool is_padding(char character)
{
    return character == ' ' || character == '"';
}

/* Those past the line's end are empty, as is the one at MAX_FIELDS. Says whether any has text. */
static bool split(const char *at, char separator, word fields[MAX_FIELDS + 1])
{
    bool has_text = false;
    for (size_t i = 0; i <= MAX_FIELDS; i++) {
        const char *end = i < MAX_FIELDS && *at ? strchrnul(at, separator) : at;
        const char *next = *end ? end + 1 : end;
        while (at < end && is_padding(*at))
            at++;
        while (end > at && is_padding(end[-1]))
            end--;
        if (end - at > 2 && end[-2] == '.' && end[-1] == '0') /* as data frames save integers */
            end -= 2;
        fields[i] = (word){at, (size_t)(end - at)};
        has_text |= end > at;
        at = next;
    }
    return has_text;
}

/* Whatever its letter case, spaces and underscores. */
static bool has_title(word field, const char *title)
{
    for (size_t i = 0; i < field.length; i++)
        if (field.start[i] != ' ' && field.start[i] != '_' && (field.start[i] | 0x20) != *title++)
            return false;
    return !*title;
}

static size_t find_title(const word *fields, const char *title)
{
    size_t place = 0;
    while (place < MAX_FIELDS && !has_title(fields[place], title))
        place++;
    return place;
}

static bool read_header(savvycan_log *self, const char *line)
{
    const char *separator = strpbrk(line, ",;\t|");
    word fields[MAX_FIELDS + 1];
    if (!separator || !split(line, *separator, fields) ||
        find_title(fields, TITLES[TIME]) == MAX_FIELDS || find_title(fields, "d1") == MAX_FIELDS)
        return false;
    self->separator = *separator;
    for (size_t column = 0; column < DATA; column++)
        self->place[column] = find_title(fields, TITLES[column]);
    for (size_t column = DATA; column < COLUMN_COUNT; column++) {
        char title[8];
        snprintf(title, sizeof title, "d%zu", column - DATA + 1);
        self->place[column] = find_title(fields, title);
        if (self->place[column] == MAX_FIELDS) /* CAN FD's bytes go on past the titles */
            self->place[column] = MIN(self->place[column - 1] + 1, (size_t)MAX_FIELDS);
    }
    return true;
}

static bool read_time(word text, int64_t *time_us)
{
    enum { MAX_DIGITS = 17 };
    bool negative = text.length > 1 && *text.start == '-';
    *time_us = 0;
    for (size_t i = negative; i < text.length; i++) {
        if (!is_digit(text.start[i]) || i >= MAX_DIGITS)
            return false;
        *time_us = *time_us * 10 + (text.start[i] - '0');
    }
    *time_us = negative ? -*time_us : *time_us;
    return text.length > 0;
}

static bool read_hex(word text, uint32_t max, uint32_t *value)
{
    if (text.length > 2 && strncasecmp(text.start, "0x", 2) == 0)
        text = (word){text.start + 2, text.length - 2};
    return word_number(text, 16, max, value);
}

static line_result read_row(const savvycan_log *self, const word *fields, bus_frame *frame,
                            error *err)
{
    word time = fields[self->place[TIME]], bus_text = fields[self->place[BUS]];
    uint32_t bus = 0, length = 0;
    if (!read_time(time, &frame->time_us))
        return line_broken(err, "expected a time in whole microseconds, got \"%.*s\"",
                           (int)time.length, time.start);
    if (!read_hex(fields[self->place[ID]], EXTENDED_ID_MAX, &frame->id))
        return line_broken(err, "expected an identifier in hex in the column ID");
    if ((bus_text.length && !word_number(bus_text, 10, UINT16_MAX, &bus)) ||
        !word_number(fields[self->place[LENGTH]], 10, FRAME_MAX_LENGTH, &length))
        return line_broken(err, "expected a number in the column Bus, and 0 to 64 in LEN");
    word extended = fields[self->place[EXTENDED]];
    if (word_is(extended, "true") || word_is(extended, "1") || frame->id > STANDARD_ID_MAX)
        frame->flags |= FRAME_EXTENDED;
    frame->flags |= length > CLASSIC_MAX_LENGTH ? FRAME_FD : 0;
    frame->length = (uint8_t)length;
    frame_set_bus(frame, bus);
    for (size_t i = 0; i < length; i++) {
        uint32_t value = 0;
        if (!read_hex(fields[self->place[DATA + i]], UINT8_MAX, &value))
            return line_broken(err, "expected %u bytes of data in hex", length);
        frame->data[i] = (uint8_t)value;
    }
    return LINE_FRAME;
}

static line_result read_line(void *state, const char *line, bus_frame *frame, error *err)
{
    savvycan_log *self = state;
    word fields[MAX_FIELDS + 1];
    if (!self->separator)
        return read_header(self, line), LINE_NOTHING;
    if (!split(line, self->separator, fields) || *line == '#')
        return LINE_NOTHING;
    line_result result = read_row(self, fields, frame, err);
    return result == LINE_BROKEN && read_header(self, line) ? LINE_NOTHING : result;
}

static bool recognises(const char *line)
{
    return read_header(&(savvycan_log){0}, line);
}

const text_log_format SAVVYCAN_LOG = {sizeof(savvycan_log), recognises, NULL, read_line};
