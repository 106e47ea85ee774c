/* Tries a query on a vehicle's history, and stores nothing. */
#include "common/config/quantity.h"
#include "server/api/data/query.h"
#include "server/api/queries/query_json.h"
#include "server/api/routes.h"
#include "server/stream/archive/rerun.h"
#include "server/text/json_values.h"
#include "server/text/spelling.h"

enum { MAX_MATCHES = 10000 };

typedef struct {
    buffer out;
    size_t count;
    bool as_iso;
} trial;

static void put_match(void *context, const query_match *match)
{
    trial *self = context;
    if (++self->count > MAX_MATCHES)
        return;
    put_text(&self->out, self->count > 1 ? ",\n{\"time\":" : "\n{\"time\":");
    put_json_time(&self->out, match->event.time_us, self->as_iso);
    json_t *fields = json_object();
    for (size_t i = 0; i < EVENT_MAX_FIELDS && match->event.fields[i].name; i++)
        json_object_set_new(fields, match->event.fields[i].name,
                            json_text(match->event.fields[i].value));
    put_text(&self->out, ",\"fields\":");
    put_json(&self->out, fields);
    put_text(&self->out, "}");
}

static void reply_with_trial(request *call, trial *found, const query_group *group,
                             const rerun *run)
{
    json_t *missing = json_array();
    for (size_t i = 0; i < group->inputs.count; i++)
        if (!rerun_has_seen(run, (uint16_t)i))
            json_array_append_new(missing, json_text(group->inputs.items[i]));
    buffer_printf(&found->out,
                  "\n],\"more\":%s,\"missing\":", found->count > MAX_MATCHES ? "true" : "false");
    put_json(&found->out, missing);
    put_text(&found->out, "}\n");
    reply_bytes(call, HTTP_OK, "application/json", buffer_bytes(&found->out));
}

static void run_trial(request *call, const query *tried, const history_query *stretch)
{
    query_group group = {0};
    query_group_add(&group, tried);
    trial found = {.as_iso = stretch->as_iso};
    put_text(&found.out, "{\"matches\":[");
    rerun *run = rerun_open(&(rerun_order){stretch->store,
                                           stretch->catalogs,
                                           stretch->vehicle.id,
                                           &group,
                                           stretch->from_us,
                                           stretch->to_us - 1,
                                           {put_match, &found}});
    error err = {"the server is stopping"};
    scan_result result = SCAN_MORE;
    while (result == SCAN_MORE && found.count <= MAX_MATCHES)
        result = request_abandoned(call) ? SCAN_FAILED : rerun_step(run, &err);
    if (result == SCAN_FAILED)
        reply_error(call, HTTP_UNAVAILABLE, "%s", err.text);
    else
        reply_with_trial(call, &found, &group, run);
    rerun_close(run);
    buffer_free(&found.out);
    query_group_free(&group);
}

static bool query_duration(request *call, const char *name, uint64_t *duration_us)
{
    const char *text = request_query(call, name);
    int64_t parsed_us = (int64_t)*duration_us;
    error err;
    if (text && !parse_duration(text, &parsed_us, &err))
        return reply_error(call, HTTP_BAD_REQUEST, "%s: %s", name, err.text);
    *duration_us = (uint64_t)parsed_us;
    return true;
}

static bool read_definition(request *call, const query_edition *edition, Wire__Query *definition)
{
    const char *text = request_query(call, "expression"), *name = request_query(call, "query");
    if (!text == !name)
        return reply_error(call, HTTP_BAD_REQUEST, "expected one of expression and query");
    wire__query__init(definition);
    definition->name = "trial";
    definition->expression = (char *)text;
    definition->max_age_us = QUERY_DEFAULT_MAX_AGE_US;
    definition->cooldown_us = QUERY_DEFAULT_COOLDOWN_US;
    const listed_query *stored = name ? request_listed_query(call, edition, name) : NULL;
    if (stored)
        *definition = *stored->saved->definition;
    return (text || stored) && query_duration(call, "max_age", &definition->max_age_us) &&
           query_duration(call, "cooldown", &definition->cooldown_us);
}

void route_try_query(request *call)
{
    const services *parts = request_services(call);
    query_edition *edition = query_book_edition(parts->queries);
    Wire__Query definition;
    query *tried = NULL;
    history_query stretch = {0};
    error err;
    if (read_definition(call, edition, &definition) &&
        reply_unless_ok(call, query_compile(parts->registry, &definition, &tried, &err), &err) &&
        history_query_open(&stretch, call))
        run_trial(call, tried, &stretch);
    history_query_close(&stretch);
    query_free(tried);
    edition_return(edition);
}
