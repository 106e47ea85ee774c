#include "common/can/candump.h"

#include "common/signal/calendar.h"
#include "common/signal/scan.h"

#include <inttypes.h>
#include <stdio.h>

enum { ERROR_FLAG = 0x20000000, FD_BIT_RATE_SWITCH = 1, FD_ERROR_STATE = 2 };
enum { ESCAPE = 0x1B, MAX_SCREEN_LINE_LENGTH = 1000 };

static bool scan_calendar_time(const char **at, int64_t *time_us)
{
    calendar_time date = {0};
    return scan_calendar_date(at, &date) && scan_blanks(at) && scan_time_of_day(at, &date) &&
           scan_char(at, ')') && calendar_local(&date, time_us);
}

static bool scan_time(const char **at, int64_t *time_us)
{
    scan_blanks(at);
    const char *start = *at;
    bool negative = scan_char(at, '-');
    if (scan_decimal(at, time_us) && scan_char(at, ')')) {
        *time_us = negative ? -*time_us : *time_us;
        return true;
    }
    /* Through a copy, so that the caller's cursor can stay in a register. */
    bool found = scan_calendar_time(&start, time_us);
    *at = start;
    return found;
}

static bool scan_interface(const char **at, bus_frame *frame)
{
    size_t length = 0;
    for (; (unsigned char)**at > ' '; (*at)++) {
        if (length == INTERFACE_NAME_SIZE - 1)
            return false;
        frame->interface[length++] = **at;
    }
    return scan_blanks(at);
}

/* What -x puts before the identifier: "RX B E", with a dash for a flag that is not set. */
static void scan_extra_columns(const char **at, bus_frame *frame)
{
    if (((*at)[0] | 0x20) != 'r' && ((*at)[0] | 0x20) != 't')
        return;
    if (!scan_text(at, "RX ") && !scan_text(at, "TX "))
        return;
    if (scan_text(at, "B "))
        frame->flags |= FRAME_FD | FRAME_BIT_RATE_SWITCH;
    else
        scan_text(at, "- ");
    if (scan_text(at, "E "))
        frame->flags |= FRAME_FD | FRAME_ERROR_STATE;
    else
        scan_text(at, "- ");
    scan_blanks(at);
}

static bool scan_identifier(const char **at, bus_frame *frame)
{
    int digits = scan_hex(at, &frame->id);
    if (digits <= 3)
        return digits > 0 && frame->id <= STANDARD_ID_MAX;
    /* Some tools pad an 11-bit identifier to four digits. */
    if (digits == 4 && frame->id <= STANDARD_ID_MAX)
        return true;
    frame->flags |= frame->id & ERROR_FLAG ? FRAME_ERROR : FRAME_EXTENDED;
    frame->id &= EXTENDED_ID_MAX;
    return true;
}

/* A classic frame of 8 bytes may say that its DLC was 9 to 15, which changes nothing. */
static void scan_raw_dlc(const char **at, const bus_frame *frame)
{
    if (frame->length == CLASSIC_MAX_LENGTH && **at == '_' && hex_digit_value((*at)[1]) >= 0)
        *at += 2;
}

static bool parse_file_data(const char *at, bus_frame *frame, error *err)
{
    int limit = CLASSIC_MAX_LENGTH;
    if (scan_char(&at, '#')) {
        int flags = hex_digit_value(*at++);
        if (flags < 0)
            return error_set(err, "expected a digit of CAN FD flags after \"##\"");
        frame->flags |= FRAME_FD;
        frame->flags |= flags & FD_BIT_RATE_SWITCH ? FRAME_BIT_RATE_SWITCH : 0;
        frame->flags |= flags & FD_ERROR_STATE ? FRAME_ERROR_STATE : 0;
        limit = FRAME_MAX_LENGTH;
    } else if (scan_char(&at, 'R') || scan_char(&at, 'r')) {
        frame->flags |= FRAME_REMOTE;
        if (*at >= '0' && *at <= '8')
            frame->length = (uint8_t)(*at++ - '0');
        limit = 0;
    }
    uint8_t length = frame->length;
    for (; length < limit && scan_hex_byte(&at, &frame->data[length]); length++)
        scan_char(&at, '.');
    frame->length = length;
    if (!*at)
        return true;
    scan_raw_dlc(&at, frame);
    if (scan_blanks(&at) && *at && strchr("RTrt", *at)) { /* received or sent */
        at++;
        scan_text(&at, "x");
        scan_blanks(&at);
    }
    if (*at && (*at != '#' || !is_blank(at[-1])))
        return error_set(err, "expected up to %d bytes of data as pairs of hex digits", limit);
    return true;
}

/* "[8]", "[08]" for CAN FD, or the raw DLC as "{C}". */
static bool scan_screen_length(const char **at, bus_frame *frame)
{
    if (scan_char(at, '{')) {
        uint32_t dlc = 0;
        bool found = scan_hex(at, &dlc) == 1;
        frame->length = (uint8_t)(dlc < CLASSIC_MAX_LENGTH ? dlc : CLASSIC_MAX_LENGTH);
        return found && scan_char(at, '}');
    }
    int length = 0, digits = scan_char(at, '[') ? scan_digits(at, 2, &length) : 0;
    frame->flags |= digits == 2 ? FRAME_FD : 0;
    frame->length = (uint8_t)length;
    return digits && length <= (digits == 2 ? FRAME_MAX_LENGTH : CLASSIC_MAX_LENGTH) &&
           scan_char(at, ']');
}

/* Two hex digits, or the eight binary ones of -i. */
static bool scan_screen_byte(const char **at, uint8_t *value)
{
    if (strspn(*at, "01") != 8)
        return scan_hex_byte(at, value);
    for (int bit = 0; bit < 8; bit++)
        *value = (uint8_t)(*value << 1 | (*(*at)++ - '0'));
    return true;
}

/* -S prints them last first, with "`" between them. Gives how many there were. */
static int scan_screen_bytes(const char **at, bus_frame *frame)
{
    bool is_swapped = (*at)[strspn(*at, "0123456789ABCDEF")] == '`';
    int count = 0;
    while (count < frame->length &&
           scan_screen_byte(at, &frame->data[is_swapped ? frame->length - 1 - count : count]) &&
           (scan_blanks(at) || !**at || (is_swapped && scan_char(at, '`'))))
        count++;
    return count;
}

static bool parse_screen_data(const char *at, bus_frame *frame, error *err)
{
    if (!scan_screen_length(&at, frame))
        return error_set(err, "expected \"#\" or a length such as [8] after the identifier");
    scan_blanks(&at);
    if (scan_text(&at, "remote request")) {
        frame->flags |= FRAME_REMOTE;
        return true;
    }
    int count = scan_screen_bytes(&at, frame);
    if (scan_text(&at, "ERRORFRAME"))
        frame->flags = FRAME_ERROR;
    else if (count < frame->length || (*at && *at != '\'' && *at != '#')) /* -a adds 'text' */
        return error_set(err, "expected %d bytes of data in hex", frame->length);
    return true;
}

static bool is_remark(const char *line, const char *first)
{
    if (!*first || *first == '#' || *first == ';' || (first[0] == '/' && first[1] == '/'))
        return true;
    /* -e explains an error frame on indented lines, and -d tells of drops. */
    if (first != line && *first != '(' && !strpbrk(first, "[#") &&
        (*line == '\t' || strchr(first, '{') || !strchr(first, ' ')))
        return true;
    return scan_text(&first, "DROPCOUNT:");
}

static candump_line parse_frame(const char *at, bus_frame *frame, error *err)
{
    frame_clear(frame);
    bool timed = scan_char(&at, '(');
    if (timed && !scan_time(&at, &frame->time_us))
        return error_format(err, "expected a time such as (1700000000.100000)"), CANDUMP_BROKEN;
    scan_blanks(&at);
    if (!scan_interface(&at, frame))
        return error_format(err, "expected an interface and a frame"), CANDUMP_BROKEN;
    scan_extra_columns(&at, frame);
    if (!scan_identifier(&at, frame))
        return error_format(err, "expected an identifier of 3 hex digits up to 7FF, or of 8"),
               CANDUMP_BROKEN;
    bool in_file = scan_char(&at, '#');
    if (!in_file)
        scan_blanks(&at);
    if (!(in_file ? parse_file_data : parse_screen_data)(at, frame, err))
        return CANDUMP_BROKEN;
    return !timed ? CANDUMP_UNTIMED_FRAME : in_file ? CANDUMP_FILE_FRAME : CANDUMP_SCREEN_FRAME;
}

static candump_line parse_plain(const char *line, bus_frame *frame, error *err)
{
    const char *first = line;
    scan_blanks(&first);
    if (*first == '#')
        return CANDUMP_NOTHING;
    candump_line kind = parse_frame(first, frame, err);
    return kind == CANDUMP_BROKEN && is_remark(line, first) ? CANDUMP_NOTHING : kind;
}

candump_line candump_parse(const char *line, bus_frame *frame, error *err)
{
    candump_line kind = parse_plain(line, frame, err);
    if ((kind != CANDUMP_BROKEN && kind != CANDUMP_NOTHING) || !strchr(line, ESCAPE))
        return kind;
    /* -c colours the line with sequences from an escape up to an "m". */
    char plain[MAX_SCREEN_LINE_LENGTH + 1] = "";
    size_t length = 0;
    for (bool in_colour = false; *line && length < MAX_SCREEN_LINE_LENGTH; line++) {
        in_colour |= *line == ESCAPE;
        if (!in_colour)
            plain[length++] = *line;
        in_colour &= *line != 'm';
    }
    return parse_plain(plain, frame, err);
}

size_t candump_format(const bus_frame *frame, char line[CANDUMP_LINE_SIZE])
{
    static const char HEX[] = "0123456789ABCDEF";
    bool negative = frame->time_us < 0;
    uint64_t time_us = negative ? 0 - (uint64_t)frame->time_us : (uint64_t)frame->time_us;
    char *out =
        line + snprintf(line, CANDUMP_LINE_SIZE,
                        "(%s%010" PRIu64 ".%06" PRIu64 ") %.15s %0*" PRIX32 "#",
                        negative ? "-" : "", time_us / 1000000, time_us % 1000000, frame->interface,
                        frame->flags & (FRAME_EXTENDED | FRAME_ERROR) ? 8 : 3,
                        frame->id | (frame->flags & FRAME_ERROR ? ERROR_FLAG : 0));
    if (frame->flags & FRAME_REMOTE) {
        *out++ = 'R';
        if (frame->length)
            *out++ = HEX[frame->length & 15];
    } else {
        if (frame->flags & FRAME_FD) {
            *out++ = '#';
            *out++ = HEX[(frame->flags & FRAME_BIT_RATE_SWITCH ? FD_BIT_RATE_SWITCH : 0) |
                         (frame->flags & FRAME_ERROR_STATE ? FD_ERROR_STATE : 0)];
        }
        for (int i = 0; i < frame->length && i < FRAME_MAX_LENGTH; i++) {
            *out++ = HEX[frame->data[i] >> 4];
            *out++ = HEX[frame->data[i] & 15];
        }
    }
    *out++ = '\n';
    *out = '\0';
    return (size_t)(out - line);
}
