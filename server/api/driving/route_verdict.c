/* An operator confirms or dismisses an event. The verdict and the lesson commit together. */
#include "server/api/routes.h"

#include "common/config/quantity.h"
#include "server/api/data/query.h"
#include "server/api/driving/fleet_event.h"

#include <endian.h>

typedef struct {
    history *store;
    uint64_t id;
    fleet_event event;
} event_search;

static bool take_event(void *context, const judged_event *judged)
{
    event_search *self = context;
    if (judged->event.id == self->id)
        fleet_event_open(&self->event, self->store, judged);
    return judged->event.id != self->id;
}

static bool read_id(request *call, uint64_t *id)
{
    size_t size = 0;
    bool ok = hex_parse(request_path(call, "event"), (uint8_t *)id, sizeof *id, &size);
    *id = be64toh(*id);
    return (ok && size == sizeof *id) ||
           reply_error(call, HTTP_BAD_REQUEST, "an event's id has 16 hex digits, not \"%.40s\"",
                       request_path(call, "event"));
}

static bool read_verdict(request *call, int *verdict)
{
    const char *text = NULL;
    error err;
    return request_unpack(call, "{s:s!}", "verdict", &text) &&
           (parse_choice(text, VERDICT_NAMES, verdict, &err) ||
            reply_error(call, HTTP_BAD_REQUEST, "verdict: %s", err.text));
}

static void judge(history *store, fleet_event *event, event_verdict verdict, relevance *model)
{
    judged_event *judged = &event->judged;
    const learner_row row = relevance_row(model);
    history_get_learner(store, &row);
    if (verdict == judged->verdict)
        return;
    event_traits traits = fleet_event_traits(event);
    if (judged->verdict != VERDICT_NONE)
        relevance_unlearn(model, &traits, judged->verdict == VERDICT_CONFIRMED);
    if (verdict != VERDICT_NONE)
        relevance_learn(model, &traits, verdict == VERDICT_CONFIRMED, !judged->was_judged);
    judged->verdict = verdict;
    history_put_verdict(store, &judged->event, verdict);
    history_put_learner(store, &row, clock_utc_us());
}

void route_verdict(request *call)
{
    event_search search = {0};
    history_query query = {0};
    int verdict = 0;
    if (!read_id(call, &search.id) || !read_verdict(call, &verdict) ||
        !history_query_open(&query, call))
        return;
    history *store = search.store = query.store;
    relevance *model = memory_new(1, sizeof *model);
    int64_t time_us = 0;
    bool exists = history_find_event_time(store, query.vehicle.id, search.id, &time_us);
    history_begin(store);
    history_lock_vehicle(store, query.vehicle.id);
    history_lock_learners(store);
    if (exists)
        history_read_newest_events(store, query.vehicle.id, time_us,
                                   &(stored_event){.time_us = time_us + 1}, take_event, &search);
    buffer out = {0};
    if (search.event.body) {
        fleet_event_situate(&search.event, store, &request_services(call)->apps.directory);
        judge(store, &search.event, (event_verdict)verdict, model);
        fleet_event_put(&search.event, query.vehicle.name, model, &out);
    }
    error err;
    if (!history_commit(store, &err))
        reply_error(call, HTTP_INTERNAL_ERROR, "%s", err.text);
    else if (!search.event.body)
        reply_error(call, HTTP_NOT_FOUND, "%s has no event %s", query.vehicle.name,
                    request_path(call, "event"));
    else
        reply_bytes(call, HTTP_OK, "application/json", buffer_bytes(&out));
    buffer_free(&out);
    free(model);
    fleet_event_close(&search.event);
    history_query_close(&query);
}
