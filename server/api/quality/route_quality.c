/* Data quality: sums, alerts and the daily report. */
#include "server/api/routes.h"

#include "common/config/quantity.h"
#include "common/signal/text.h"
#include "server/api/data/query.h"
#include "server/api/figures.h"
#include "server/report/quality_report.h"
#include "server/report/quality_rows.h"
#include "server/tracking/name_index.h"

#include <string.h>

enum { SMALL_FLEET = 1000, MAX_WORST = 10000 };

/* Saving a large fleet holds its pipelines up, so that is done only when asked for. */
static history *open_history(request *call, uint32_t vehicle)
{
    const services *parts = request_services(call);
    bool is_fresh = vehicle || registry_count_vehicles(parts->registry) <= SMALL_FLEET;
    if (!request_query_switch(call, "fresh", &is_fresh))
        return NULL;
    error err;
    history *store = NULL;
    if (is_fresh && vehicle)
        store = stream_history(parts->stream, vehicle, &err);
    else if (!is_fresh || stream_save_all(parts->stream, &err))
        store = stream_connect(parts->stream, &err);
    if (!store)
        reply_error(call, HTTP_UNAVAILABLE, "%s", err.text);
    return store;
}

static bool read_grouping(request *call, summary_query *query)
{
    static const char *const NAMES[] = {"signal", "model", "version", "vehicle", "fleet", NULL};
    bool *const flags[] = {&query->by_signal, &query->by_model, &query->by_version,
                           &query->by_vehicle, &(bool){false}};
    const char *given = request_query(call, "by");
    char *words = text_copy(given ? given : "signal"), *rest = NULL;
    bool is_valid = true;
    error err;
    for (char *word = strtok_r(words, ", ", &rest); word && is_valid;
         word = strtok_r(NULL, ", ", &rest)) {
        int index = 0;
        is_valid = parse_choice(word, NAMES, &index, &err);
        *flags[index] = true;
    }
    free(words);
    return is_valid || reply_error(call, HTTP_BAD_REQUEST, "by: %s", err.text);
}

static bool read_query(request *call, summary_query *query)
{
    static const span_minutes STEPS[] = {SPAN_MINUTE, SPAN_HOUR, SPAN_DAY};
    int step = -1;
    const char *name = request_query(call, "vehicle");
    vehicle_info vehicle = {0};
    if (!read_grouping(call, query) || !query_span(call, &query->from_us, &query->to_us) ||
        !query_choice(call, "step", (const char *const[]){"minute", "hour", "day", NULL}, &step) ||
        (name && !request_vehicle(call, name, &vehicle)) ||
        !request_knows_group(call, request_query(call, "group")))
        return false;
    query->step = step < 0 ? 0 : STEPS[step];
    query->vehicle = vehicle.id;
    query->model = request_query(call, "model");
    query->version = request_query(call, "version");
    return true;
}

typedef struct {
    request *call;
    const char *group;
    const name_list *names;
} admission;

static bool admits(void *context, uint32_t vehicle)
{
    admission *self = context;
    return request_may_see(self->call, vehicle) &&
           (!self->group || name_list_in_group(self->names, vehicle, self->group));
}

static void reply_rows(request *call, const summary_query *query, const summary *found)
{
    buffer body = {0};
    buffer_printf(&body, "{\"rows\":[");
    for (size_t i = 0; i < found->rows.count; i++) {
        json_t *row =
            quality_row_json(request_services(call)->registry, query, found->rows.items[i]);
        buffer_printf(&body, i ? ",\n" : "\n");
        put_figures(&body, row);
        json_decref(row);
    }
    buffer_printf(&body, "\n]}\n");
    reply_bytes(call, HTTP_OK, "application/json", buffer_bytes(&body));
    buffer_free(&body);
}

static void reply_summary(request *call, history *store, summary_query query, int64_t worst)
{
    error err;
    admission allowed = {call, request_query(call, "group")};
    if (allowed.group &&
        !(allowed.names = name_index_take(request_services(call)->names, clock_boot_us(), &err))) {
        reply_error(call, HTTP_INTERNAL_ERROR, "%s", err.text);
        return;
    }
    if (allowed.group || token_is_limited(request_token(call))) {
        query.admits = admits;
        query.context = &allowed;
    }
    summary found;
    summary_result result = summary_read(&found, store, &query, &err);
    if (worst > 0)
        summary_keep_worst(&found, (size_t)worst);
    if (result == SUMMARY_OK)
        reply_rows(call, &query, &found);
    else
        reply_error(call, result == SUMMARY_FAILED ? HTTP_INTERNAL_ERROR : HTTP_BAD_REQUEST, "%s",
                    err.text);
    summary_free(&found);
    name_list_return(allowed.names);
}

void route_quality(request *call)
{
    summary_query query = {0};
    text_list signals = {0};
    int64_t worst = 0;
    history *store = NULL;
    if (read_query(call, &query) && query_texts(call, "signal", &signals) &&
        request_query_integer(call, "worst", 1, MAX_WORST, &worst) &&
        (store = open_history(call, query.vehicle))) {
        query.signals = patterns_of(&signals);
        reply_summary(call, store, query, worst);
    }
    history_close(store);
    text_list_free(&signals);
}

void route_quality_alerts(request *call)
{
    int64_t from_us, to_us;
    history *store = query_span(call, &from_us, &to_us) ? open_history(call, 0) : NULL;
    if (!store)
        return;
    json_t *alerts = quality_alerts_json(store, from_us, to_us);
    error err;
    if (history_check(store, &err))
        reply_figures(call, json_pack("{sO}", "alerts", alerts));
    else
        reply_error(call, HTTP_INTERNAL_ERROR, "%s", err.text);
    json_decref(alerts);
    history_close(store);
}

static bool read_day(request *call, int64_t *from_us)
{
    const char *text = request_query(call, "day");
    *from_us = time_floor(clock_utc_us(), DAY_US) - DAY_US;
    error err;
    if (text && !parse_time(text, from_us, &err))
        return reply_error(call, HTTP_BAD_REQUEST, "day: %s", err.text);
    *from_us = CLAMP(*from_us, -TIME_LIMIT_US, TIME_LIMIT_US);
    return true;
}

void route_quality_report(request *call)
{
    const services *parts = request_services(call);
    int as_text = 0;
    int64_t from_us;
    if (!query_choice(call, "format", (const char *const[]){"json", "text", NULL}, &as_text) ||
        !read_day(call, &from_us))
        return;
    history *store = open_history(call, 0);
    if (!store)
        return;
    history_close(store);
    error err;
    buffer text = {0};
    json_t *report = as_text ? NULL : quality_report_json(parts, from_us, from_us + DAY_US, &err);
    if (report)
        reply_figures(call, report);
    else if (as_text && quality_report_text(parts, from_us, from_us + DAY_US, &text, &err))
        reply_bytes(call, HTTP_OK, "text/plain; charset=utf-8", buffer_bytes(&text));
    else
        reply_error(call, HTTP_INTERNAL_ERROR, "%s", err.text);
    buffer_free(&text);
}
