/* Logs each change under its token's person, whatever the route, and reads that log. */
#include "common/base/log.h"
#include "server/api/data/query.h"
#include "server/api/request_state.h"
#include "server/api/routes.h"
#include "server/store/registry/change_log.h"
#include "server/text/json_values.h"

#include <string.h>

enum { DEFAULT_PAGE = 100, MAX_PAGE = 10000, MAX_ITEMS = 20, MAX_DEPTH = 4, MAX_DETAILS = 2000 };

/* Other text may hold a password or a key, and shows only as having been set. */
static bool is_harmless(const char *key)
{
    static const char *const KEYS[] = {"name",  "person",  "role",   "vehicle",    "vehicles",
                                       "group", "groups",  "driver", "plate",      "vin",
                                       "model", "note",    "from",   "expression", "run_on",
                                       "to",    "verdict", "expires"};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        if (strcmp(key, KEYS[i]) == 0)
            return true;
    return false;
}

static json_t *outline(const char *key, json_t *value, int depth) /* NOLINT(misc-no-recursion) */
{
    bool is_nested = json_is_object(value) || json_is_array(value);
    if (!is_nested && (!json_is_string(value) || is_harmless(key)))
        return json_incref(value);
    if (!is_nested || depth == MAX_DEPTH || strcmp(key, "geometry") == 0)
        return json_string("…");
    json_t *copy = json_is_object(value) ? json_object() : json_array(), *member;
    for (size_t i = 0; i < MIN(json_array_size(value), MAX_ITEMS); i++)
        json_array_append_new(copy, outline(key, json_array_get(value, i), depth + 1));
    if (json_array_size(value) > MAX_ITEMS)
        json_array_append_new(copy,
                              json_sprintf("and %zu more", json_array_size(value) - MAX_ITEMS));
    const char *name;
    json_object_foreach (value, name, member)
        if (json_object_size(copy) < MAX_ITEMS)
            json_object_set_new(copy, name, outline(name, member, depth + 1));
    return copy;
}

static char *describe(const request *call)
{
    json_t *given = request_form(call, false);
    if (json_is_object(call->parsed))
        json_object_update(given, call->parsed);
    else if (call->parsed)
        json_object_set(given, "items", call->parsed);
    char *text = NULL;
    for (int depth = 0; depth < MAX_DEPTH && (!text || strlen(text) > MAX_DETAILS); depth++) {
        json_t *details = outline("", given, depth);
        free(text);
        text = json_dumps(details, JSON_COMPACT);
        json_decref(details);
    }
    json_decref(given);
    return text;
}

/* Imports come in many requests that differ only in bytes, and make one line. */
void request_log_change(const request *call)
{
    if (call->route->role < ROLE_WRITE || strcmp(call->route->method, "GET") == 0 ||
        call->status >= HTTP_BAD_REQUEST)
        return;
    char *details = describe(call);
    logged_change change = {0,
                            clock_utc_us(),
                            call->token.person,
                            call->token.name,
                            call->route->method,
                            call->logged_path ? call->logged_path : call->path,
                            details && strlen(details) <= MAX_DETAILS ? details : "{}"};
    error err;
    if (registry_log_change(call->services->registry, &change, call->body.size && !call->parsed,
                            &err) != REGISTRY_OK)
        log_error("%s %s by %s is not in the log of changes: %s", change.method, change.path,
                  change.person, err.text);
    free(details);
}

void request_log_as(request *self, const char *path)
{
    self->logged_path = path;
}

static void add_change(void *list, const logged_change *change)
{
    json_array_append_new(
        list, json_pack("{sI so so so ss so so?}", "id", (json_int_t)change->id, "time",
                        json_time(change->time_us), "person", json_text(change->person), "token",
                        json_text(change->token), "method", change->method, "path",
                        json_text(change->path), "details", json_loads(change->details, 0, NULL)));
}

void route_list_changes(request *call)
{
    change_search search = {INT64_MAX, .person = request_query(call, "person")};
    int64_t limit = DEFAULT_PAGE;
    if (!request_query_integer(call, "limit", 1, MAX_PAGE, &limit) ||
        !request_query_integer(call, "before", 1, INT64_MAX, &search.before_id) ||
        !query_span(call, &search.from_us, &search.to_us))
        return;
    search.limit = (size_t)limit;
    json_t *list = json_array();
    error err;
    if (reply_unless_ok(
            call, registry_read_changes(call->services->registry, &search, add_change, list, &err),
            &err))
        reply_json(call, HTTP_OK,
                   json_pack("{sO sO?}", "changes", list, "next",
                             json_object_get(json_array_get(list, search.limit - 1), "id")));
    json_decref(list);
}
