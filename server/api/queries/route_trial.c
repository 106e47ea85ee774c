/* Tries a query on a vehicle's history, and stores nothing. */
#include "server/api/data/query.h"
#include "server/api/data/spelling.h"
#include "server/api/json_values.h"
#include "server/api/queries/query_json.h"
#include "server/api/routes.h"
#include "server/stream/archive/rerun.h"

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

static void try_object(request *call, json_t *object)
{
    query_draft draft = {0};
    query *tried = NULL;
    history_query stretch = {0};
    error err;
    if (query_draft_read(&draft, call, object) &&
        reply_unless_ok(
            call, query_compile(request_services(call)->registry, &draft.definition, &tried, &err),
            &err) &&
        history_query_open(&stretch, call))
        run_trial(call, tried, &stretch);
    history_query_close(&stretch);
    query_free(tried);
    query_draft_free(&draft);
}

void route_try_query(request *call)
{
    json_t *body = NULL;
    if (!request_unpack(call, "o", &body))
        return;
    if (!json_object_get(body, "name"))
        json_object_set_new(body, "name", json_string("trial"));
    try_object(call, body);
}
