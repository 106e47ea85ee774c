#include "server/api/routes.h"

#include "server/api/data/export_format.h"
#include "server/api/data/query.h"
#include "server/api/results/current.h"
#include "server/api/results/report_choice.h"

static bool read_time(request *call, const time_zone *zone, const char *name, int64_t *time_us)
{
    const char *text = request_query(call, name);
    error err;
    *time_us = REPORT_DEFAULT_US;
    return !text || time_zone_parse(zone, text, time_us, &err) ||
           reply_error(call, HTTP_BAD_REQUEST, "%s: %s", name, err.text);
}

static bool read_query(request *call, report_query *query)
{
    int period = PERIOD_DAY, by = BY_VEHICLE;
    if (!query_choice(call, "period", PERIOD_NAMES, &period) ||
        !query_choice(call, "by", SUBJECT_NAMES, &by) ||
        !read_time(call, query->zone, "from", &query->from_us) ||
        !read_time(call, query->zone, "to", &query->to_us))
        return false;
    query->period = (period_kind)period;
    query->by = (report_subject)by;
    query->driver = request_query(call, "driver");
    if (query->to_us != REPORT_DEFAULT_US && query->from_us >= query->to_us)
        return reply_error(call, HTTP_BAD_REQUEST,
                           "from: it must be before to, which is not included");
    return report_choose_vehicles(call, &query->vehicles);
}

static void answer(request *call, const report_query *query, report_format format)
{
    static const char *const TYPES[] = {"application/json", CSV_TYPE, "text/html; charset=utf-8"};
    history *store = report_history(call, &query->vehicles);
    if (!store)
        return;
    error err;
    report made;
    buffer text = {0};
    if (report_build(&made, store, query, &err)) {
        report_spell(&made, format, &text);
        reply_bytes(call, HTTP_OK, TYPES[format], buffer_bytes(&text));
        reply_header(call, "Content-Security-Policy",
                     "default-src 'none'; style-src 'unsafe-inline'");
    } else {
        reply_error(call, made.is_too_long ? HTTP_BAD_REQUEST : HTTP_INTERNAL_ERROR, "%s",
                    err.text);
    }
    buffer_free(&text);
    report_free(&made);
    history_close(store);
}

void route_report(request *call)
{
    const char *name = request_query(call, "zone");
    error err;
    time_zone *zone = time_zone_open(name ? name : "UTC", &err);
    report_query query = {.zone = zone};
    int format = REPORT_JSON;
    if (!zone)
        reply_error(call, HTTP_BAD_REQUEST, "zone: %s", err.text);
    else if (query_choice(call, "format", (const char *const[]){"json", "csv", "html", NULL},
                          &format) &&
             read_query(call, &query) && results_are_current(call))
        answer(call, &query, (report_format)format);
    free(query.vehicles.items);
    time_zone_close(zone);
}
