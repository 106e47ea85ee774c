/* Lists, stores and removes fences. A name may hold a slash, so it is no part of a path. */
#include "server/api/json_values.h"
#include "server/api/queries/change.h"
#include "server/api/queries/geojson.h"
#include "server/api/routes.h"
#include "server/query/book.h"

static json_t *fence_json(const char *name, uint64_t points, int64_t changed_us)
{
    return json_pack("{so so so}", "name", json_text(name), "points", json_count(points), "changed",
                     json_time(changed_us));
}

void route_list_fences(request *call)
{
    fence_info_list fences = {0};
    error err;
    if (reply_unless_ok(call, registry_list_fences(request_services(call)->registry, &fences, &err),
                        &err)) {
        json_t *list = json_array();
        for (const fence_info *at = fences.items; at < fences.items + fences.count; at++)
            json_array_append_new(list, fence_json(at->name, (uint64_t)at->points, at->changed_us));
        reply_json(call, HTTP_OK, json_pack("{so}", "fences", list));
    }
    free(fences.items);
}

static void store_fences(request *call, const fence_drafts *drafts)
{
    int64_t now_us = clock_utc_us();
    Wire__Fence *const *shapes = drafts->fences.items;
    error err;
    registry_result result = query_book_put_fences(request_services(call)->queries, shapes,
                                                   drafts->fences.count, now_us, &err);
    if (!query_change_end(call, result, &err))
        return;
    json_t *list = json_array();
    for (size_t i = 0; i < drafts->fences.count; i++)
        json_array_append_new(list,
                              fence_json(shapes[i]->name, fence_count_points(shapes[i]), now_us));
    reply_json(call, HTTP_OK,
               json_pack("{so so}", "fences", list, "skipped", json_count(drafts->skipped)));
}

void route_put_fences(request *call)
{
    json_t *document = NULL;
    if (!request_unpack(call, "o", &document))
        return;
    const char *property = request_query(call, "name_property");
    fence_naming naming = {request_query(call, "name"), property ? property : "name"};
    fence_drafts drafts = {0};
    error err;
    if (!geojson_read_fences(document, naming, &drafts, &err))
        reply_error(call, HTTP_BAD_REQUEST, "%s", err.text);
    else if (query_change_begin(call))
        store_fences(call, &drafts);
    fence_drafts_free(&drafts);
}

void route_remove_fence(request *call)
{
    query_book *book = request_services(call)->queries;
    const char *name = request_query(call, "name");
    error err;
    if (!name)
        reply_error(call, HTTP_BAD_REQUEST, "name: expected the fence to remove");
    else if (reply_unless_ok(call, query_book_remove_fence(book, name, &err), &err))
        reply_json(call, HTTP_OK, json_object());
}
