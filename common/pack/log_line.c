#include "common/pack/log_line.h"

#include "common/base/memory.h"

#include <string.h>

enum { MAX_SECOND_DIGITS = 20, MAX_FRACTION_DIGITS = 9 };

static const uint32_t POWERS_OF_TEN[MAX_FRACTION_DIGITS + 1] = {
    1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000};

static unsigned unit_digits(unsigned fraction_digits)
{
    return fraction_digits <= 6 ? 6 : MAX_FRACTION_DIGITS;
}

/* The reading is loose, as the result is checked by writing it again. */
typedef struct {
    const uint8_t *at, *end;
    bool lower_case;
} scanner;

static bool take(scanner *self, char letter)
{
    bool found = self->at < self->end && *self->at == (uint8_t)letter;
    self->at += found;
    return found;
}

static uint8_t take_spaces(scanner *self)
{
    uint8_t count = 0;
    while (take(self, ' '))
        count++;
    return count;
}

/* Gives how many it took. */
static unsigned take_digits(scanner *self, unsigned base, unsigned most, uint64_t *value)
{
    unsigned count = 0;
    for (*value = 0; count < most && self->at < self->end; count++, self->at++) {
        unsigned digit = *self->at - (unsigned)'0', letter = (*self->at | 0x20u) - 'a';
        if (digit > 9 && (base == 10 || letter > 5))
            break;
        self->lower_case |= *self->at >= 'a';
        *value = *value * base + (digit > 9 ? letter + 10 : digit);
    }
    return count;
}

static void take_time(scanner *self, log_line *line)
{
    uint64_t seconds, fraction;
    bool padded = self->at < self->end && *self->at == '0';
    unsigned second_digits = take_digits(self, 10, MAX_SECOND_DIGITS, &seconds);
    take(self, '.');
    unsigned digits = take_digits(self, 10, MAX_FRACTION_DIGITS, &fraction),
             unit = unit_digits(digits);
    take(self, ')');
    line->layout.second_digits = padded ? (uint8_t)second_digits : 0;
    line->layout.fraction_digits = (uint8_t)digits;
    line->frame.time_us =
        (int64_t)(seconds * POWERS_OF_TEN[unit] + fraction * POWERS_OF_TEN[unit - digits]);
}

static void take_data(scanner *self, log_line *line)
{
    bus_frame *frame = &line->frame;
    for (uint64_t value; frame->length < FRAME_MAX_LENGTH;) {
        scanner ahead = *self;
        uint8_t spaces = line->layout.length_digits ? take_spaces(&ahead) : 0;
        if (take_digits(&ahead, 16, 2, &value) != 2)
            return;
        if (frame->length == 0)
            line->layout.before_data = spaces;
        frame->data[frame->length++] = (uint8_t)value;
        *self = ahead;
    }
}

static bool take_frame(scanner *self, log_line *line)
{
    line_layout *layout = &line->layout;
    for (size_t i = 0; i < INTERFACE_NAME_SIZE - 1 && self->at<self->end && * self->at> ' '; i++)
        line->frame.interface[i] = (char)*self->at++;
    layout->before_id = take_spaces(self);
    uint64_t number;
    line->frame.flags = take_digits(self, 16, 8, &number) == 8 ? FRAME_EXTENDED : 0;
    line->frame.id = (uint32_t)number;
    if (take(self, '#')) {
        if (take(self, '#') && self->at < self->end)
            layout->fd_flags = *self->at++;
    } else {
        layout->before_length = take_spaces(self);
        if (!take(self, '['))
            return false;
        layout->length_digits = (uint8_t)take_digits(self, 10, 2, &number);
        take(self, ']');
    }
    take_data(self, line);
    return true;
}

bool log_line_parse(bytes text, log_line *line)
{
    *line = (log_line){0};
    line_layout *layout = &line->layout;
    scanner rest = {text.data, text.data + text.size};
    layout->before_time = take_spaces(&rest);
    if (take(&rest, '(')) {
        take_time(&rest, line);
        layout->before_interface = take_spaces(&rest);
    }
    if (!take_frame(&rest, line) || rest.end - rest.at > LINE_MAX_ENDING)
        return false;
    layout->lower_case = rest.lower_case;
    layout->ending_size = (uint8_t)(rest.end - rest.at);
    memcpy(layout->ending, rest.at, layout->ending_size);

    uint8_t again[LINE_MAX_SIZE];
    return bytes_equal(text, (bytes){again, log_line_format(line, again)});
}

static uint8_t *put_spaces(uint8_t *out, unsigned count)
{
    memset(out, ' ', count);
    return out + count;
}

static uint8_t *put_decimal(uint8_t *out, uint64_t value, unsigned min_digits)
{
    uint8_t digits[MAX_SECOND_DIGITS], *end = digits + sizeof digits, *first = end;
    do {
        *--first = (uint8_t)('0' + value % 10);
        value /= 10;
    } while (first > digits && (value > 0 || (unsigned)(end - first) < min_digits));
    return mempcpy(out, first, (size_t)(end - first));
}

static uint8_t *put_hex(uint8_t *out, uint32_t value, unsigned digits, const line_layout *layout)
{
    const char *letters = layout->lower_case ? "0123456789abcdef" : "0123456789ABCDEF";
    while (digits-- > 0)
        *out++ = (uint8_t)letters[value >> 4 * digits & 15];
    return out;
}

static uint8_t *put_time(uint8_t *out, uint64_t time, const line_layout *layout)
{
    unsigned digits = MIN(layout->fraction_digits, MAX_FRACTION_DIGITS), unit = unit_digits(digits);
    *out++ = '(';
    out = put_decimal(out, time / POWERS_OF_TEN[unit], layout->second_digits);
    *out++ = '.';
    out = put_decimal(out, time % POWERS_OF_TEN[unit] / POWERS_OF_TEN[unit - digits], digits);
    *out++ = ')';
    return put_spaces(out, layout->before_interface);
}

static uint8_t *put_separator(uint8_t *out, unsigned length, const line_layout *layout)
{
    if (layout->length_digits) {
        out = put_spaces(out, layout->before_length);
        *out++ = '[';
        out = put_decimal(out, length, layout->length_digits);
        *out++ = ']';
        return out;
    }
    *out++ = '#';
    if (layout->fd_flags) {
        *out++ = '#';
        *out++ = layout->fd_flags;
    }
    return out;
}

size_t log_line_format(const log_line *line, uint8_t text[LINE_MAX_SIZE])
{
    _Static_assert(LINE_MAX_SIZE > 5 * UINT8_MAX + 3 * FRAME_MAX_LENGTH + 128, "any line fits");
    const line_layout *layout = &line->layout;
    const bus_frame *frame = &line->frame;
    uint8_t *out = put_spaces(text, layout->before_time);
    if (layout->fraction_digits)
        out = put_time(out, (uint64_t)frame->time_us, layout);
    out = mempcpy(out, frame->interface, strnlen(frame->interface, INTERFACE_NAME_SIZE));
    out = put_spaces(out, layout->before_id);
    out = put_hex(out, frame->id, frame->flags & FRAME_EXTENDED ? 8 : 3, layout);
    out = put_separator(out, frame->length, layout);
    for (unsigned i = 0; i < frame->length; i++) {
        if (layout->length_digits)
            out = put_spaces(out, i == 0 ? layout->before_data : 1);
        out = put_hex(out, frame->data[i], 2, layout);
    }
    out = mempcpy(out, layout->ending, MIN(layout->ending_size, LINE_MAX_ENDING));
    return (size_t)(out - text);
}
