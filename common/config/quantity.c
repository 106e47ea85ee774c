#include "common/config/quantity.h"

#include "common/base/buffer.h"
#include "common/base/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *name;
    double scale;
} unit;

/* Leaves room to add such a quantity to a time or a size. */
static const double MAX_QUANTITY = 1e17;

static bool parse_with_unit(const char *text, const unit *units, size_t count, double *value)
{
    char *end = NULL;
    double number = strtod(text, &end);
    if (end == text || !isfinite(number) || number < 0)
        return false;
    end += strspn(end, " \t");
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(end, units[i].name) == 0) {
            *value = number * units[i].scale;
            return *value <= MAX_QUANTITY;
        }
    }
    *value = 0;
    return number == 0 && !*end;
}

bool parse_number(const char *text, double *value, error *err)
{
    char *end = NULL;
    *value = strtod(text, &end);
    if (end == text || *end || !isfinite(*value))
        return error_set(err, "expected a number such as 0.5, with a decimal point, got \"%s\"",
                         text);
    return true;
}

bool parse_integer(const char *text, int64_t min, int64_t max, int64_t *value, error *err)
{
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (end == text || *end || errno || *value < min || *value > max)
        return error_set(err, "expected a whole number from %" PRId64 " to %" PRId64 ", got \"%s\"",
                         min, max, text);
    return true;
}

bool parse_switch(const char *text, bool *value, error *err)
{
    static const char *const WORDS[] = {"off", "on", "no", "yes", "false", "true", "0", "1", NULL};
    int index = 0;
    if (!parse_choice(text, WORDS, &index, err))
        return error_set(err, "expected on or off, got \"%s\"", text);
    *value = index % 2;
    return true;
}

bool parse_duration(const char *text, int64_t *duration_us, error *err)
{
    static const unit UNITS[] = {
        {"us", 1},       {"ms", 1e3},      {"s", 1e6},     {"sec", 1e6},
        {"second", 1e6}, {"seconds", 1e6}, {"m", 6e7},     {"min", 6e7},
        {"minute", 6e7}, {"minutes", 6e7}, {"h", 36e8},    {"hour", 36e8},
        {"hours", 36e8}, {"d", 864e8},     {"day", 864e8}, {"days", 864e8},
    };
    double value = 0;
    if (!parse_with_unit(text, UNITS, COUNT_OF(UNITS), &value))
        return error_set(err, "expected a time such as 500ms, 2s, 5min, 1h or 7d, got \"%s\"",
                         text);
    *duration_us = llround(value);
    return true;
}

bool parse_rate(const char *text, int64_t *period_us, error *err)
{
    static const unit UNITS[] = {{"Hz", 1}, {"kHz", 1e3}};
    double hertz = 0;
    if (parse_with_unit(text, UNITS, COUNT_OF(UNITS), &hertz) && hertz > 1e-9)
        *period_us = llround(1e6 / hertz);
    else if (!parse_duration(text, period_us, err))
        *period_us = 0;
    return *period_us > 0 ||
           error_set(err,
                     "expected a rate such as 1Hz or 0.1Hz, or a period such as 10s, got \"%s\"",
                     text);
}

bool parse_size(const char *text, int64_t *size, error *err)
{
    static const unit UNITS[] = {
        {"", 1},     {"B", 1},   {"kB", 1e3},  {"k", 1e3},      {"MB", 1e6},     {"M", 1e6},
        {"GB", 1e9}, {"G", 1e9}, {"TB", 1e12}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30},
    };
    double value = 0;
    if (!parse_with_unit(text, UNITS, COUNT_OF(UNITS), &value))
        return error_set(err, "expected a size such as 256MB, got \"%s\"", text);
    *size = llround(value);
    return true;
}

bool parse_choice(const char *text, const char *const *choices, int *index, error *err)
{
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0) {
            *index = i;
            return true;
        }
    }
    buffer list = {0};
    for (int i = 0; choices[i]; i++)
        buffer_printf(&list, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    error_set(err, "expected %s, got \"%s\"", buffer_text(&list), text);
    buffer_free(&list);
    return false;
}

static bool split_endpoint(char *text, char **host, char **port)
{
    size_t length = strlen(text);
    if (length && text[length - 1] == '/')
        text[length - 1] = '\0';
    *host = text;
    if (*text == '[') {
        *host = text + 1;
        text = strchr(text, ']');
        if (!text || (text[1] && text[1] != ':'))
            return false;
        *text++ = '\0';
    }
    char *colon = strchr(text, ':');
    if (colon && colon == strrchr(text, ':')) {
        *colon = '\0';
        *port = colon + 1;
    }
    return **host && !strpbrk(*host, "/ \t\r\n[]@;#?");
}

bool parse_endpoint(const char *text, const char *scheme, uint16_t default_port, endpoint *value,
                    error *err)
{
    size_t skipped = strncasecmp(text, scheme, strlen(scheme)) == 0 ? strlen(scheme) : 0;
    char *copy = text_copy(text + skipped);
    char *host = NULL, *port = NULL;
    int64_t number = default_port;
    bool ok = split_endpoint(copy, &host, &port) && strlen(host) < sizeof value->host &&
              (!port || parse_integer(port, 0, UINT16_MAX, &number, err));
    if (ok) {
        snprintf(value->host, sizeof value->host, "%s", host);
        value->port = (uint16_t)number;
    }
    free(copy);
    return ok || error_set(err, "expected %sHOST:PORT, got \"%s\"", scheme, text);
}
