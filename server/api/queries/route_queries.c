/* Lists, adds, changes and removes queries. */
#include "server/api/queries/change.h"
#include "server/api/queries/query_json.h"
#include "server/api/routes.h"

void route_list_queries(request *call)
{
    const services *parts = request_services(call);
    query_edition *edition = query_book_edition(parts->queries);
    json_t *list = json_array();
    for (size_t i = 0; i < edition->queries.count; i++)
        json_array_append_new(list,
                              query_to_json(parts->registry, edition->queries.items[i].saved));
    edition_return(edition);
    reply_json(call, HTTP_OK, json_pack("{so}", "queries", list));
}

void route_get_query(request *call)
{
    const services *parts = request_services(call);
    query_edition *edition = query_book_edition(parts->queries);
    const listed_query *found = request_listed_query(call, edition, request_path(call, "query"));
    if (found)
        reply_json(call, HTTP_OK, query_to_json(parts->registry, found->saved));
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
    if (query_draft_read(&draft, call, whole) && query_change_begin(call)) {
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
    if (request_unpack(call, "o", &body) && check_groups(call, json_object_get(body, "groups")))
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
    if (old && request_unpack(call, "o", &changes) &&
        check_groups(call, json_object_get(changes, "groups")))
        change_query(call, old->saved, changes);
    edition_return(edition);
}

void route_remove_query(request *call)
{
    query_book *book = request_services(call)->queries;
    error err;
    if (query_change_begin(call) &&
        query_change_end(call, query_book_remove(book, request_path(call, "query"), &err), &err))
        reply_json(call, HTTP_OK, json_object());
}
