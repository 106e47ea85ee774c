#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/config/quantity.h"
#include "common/signal/text.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/fleet_command.h"
#include "tools/caravan/time_range.h"

#include <string.h>
#include <time.h>

typedef struct {
    word_list by, signals;
    const char *step, *model, *version, *group, *worst, *day;
    bool alerts, report, fresh;
    time_range range;
} quality_flags;

static const listing_column LABELS[] = {
    {"time", .kind = CELL_TIME}, {"signal"}, {"model"}, {"version"}, {"vehicle"}};
static const listing_column COUNTS[] = {{"expected"}, {"received"}, {"missing"},
                                        {"invalid"},  {"outlier"},  {"duplicate"},
                                        {"late"},     {"filled"},   {"good_pct"}};
static const listing_column QUANTILES[] = {{"delay_p50_s", "delay_s.p50"},
                                           {"delay_p99_s", "delay_s.p99"},
                                           {"value_p01", "value.p01"},
                                           {"value_p50", "value.p50"},
                                           {"value_p99", "value.p99"}};
static const listing_column ALERT_COLUMNS[] = {{"time", .kind = CELL_TIME},
                                               {"until", .kind = CELL_TIME},
                                               {"signal"},
                                               {"model"},
                                               {"version"},
                                               {"version_before"},
                                               {"invalid_pct"},
                                               {"usual_pct"},
                                               {0}};

static bool any_has(const json_t *rows, const char *key)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (json_object_getn(json_array_get(rows, i), key, strcspn(key, ".")))
            return true;
    return false;
}

static void print_sums(listing_format format, const json_t *rows)
{
    listing_column columns[COUNT_OF(LABELS) + COUNT_OF(COUNTS) + COUNT_OF(QUANTILES) + 1] = {0};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(LABELS); i++)
        if (any_has(rows, LABELS[i].title))
            columns[count++] = LABELS[i];
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++)
        columns[count++] = COUNTS[i];
    for (size_t i = 0; i < COUNT_OF(QUANTILES); i++)
        if (any_has(rows, QUANTILES[i].key))
            columns[count++] = QUANTILES[i];
    listing_print(format, columns, rows);
}

static void ask_for_sums(buffer *path, const quality_flags *flags, const char *vehicle)
{
    buffer by = {0};
    for (size_t i = 0; i < flags->by.count; i++)
        buffer_printf(&by, "%s%s", i ? "," : "", flags->by.items[i]);
    url_path(path, "/quality");
    url_query(path, "by", by.size ? buffer_text(&by) : NULL);
    url_query(path, "vehicle", vehicle);
    url_query_all(path, "signal", &flags->signals);
    url_query(path, "step", flags->step);
    url_query(path, "model", flags->model);
    url_query(path, "version", flags->version);
    url_query(path, "group", flags->group);
    url_query(path, "worst", flags->worst);
    buffer_free(&by);
}

/* Days are the user's. */
static bool read_day(const char *text, int64_t *start_us, error *err)
{
    int days_ago = 0;
    if (!parse_choice(text, (const char *[]){"today", "yesterday", NULL}, &days_ago, err))
        return parse_time(text, start_us, err) || error_prefix(err, "--day");
    struct tm now;
    localtime_r(&(time_t){time(NULL)}, &now);
    struct tm start = {.tm_year = now.tm_year, .tm_mon = now.tm_mon, .tm_isdst = -1};
    start.tm_mday = now.tm_mday - days_ago;
    *start_us = mktime(&start) * SECOND_US;
    return true;
}

static bool ask_for_report(fleet_command *self, const char *day, error *err)
{
    int64_t start_us;
    char text[TIME_TEXT_SIZE];
    if (!read_day(day ? day : "yesterday", &start_us, err))
        return false;
    format_time(start_us, text);
    url_path(&self->path, "/quality/report");
    url_query(&self->path, "day", text);
    url_query(&self->path, "format", self->format == LISTING_JSON ? "json" : "text");
    return true;
}

static bool show(fleet_command *self, const quality_flags *flags)
{
    url_query(&self->path, "fresh", flags->fresh ? "on" : NULL);
    error err;
    if (flags->report) {
        bool is_whole =
            client_stream(&self->server, buffer_text(&self->path), body_to_stdout, NULL, &err);
        if (!is_whole)
            log_error("%s", err.text);
        return is_whole;
    }
    if (!fleet_call(self, "GET", NULL))
        return false;
    if (flags->alerts)
        listing_print(self->format, ALERT_COLUMNS, json_object_get(self->answer, "alerts"));
    else
        print_sums(self->format, json_object_get(self->answer, "rows"));
    return true;
}

static bool prepare(fleet_command *self, const quality_flags *flags, const char *vehicle,
                    error *err)
{
    bool narrows = vehicle || flags->by.count || flags->signals.count || flags->step ||
                   flags->model || flags->version || flags->group || flags->worst;
    if (flags->report && (narrows || flags->alerts || flags->range.from || flags->range.to))
        return error_set(err, "--report covers the whole fleet for one --day");
    if (flags->alerts && narrows)
        return error_set(err, "--alerts lists them all, or those between --from and --to");
    if (flags->report)
        return ask_for_report(self, flags->day, err);
    if (flags->day)
        return error_set(err, "--day goes with --report; else give --from and --to");
    if (flags->alerts)
        url_path(&self->path, "/quality/alerts");
    else
        ask_for_sums(&self->path, flags, vehicle);
    return time_range_query(&flags->range, &self->path, err);
}

int command_quality(int argc, char **argv)
{
    fleet_command self = {0};
    quality_flags flags = {0};
    const option_spec options[] = {
        {"by", "WHAT", "any of signal (the default), model, version and vehicle; or fleet",
         .list = &flags.by},
        {"step", "minute|hour|day", "a row for each such stretch", .text = &flags.step},
        {"from", "TIME", "start here: Unix seconds, or a date", .text = &flags.range.from},
        {"to", "TIME", "end before this", .text = &flags.range.to},
        {"signal", "NAME", "only this one; may have * and ?, and be repeated",
         .list = &flags.signals},
        {"model", "TEXT", "only this model", .text = &flags.model},
        {"software", "VERSION", "only this software version", .text = &flags.version},
        {"group", "GROUP", "only this group's vehicles", .text = &flags.group},
        {"worst", "N", "only the N rows with the most faults", .text = &flags.worst},
        {"alerts", NULL, "list the signals whose validity left its history", .flag = &flags.alerts},
        {"report", NULL, "print the daily report", .flag = &flags.report},
        {"day", "DATE", "the report's: a date, today, or yesterday (the default)",
         .text = &flags.day},
        {"fresh", NULL, "include the last minute, also with over 1,000 vehicles",
         .flag = &flags.fresh},
        LISTING_TIME_OPTION(&self.times_name),
        LISTING_OPTION(&self.format_name),
        {0},
    };
    const command_spec spec = {
        "caravan quality",
        "[NAME] [OPTION]...\n--alerts [--from TIME] [--to TIME]\n--report [--day DATE]",
        "Counts the samples that were expected, and those that were missing, invalid, outliers,\n"
        "duplicates, late or filled, for the fleet or one vehicle.",
        options,
        CLIENT_OPTIONS(&self.server),
        .max_operands = 1,
    };
    operand_list names = fleet_command_start(&self, &spec, argc, argv);
    error err;
    bool is_valid = prepare(&self, &flags, names.count ? names.items[0] : NULL, &err);
    int status = fleet_command_end(&self, is_valid && show(&self, &flags));
    free(flags.by.items);
    free(flags.signals.items);
    return is_valid ? status : options_refuse(&spec, "%s", err.text);
}
