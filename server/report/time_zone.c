#include "server/report/time_zone.h"

#include "common/base/memory.h"
#include "common/signal/calendar.h"
#include "common/signal/scan.h"
#include "common/signal/text.h"

#include <glib.h>
#include <glob.h>
#include <stdio.h>
#include <time.h>

#define ZONE_FOLDER "/usr/share/zoneinfo/"
#define LONGEST_JUMP_US DAY_US /* as when Samoa crossed the date line */
#define STEP_US (15 * MINUTE_US)

enum { LONGEST_NAME = 64 };

struct time_zone {
    GTimeZone *rules;
};

/* GLib would also take paths, offsets and POSIX rules, which miss summer time or are mistakes. */
static GTimeZone *find_rules(const char *name)
{
    GString *pattern = g_string_new(ZONE_FOLDER);
    bool is_name = g_ascii_isalpha(*name) && strlen(name) <= LONGEST_NAME;
    for (const char *at = name; is_name && *at; at++) {
        is_name = g_ascii_isalnum(*at) || strchr("/_+- ", *at);
        if (g_ascii_isalpha(*at))
            g_string_append_printf(pattern, "[%c%c]", g_ascii_tolower(*at), g_ascii_toupper(*at));
        else
            g_string_append_c(pattern, *at == ' ' ? '_' : *at);
    }
    glob_t found = {0};
    GTimeZone *rules = NULL;
    if (is_name && glob(pattern->str, 0, NULL, &found) == 0 &&
        g_file_test(found.gl_pathv[0], G_FILE_TEST_IS_REGULAR))
        rules = g_time_zone_new_identifier(found.gl_pathv[0] + strlen(ZONE_FOLDER));
    globfree(&found);
    g_string_free(pattern, TRUE);
    return rules;
}

time_zone *time_zone_open(const char *name, error *err)
{
    GTimeZone *rules = strcasecmp(name, "UTC") == 0 ? g_time_zone_new_utc() : find_rules(name);
    if (rules)
        return memory_copy(&(time_zone){rules}, sizeof(time_zone));
    error_format(err, "expected a time zone such as Europe/Berlin or UTC, got \"%.80s\"", name);
    return NULL;
}

void time_zone_close(time_zone *self)
{
    if (self)
        g_time_zone_unref(self->rules);
    free(self);
}

const char *time_zone_name(const time_zone *self)
{
    return g_time_zone_get_identifier(self->rules);
}

int64_t time_zone_offset_us(const time_zone *self, int64_t time_us)
{
    int interval = g_time_zone_find_interval(self->rules, G_TIME_TYPE_UNIVERSAL,
                                             time_floor(time_us, SECOND_US) / SECOND_US);
    return g_time_zone_get_offset(self->rules, interval) * SECOND_US;
}

/* The first moment at which clocks show that time, or have skipped it. */
static int64_t when_clocks_show(const time_zone *self, int64_t local_us)
{
    int64_t time_us = local_us - MAX(time_zone_offset_us(self, local_us - LONGEST_JUMP_US),
                                     time_zone_offset_us(self, local_us + LONGEST_JUMP_US));
    while (time_us + time_zone_offset_us(self, time_us) < local_us)
        time_us += STEP_US;
    return time_us;
}

bool time_zone_parse(const time_zone *self, const char *text, int64_t *time_us, error *err)
{
    calendar_time date = {0};
    const char *at = text;
    bool is_local = scan_calendar_date(&at, &date);
    if (is_local && (scan_char(&at, 'T') || scan_blanks(&at)))
        is_local = scan_time_of_day(&at, &date);
    if (!is_local || *at || !calendar_utc(&date, time_us))
        return parse_time(text, time_us, err);
    *time_us = when_clocks_show(self, *time_us);
    return true;
}

static struct tm local_date(const time_zone *zone, int64_t time_us)
{
    time_t seconds = time_floor(time_us + time_zone_offset_us(zone, time_us), DAY_US) / SECOND_US;
    struct tm date = {0};
    gmtime_r(&seconds, &date);
    return date;
}

int64_t period_start_us(const time_zone *zone, period_kind kind, int64_t time_us, int later)
{
    struct tm date = local_date(zone, time_us);
    if (kind == PERIOD_MONTH) {
        date.tm_mday = 1;
        date.tm_mon += later;
    } else {
        date.tm_mday += kind == PERIOD_WEEK ? 7 * later - (date.tm_wday + 6) % 7 : later;
    }
    return when_clocks_show(zone, timegm(&date) * SECOND_US);
}

void period_name(const time_zone *zone, period_kind kind, int64_t time_us,
                 char name[PERIOD_NAME_SIZE])
{
    static const char *const FORMATS[] = {"%F", "%G-W%V", "%Y-%m", "all"};
    struct tm date = local_date(zone, time_us);
    strftime(name, PERIOD_NAME_SIZE, FORMATS[kind], &date);
}
