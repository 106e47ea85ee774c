#include "common/signal/text.h"

#include "common/signal/calendar.h"
#include "common/signal/scan.h"

#include <math.h>
#include <stdio.h>

enum { MAX_PLACES = 18 };

static const double POWERS_OF_TEN[MAX_PLACES + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,
                                                     1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13,
                                                     1e14, 1e15, 1e16, 1e17, 1e18};

/* `digits` divided by ten to the power of `places`. */
typedef struct {
    int64_t digits;
    int places;
} decimal;

/* The shortest decimal that reads as `value`, if its digits stay under `limit`. */
static bool decimal_of(double value, double limit, decimal *result)
{
    for (int places = 0; places <= MAX_PLACES; places++) {
        double scaled = value * POWERS_OF_TEN[places];
        if (!(fabs(scaled) < limit))
            return false;
        int64_t digits = (int64_t)(scaled + copysign(0.5, scaled));
        if ((double)digits / POWERS_OF_TEN[places] == value) {
            *result = (decimal){digits, places};
            return true;
        }
    }
    return false;
}

static bool decimal_widen(decimal *self, int places)
{
    int64_t power = (int64_t)POWERS_OF_TEN[places - self->places];
    self->places = places;
    return !__builtin_mul_overflow(self->digits, power, &self->digits);
}

static int count_digits(uint64_t number)
{
    int count = 1;
    for (; number >= 10000; number /= 10000)
        count += 4;
    return count + (number >= 10) + (number >= 100) + (number >= 1000);
}

/* Writes the last `count` digits so that they end at `end`, and gives what is left of the number.
 */
static inline uint64_t write_digits(uint64_t number, int count, char *end)
{
    static const char PAIRS[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    for (; count >= 2; count -= 2, number /= 100) {
        end -= 2;
        memcpy(end, PAIRS + number % 100 * 2, 2);
    }
    if (count == 0)
        return number;
    end[-1] = (char)('0' + number % 10);
    return number / 10;
}

static size_t write_fixed(bool negative, uint64_t digits, int places, char *text)
{
    int whole = MAX(count_digits(digits) - places, 1);
    char *point = text + negative + whole, *end = places ? point + 1 + places : point;
    *text = '-';
    *point = '.';
    *end = '\0';
    write_digits(write_digits(digits, places, end), whole, point);
    return (size_t)(end - text);
}

static uint64_t magnitude(int64_t value)
{
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

static size_t write_decimal(decimal value, char *text)
{
    for (; value.places > 0 && value.digits % 10 == 0; value.places--)
        value.digits /= 10;
    return write_fixed(value.digits < 0, magnitude(value.digits), value.places, text);
}

size_t format_number(double value, char text[NUMBER_TEXT_SIZE])
{
    decimal exact;
    if (decimal_of(value, 1e15, &exact))
        return write_decimal(exact, text);
    for (int precision = 15;; precision++) {
        int length = snprintf(text, NUMBER_TEXT_SIZE, "%.*g", precision, value);
        if (precision == 17 || strtod(text, NULL) == value)
            return (size_t)length;
    }
}

/* A factor of more digits is a rounded fraction, such as 100/255, and is not meant exactly. */
#define SHORT_DECIMAL_LIMIT 1e13

value_format value_format_of(const signal_def *signal)
{
    value_format self = {signal};
    decimal factor, offset;
    if (signal->type >= SIGNAL_FLOAT32 ||
        !decimal_of(signal->factor, SHORT_DECIMAL_LIMIT, &factor) ||
        !decimal_of(signal->offset, SHORT_DECIMAL_LIMIT, &offset))
        return self;
    self.places = MAX(factor.places, offset.places);
    self.is_exact = decimal_widen(&factor, self.places) && decimal_widen(&offset, self.places);
    self.factor = factor.digits;
    self.offset = offset.digits;
    return self;
}

size_t format_value(const value_format *self, uint64_t raw, char text[NUMBER_TEXT_SIZE])
{
    const signal_def *signal = self->signal;
    if (signal->type >= SIGNAL_FLOAT32)
        return format_number(signal_value(signal, raw), text);

    bool negative = signal->type == SIGNAL_SIGNED && (int64_t)raw < 0;
    uint64_t size = negative ? 0 - raw : raw;
    if (signal->factor == 1 && signal->offset == 0)
        return write_fixed(negative, size, 0, text);
    decimal exact = {.places = self->places};
    if (self->is_exact && size <= INT64_MAX &&
        !__builtin_mul_overflow((int64_t)raw, self->factor, &exact.digits) &&
        !__builtin_add_overflow(exact.digits, self->offset, &exact.digits))
        return write_decimal(exact, text);
    if (size > UINT32_MAX)
        return format_number(signal_value(signal, raw), text);
    /* 15 digits tell all such raw values apart, and leave out the rounding of the product. */
    return (size_t)snprintf(text, NUMBER_TEXT_SIZE, "%.15g", signal_value(signal, raw));
}

size_t format_signal_value(const signal_def *signal, uint64_t raw, char text[NUMBER_TEXT_SIZE])
{
    value_format format = value_format_of(signal);
    return format_value(&format, raw, text);
}

void format_microseconds(uint32_t microseconds, char text[6])
{
    write_digits(microseconds / 1000, 3, text + 3);
    write_digits(microseconds % 1000, 3, text + 6);
}

size_t format_time(int64_t time_us, char text[TIME_TEXT_SIZE])
{
    return write_fixed(time_us < 0, magnitude(time_us), 6, text);
}

size_t format_time_iso(int64_t time_us, char text[TIME_TEXT_SIZE])
{
    calendar_time date = calendar_of(time_us);
    return (size_t)snprintf(text, TIME_TEXT_SIZE, "%04d-%02d-%02dT%02d:%02d:%02d.%06dZ", date.year,
                            date.month, date.day, date.hour, date.minute, date.second,
                            date.microsecond);
}

static bool scan_unix_time(const char **at, int64_t *time_us)
{
    bool negative = scan_char(at, '-');
    if (!scan_decimal(at, time_us))
        return false;
    *time_us = negative ? -*time_us : *time_us;
    return true;
}

static bool scan_zone(const char **at, int64_t *offset_us)
{
    *offset_us = 0;
    if (scan_text(at, "Z") || scan_text(at, "UTC"))
        return true;
    bool west = scan_char(at, '-');
    int hours = 0, minutes = 0;
    if ((!west && !scan_char(at, '+')) || scan_digits(at, 2, &hours) != 2)
        return false;
    int wanted = scan_char(at, ':') || is_digit(**at) ? 2 : 0;
    if (scan_digits(at, 2, &minutes) != wanted || hours > 23 || minutes > 59)
        return false;
    *offset_us = (hours * HOUR_US + minutes * MINUTE_US) * (west ? -1 : 1);
    return true;
}

static bool scan_iso_time(const char **at, int64_t *time_us)
{
    calendar_time date = {0};
    if (!scan_calendar_date(at, &date))
        return false;
    bool has_time = scan_text(at, "T") || (scan_blanks(at) && is_digit(**at));
    if (has_time && !scan_time_of_day(at, &date))
        return false;
    scan_blanks(at);
    if (!**at)
        return calendar_local(&date, time_us);
    int64_t offset_us = 0;
    if (!scan_zone(at, &offset_us) || !calendar_utc(&date, time_us))
        return false;
    *time_us -= offset_us;
    return true;
}

static bool reads_as(bool (*scan)(const char **, int64_t *), const char *text, int64_t *time_us)
{
    scan_blanks(&text);
    if (!scan(&text, time_us))
        return false;
    scan_blanks(&text);
    return !*text;
}

bool parse_time(const char *text, int64_t *time_us, error *err)
{
    if (reads_as(scan_unix_time, text, time_us) || reads_as(scan_iso_time, text, time_us))
        return true;
    return error_set(
        err, "expected Unix seconds or a time such as 2024-02-29T13:05:00Z, got \"%s\"", text);
}
