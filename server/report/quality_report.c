#include "server/report/quality_report.h"

#include "server/report/quality_rows.h"
#include "server/stream/access.h"

#include <string.h>
#include <time.h>

enum { LISTED_ROWS = 20, COUNT_WIDTH = 10 };

typedef struct {
    const services *parts;
    history *store;
    int64_t from_us, to_us;
    error *err;
} report_source;

/* With `faulty_only`, leaves out the rows that have no fault. */
static json_t *worst_rows(const report_source *source, summary_query query, bool faulty_only)
{
    query.from_us = source->from_us;
    query.to_us = source->to_us;
    summary found;
    json_t *rows = summary_read(&found, source->store, &query, source->err) == SUMMARY_OK
                       ? json_array()
                       : NULL;
    summary_keep_worst(&found, LISTED_ROWS);
    for (size_t i = 0; rows && i < found.rows.count; i++)
        if (!faulty_only || counts_bad(&found.rows.items[i]->sums.counts) > 0)
            json_array_append_new(
                rows, quality_row_json(source->parts->registry, &query, found.rows.items[i]));
    summary_free(&found);
    return rows;
}

static json_t *whole_fleet(const report_source *source)
{
    json_t *rows = worst_rows(source, (summary_query){0}, false);
    json_t *row = json_array_size(rows) ? json_incref(json_array_get(rows, 0))
                  : rows                ? json_null()
                                        : NULL;
    json_decref(rows);
    return row;
}

json_t *quality_report_json(const services *parts, int64_t from_us, int64_t to_us, error *err)
{
    report_source day = {parts, stream_connect(parts->stream, err),
                         time_floor(from_us + HOUR_US - 1, HOUR_US),
                         time_floor(to_us + HOUR_US - 1, HOUR_US), err};
    if (!day.store)
        return NULL;
    report_source before = day;
    before.from_us -= day.to_us - day.from_us;
    before.to_us = day.from_us;
    json_t *alerts = quality_alerts_json(day.store, day.from_us, day.to_us);
    /* clang-format off */
    json_t *report = json_pack("{sI sI so so so so so so}",
        "from", (json_int_t)(day.from_us / SECOND_US),
        "to", (json_int_t)(day.to_us / SECOND_US),
        "fleet", whole_fleet(&day),
        "day_before", whole_fleet(&before),
        "versions", worst_rows(&day, (summary_query){.by_model = true, .by_version = true}, false),
        "signals", worst_rows(&day, (summary_query){.by_signal = true}, true),
        "vehicles", worst_rows(&day, (summary_query){.by_vehicle = true}, true),
        "alerts", alerts);
    /* clang-format on */
    history_close(day.store);
    return report;
}

/* Names come from vehicles, and must not steer a terminal. */
static void put_name(buffer *out, const json_t *row, const char *key)
{
    const char *text = json_string_value(json_object_get(row, key));
    if (text && !*text)
        buffer_printf(out, "(unknown %s)", key);
    for (; text && *text; text++)
        buffer_append(out, (unsigned char)*text < ' ' || *text == 0x7F ? "?" : text, 1);
}

static void put_moment(buffer *out, const json_t *seconds)
{
    char text[32] = "";
    struct tm parts;
    if (gmtime_r(&(time_t){(time_t)json_integer_value(seconds)}, &parts))
        strftime(text, sizeof text, "%F %H:%M", &parts);
    buffer_printf(out, "%s", text);
}

static double number_at(const json_t *row, const char *key)
{
    return json_number_value(json_object_get(row, key));
}

static const char *const COUNTS[] = {"expected",  "missing", "invalid", "outlier",
                                     "duplicate", "late",    "filled"};

static void put_delay(buffer *out, double seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } UNITS[] = {{"d", 86400}, {"h", 3600}, {"min", 60}, {"s", 1}};
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(UNITS) && seconds < 2 * UNITS[unit].seconds)
        unit++;
    buffer_printf(out, " %*.1f %s  ", COUNT_WIDTH - 1 - (int)strlen(UNITS[unit].name),
                  seconds / UNITS[unit].seconds, UNITS[unit].name);
}

static void put_row(buffer *out, const json_t *row, const char *label)
{
    buffer_printf(out, "%7.2f", number_at(row, "good_pct"));
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++)
        buffer_printf(out, " %*.0f", COUNT_WIDTH, number_at(row, COUNTS[i]));
    const json_t *delay = json_object_get(row, "delay_s");
    if (delay)
        put_delay(out, number_at(delay, "p99"));
    else
        buffer_printf(out, " %*s  ", COUNT_WIDTH, "-");
    buffer_printf(out, "%s", label);
    put_name(out, row, "signal");
    put_name(out, row, "vehicle");
    put_name(out, row, "model");
    buffer_printf(out, "%s", json_object_get(row, "version") ? ", " : "");
    put_name(out, row, "version");
    buffer_printf(out, "\n");
}

static void put_heading(buffer *out, const char *title)
{
    buffer_printf(out, "\n%s\n%7s", title, "good %");
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++)
        buffer_printf(out, " %*s", COUNT_WIDTH, COUNTS[i]);
    buffer_printf(out, " %*s\n", COUNT_WIDTH, "p99 delay");
}

static void put_rows(buffer *out, const char *title, const json_t *rows)
{
    if (json_array_size(rows) > 0)
        put_heading(out, title);
    for (size_t i = 0; i < json_array_size(rows); i++)
        put_row(out, json_array_get(rows, i), "");
}

static void put_alert(buffer *out, const json_t *alert)
{
    put_moment(out, json_object_get(alert, "time"));
    buffer_printf(out, "  ALERT  ");
    put_name(out, alert, "signal");
    buffer_printf(out, " is %g%% invalid, against %g%% as a rule, on ",
                  number_at(alert, "invalid_pct"), number_at(alert, "usual_pct"));
    put_name(out, alert, "model");
    if (json_string_length(json_object_get(alert, "version")) > 0) {
        buffer_printf(out, " with version ");
        put_name(out, alert, "version");
    }
    if (json_string_length(json_object_get(alert, "version_before")) > 0) {
        buffer_printf(out, ", after ");
        put_name(out, alert, "version_before");
    }
    buffer_printf(out, "\n");
}

bool quality_report_text(const services *parts, int64_t from_us, int64_t to_us, buffer *out,
                         error *err)
{
    json_t *report = quality_report_json(parts, from_us, to_us, err);
    if (!report)
        return false;
    buffer_printf(out, "Data quality from ");
    put_moment(out, json_object_get(report, "from"));
    buffer_printf(out, " to ");
    put_moment(out, json_object_get(report, "to"));
    const json_t *alerts = json_object_get(report, "alerts");
    const json_t *fleet = json_object_get(report, "fleet");
    const json_t *before = json_object_get(report, "day_before");
    buffer_printf(out, " UTC\n\n%s", json_array_size(alerts) ? "" : "No alerts.\n");
    for (size_t i = 0; i < json_array_size(alerts); i++)
        put_alert(out, json_array_get(alerts, i));
    if (json_is_object(fleet)) {
        put_heading(out, "The fleet");
        put_row(out, fleet, "this day");
        if (json_is_object(before))
            put_row(out, before, "the day before");
    } else {
        buffer_printf(out, "No samples.\n");
    }
    put_rows(out, "Models and versions", json_object_get(report, "versions"));
    put_rows(out, "Signals with the most faults", json_object_get(report, "signals"));
    put_rows(out, "Vehicles with the most faults", json_object_get(report, "vehicles"));
    json_decref(report);
    return true;
}
