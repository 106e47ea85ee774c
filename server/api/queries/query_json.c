#include "server/api/queries/query_json.h"

#include "common/config/quantity.h"
#include "server/text/json_values.h"

#include <math.h>

enum { MAX_VEHICLES = 10000, MAX_GROUPS = 100 };

static const char *const PLACES[] = {"auto", "server", NULL};

static json_t *json_seconds(uint64_t duration_us)
{
    return duration_us % SECOND_US ? json_real((double)duration_us / SECOND_US)
                                   : json_count(duration_us / SECOND_US);
}

static json_t *json_texts(char *const *texts, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_text(texts[i]));
    return list;
}

static json_t *capture_to_json(const Wire__QueryCapture *capture)
{
    if (!capture)
        return json_null();
    return json_pack("{so so so sb so}", "before_s", json_seconds(capture->before_us), "after_s",
                     json_seconds(capture->after_us), "signals",
                     json_texts(capture->signals, capture->n_signals), "frames", capture->frames,
                     "ids", json_text(capture->ids));
}

json_t *query_to_json(registry *fleet, const Saved__Query *saved)
{
    json_t *vehicles = json_array();
    vehicle_info vehicle;
    for (size_t i = 0; i < saved->n_vehicles; i++)
        if (registry_get_vehicle(fleet, saved->vehicles[i], &vehicle, &(error){0}) == REGISTRY_OK)
            json_array_append_new(vehicles, json_text(vehicle.name));
    const Wire__Query *definition = saved->definition;
    return json_pack("{so so sb so so ss so so so so}", "name", json_text(definition->name),
                     "expression", json_text(definition->expression), "paused", saved->is_paused,
                     "vehicles", vehicles, "groups", json_texts(saved->groups, saved->n_groups),
                     "run_on", PLACES[saved->stays_on_server != 0], "max_age_s",
                     json_seconds(definition->max_age_us), "cooldown_s",
                     json_seconds(definition->cooldown_us), "capture",
                     capture_to_json(definition->capture), "changed", json_time(saved->changed_us));
}

static bool read_seconds(request *call, const char *key, double seconds, uint64_t *duration_us)
{
    if (seconds < 0)
        return reply_error(call, HTTP_BAD_REQUEST, "%s: cannot be negative", key);
    *duration_us = (uint64_t)llround(MIN(seconds, 1e9) * SECOND_US);
    return true;
}

/* `list` may be NULL. */
static bool check_texts(request *call, const char *key, const json_t *list, size_t most)
{
    bool is_valid = !list || (json_is_array(list) && json_array_size(list) <= most);
    for (size_t i = 0; is_valid && i < json_array_size(list); i++)
        is_valid = json_is_string(json_array_get(list, i));
    return is_valid ||
           reply_error(call, HTTP_BAD_REQUEST, "%s: expected a list of up to %zu names", key, most);
}

static char *text_in(const json_t *list, size_t index)
{
    return (char *)json_string_value(json_array_get(list, index));
}

static bool read_capture(query_draft *self, request *call, json_t *object)
{
    if (!object || json_is_null(object))
        return true;
    Wire__QueryCapture *capture = self->definition.capture = &self->capture;
    wire__query_capture__init(capture);
    double before_s = 5, after_s = 5;
    json_t *signals = NULL;
    json_error_t problem;
    if (json_unpack_ex(object, &problem, 0, "{s?F s?F s?o s?b s?s !}", "before_s", &before_s,
                       "after_s", &after_s, "signals", &signals, "frames", &capture->frames, "ids",
                       &capture->ids) != 0)
        return reply_error(call, HTTP_BAD_REQUEST, "capture has the wrong form: %s", problem.text);
    if (!check_texts(call, "signals", signals, QUERY_MAX_CAPTURED_SIGNALS))
        return false;
    for (size_t i = 0; i < json_array_size(signals); i++)
        array_push(&self->signals, text_in(signals, i));
    capture->signals = self->signals.items;
    capture->n_signals = self->signals.count;
    if (!capture->n_signals && !capture->frames)
        return reply_error(call, HTTP_BAD_REQUEST, "capture: names neither signals nor frames");
    if (self->saved.stays_on_server)
        return reply_error(call, HTTP_BAD_REQUEST,
                           "a query that is kept on the server cannot capture: only a vehicle can");
    return read_seconds(call, "before_s", before_s, &capture->before_us) &&
           read_seconds(call, "after_s", after_s, &capture->after_us);
}

static bool read_targets(query_draft *self, request *call, json_t *vehicles, json_t *groups)
{
    if (!check_texts(call, "vehicles", vehicles, MAX_VEHICLES) ||
        !check_texts(call, "groups", groups, MAX_GROUPS))
        return false;
    for (size_t i = 0; i < json_array_size(vehicles); i++) {
        vehicle_info vehicle;
        if (!request_vehicle(call, text_in(vehicles, i), &vehicle))
            return false;
        array_push(&self->vehicles, vehicle.id);
    }
    if (self->vehicles.count > 1)
        qsort(self->vehicles.items, self->vehicles.count, sizeof(uint32_t), compare_vehicle_ids);
    for (size_t i = 0; i < json_array_size(groups); i++)
        array_push(&self->groups, text_in(groups, i));
    self->saved.vehicles = self->vehicles.items;
    self->saved.n_vehicles = self->vehicles.count;
    self->saved.groups = self->groups.items;
    self->saved.n_groups = self->groups.count;
    return true;
}

bool query_draft_read(query_draft *self, request *call, json_t *object)
{
    saved__query__init(&self->saved);
    wire__query__init(self->saved.definition = &self->definition);
    double max_age_s = (double)QUERY_DEFAULT_MAX_AGE_US / SECOND_US;
    double cooldown_s = (double)QUERY_DEFAULT_COOLDOWN_US / SECOND_US;
    const char *place = PLACES[0];
    json_t *vehicles = NULL, *groups = NULL, *capture = NULL, *changed = NULL;
    json_error_t problem;
    if (json_unpack_ex(object, &problem, 0, "{ss ss s?b s?o s?o s?s s?F s?F s?o s?o !}", "name",
                       &self->definition.name, "expression", &self->definition.expression, "paused",
                       &self->saved.is_paused, "vehicles", &vehicles, "groups", &groups, "run_on",
                       &place, "max_age_s", &max_age_s, "cooldown_s", &cooldown_s, "capture",
                       &capture, "changed", &changed) != 0)
        return reply_error(call, HTTP_BAD_REQUEST, "the body has the wrong form: %s", problem.text);
    error err;
    if (!parse_choice(place, PLACES, &self->saved.stays_on_server, &err))
        return reply_error(call, HTTP_BAD_REQUEST, "run_on: %s", err.text);
    return read_seconds(call, "max_age_s", max_age_s, &self->definition.max_age_us) &&
           read_seconds(call, "cooldown_s", cooldown_s, &self->definition.cooldown_us) &&
           read_capture(self, call, capture) && read_targets(self, call, vehicles, groups);
}

void query_draft_free(query_draft *self)
{
    free(self->groups.items);
    free(self->signals.items);
    free(self->vehicles.items);
}

const listed_query *request_listed_query(request *call, const query_edition *edition,
                                         const char *name)
{
    const listed_query *found = edition_find(edition, name);
    if (!found)
        reply_error(call, HTTP_NOT_FOUND, "no query is called \"%.100s\"", name);
    return found;
}
