/* Lists, adds, changes and removes queries. */
#include "server/api/queries/change.h"
#include "server/api/queries/query_json.h"
#include "server/api/routes.h"

/* A limited token sees only the queries that are for the whole fleet or for vehicles of its own. */
static json_t *visible_query(request *call, const Saved__Query *saved)
{
    Saved__Query shown = *saved;
    shown.vehicles = memory_new(saved->n_vehicles + 1, sizeof *shown.vehicles);
    shown.n_vehicles = 0;
    for (size_t i = 0; i < saved->n_vehicles; i++)
        if (request_may_see(call, saved->vehicles[i]))
            shown.vehicles[shown.n_vehicles++] = saved->vehicles[i];
    shown.groups = (char **)memory_new(saved->n_groups + 1, sizeof *shown.groups);
    shown.n_groups = 0;
    for (size_t i = 0; i < saved->n_groups; i++)
        if (!token_is_limited(request_token(call)) ||
            request_next_vehicle(call, "", saved->groups[i], &(vehicle_info){0}, &(error){0}) ==
                REGISTRY_OK)
            shown.groups[shown.n_groups++] = saved->groups[i];
    bool is_visible =
        shown.n_vehicles + shown.n_groups > 0 || saved->n_vehicles + saved->n_groups == 0;
    json_t *object = is_visible ? query_to_json(request_services(call)->registry, &shown) : NULL;
    free(shown.vehicles);
    free((void *)shown.groups);
    return object;
}

static bool may_change(request *call, const Saved__Query *saved)
{
    return saved->stays_on_server ||
           request_has_role(call, ROLE_ADMIN, "a query that may run on vehicles");
}

void route_list_queries(request *call)
{
    const services *parts = request_services(call);
    query_edition *edition = query_book_edition(parts->queries);
    json_t *list = json_array();
    for (size_t i = 0; i < edition->queries.count; i++)
        json_array_append_new(list, visible_query(call, edition->queries.items[i].saved));
    edition_return(edition);
    reply_json(call, HTTP_OK, json_pack("{so}", "queries", list));
}

void route_get_query(request *call)
{
    const services *parts = request_services(call);
    query_edition *edition = query_book_edition(parts->queries);
    const listed_query *found = request_listed_query(call, edition, request_path(call, "query"));
    json_t *shown = found ? visible_query(call, found->saved) : NULL;
    if (shown)
        reply_json(call, HTTP_OK, shown);
    else if (found)
        reply_error(call, HTTP_NOT_FOUND, "the query is for none of this token's vehicles");
    edition_return(edition);
}

/* A misspelt group would leave the query silent for ever. */
static bool check_groups(request *call, const json_t *groups)
{
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const char *name = json_string_value(json_array_get(groups, i));
        vehicle_info first;
        if (name && registry_next_vehicle(request_services(call)->registry, "", name, &first,
                                          &(error){0}) == REGISTRY_NOT_FOUND)
            return reply_error(call, HTTP_NOT_FOUND, "no vehicle is in the group \"%.100s\"", name);
    }
    return true;
}

static void put_query(request *call, json_t *whole, int64_t replaced_us)
{
    const services *parts = request_services(call);
    query_draft draft = {0};
    if (query_draft_read(&draft, call, whole) && may_change(call, &draft.saved) &&
        query_change_begin(call)) {
        draft.saved.changed_us = MAX(clock_utc_us(), replaced_us + 1);
        error err;
        if (query_change_end(call, query_book_put(parts->queries, &draft.saved, replaced_us, &err),
                             &err))
            reply_json(call, replaced_us ? HTTP_OK : HTTP_CREATED,
                       query_to_json(parts->registry, &draft.saved));
    }
    query_draft_free(&draft);
}

void route_add_query(request *call)
{
    json_t *body = NULL;
    if (!request_unpack(call, "o", &body) || !check_groups(call, json_object_get(body, "groups")))
        return;
    if (request_token(call)->role < ROLE_ADMIN && !json_object_get(body, "run_on") &&
        !json_is_object(json_object_get(body, "capture")))
        json_object_set_new(body, "run_on", json_string("server"));
    put_query(call, body, 0);
}

static void change_query(request *call, const Saved__Query *old, json_t *changes)
{
    json_t *whole = query_to_json(request_services(call)->registry, old);
    json_t *name = json_object_get(changes, "name");
    if (name && !json_equal(name, json_object_get(whole, "name")))
        reply_error(call, HTTP_BAD_REQUEST, "name: a query cannot be renamed; add another");
    else if (json_object_update_recursive(whole, changes) != 0)
        reply_error(call, HTTP_BAD_REQUEST, "the body has the wrong form: expected an object");
    else
        put_query(call, whole, old->changed_us);
    json_decref(whole);
}

void route_change_query(request *call)
{
    query_edition *edition = query_book_edition(request_services(call)->queries);
    const listed_query *old = request_listed_query(call, edition, request_path(call, "query"));
    json_t *changes = NULL;
    if (old && may_change(call, old->saved) && request_unpack(call, "o", &changes) &&
        check_groups(call, json_object_get(changes, "groups")))
        change_query(call, old->saved, changes);
    edition_return(edition);
}

void route_remove_query(request *call)
{
    query_book *book = request_services(call)->queries;
    query_edition *edition = query_book_edition(book);
    const listed_query *old = request_listed_query(call, edition, request_path(call, "query"));
    bool is_allowed = old && may_change(call, old->saved);
    edition_return(edition);
    error err;
    if (is_allowed && query_change_begin(call) &&
        query_change_end(call, query_book_remove(book, request_path(call, "query"), &err), &err))
        reply_json(call, HTTP_OK, json_object());
}
