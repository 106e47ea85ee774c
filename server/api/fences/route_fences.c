/* Lists, stores and removes fences. A name may hold a slash, so it is no part of a path. */
#include "common/config/quantity.h"
#include "common/geo/fence_edges.h"
#include "common/signal/text.h"
#include "server/api/fences/fence_json.h"
#include "server/api/fences/place.h"
#include "server/api/queries/change.h"
#include "server/api/routes.h"
#include "server/api/tracking/box.h"
#include "server/fence/book.h"
#include "server/fence/geojson.h"
#include "server/news.h"
#include "server/query/book.h"
#include "server/stream/recompute.h"
#include "server/text/json_values.h"

#include <math.h>

typedef struct {
    int as_geojson;
    const char *name;
    bool by_place, by_zone, is_zone;
    geo_place place;
    map_box box;
    int64_t limit;
} fence_choice;

static bool request_choice(request *call, fence_choice *choice)
{
    static const char *const FORMATS[] = {"json", "geojson", NULL};
    const char *format = request_query(call, "format");
    *choice = (fence_choice){
        .name = request_query(call, "name"),
        .by_place = request_query(call, "lat") || request_query(call, "lon"),
        .by_zone = request_query(call, "zone") != NULL,
        .limit = INT32_MAX,
    };
    error err;
    if (format && !parse_choice(format, FORMATS, &choice->as_geojson, &err))
        return reply_error(call, HTTP_BAD_REQUEST, "format: %s", err.text);
    return request_query_switch(call, "zone", &choice->is_zone) &&
           request_box(call, &choice->box) &&
           request_query_integer(call, "limit", 1, INT32_MAX, &choice->limit) &&
           (!choice->by_place || request_place(call, &choice->place));
}

static bool overlaps(geo_box area, map_box view)
{
    double east = view.east + (view.east < view.west ? 360 : 0);
    double apart = remainder((area.west + area.east - view.west - east) / 2, 360);
    return area.south <= view.north && area.north >= view.south &&
           fabs(apart) <= (area.east - area.west + east - view.west) / 2;
}

static bool is_chosen(const named_fence *next, const fence_choice *choice)
{
    return overlaps(fence_bounds(next->area), choice->box) &&
           (!choice->by_zone || fence_is_zone(&next->rules) == choice->is_zone) &&
           (!choice->by_place ||
            fence_contains(next->area, choice->place.latitude, choice->place.longitude));
}

/* Fence by fence, since a tree of all their points would take many times the text's size. */
static void reply_fences(request *call, const fence_set *fences, const named_fence *only,
                         const fence_choice *choice)
{
    buffer body = {0};
    buffer_printf(&body, "{%s:[",
                  choice->as_geojson ? "\"type\":\"FeatureCollection\",\"features\""
                                     : "\"fences\"");
    const named_fence *next = NULL;
    for (size_t i = 0, count = 0; count < (size_t)choice->limit && (next = fence_set_at(fences, i));
         i++) {
        if ((only && next != only) || !is_chosen(next, choice))
            continue;
        json_t *shown = choice->as_geojson ? fence_feature_json(next) : fence_json(next);
        char *text = json_dumps(shown, JSON_COMPACT | JSON_REAL_PRECISION(10));
        buffer_printf(&body, "%s%s\n", count++ ? "," : "", text);
        free(text);
        json_decref(shown);
    }
    buffer_printf(&body, "]}\n");
    reply_bytes(call, HTTP_OK, choice->as_geojson ? "application/geo+json" : "application/json",
                buffer_bytes(&body));
    buffer_free(&body);
}

static fence_set *take_fences(const request *call)
{
    return fence_shelf_take(fence_book_shelf(request_services(call)->fences));
}

void route_list_fences(request *call)
{
    fence_choice choice;
    if (!request_choice(call, &choice))
        return;
    fence_set *fences = take_fences(call);
    const named_fence *only = choice.name ? fence_set_find(fences, fence_key(choice.name)) : NULL;
    if (choice.name && !only)
        reply_error(call, HTTP_NOT_FOUND, "no fence is called \"%s\"", choice.name);
    else
        reply_fences(call, fences, only, &choice);
    fence_set_return(fences);
}

static bool end_change(request *call, registry_result result, error *err)
{
    if (result == REGISTRY_OK && !news_announce(request_services(call), NEWS_FENCES, 0, err))
        result = REGISTRY_FAILED;
    return query_change_end(call, result, err);
}

static bool recompute_fleet(request *call, int64_t since_us)
{
    const services *parts = request_services(call);
    uint32_t count = registry_count_vehicles(parts->registry);
    uint32_t *ids = memory_new(count + 1, sizeof *ids);
    for (uint32_t i = 0; i < count; i++)
        ids[i] = i + 1;
    error err;
    bool ok = recompute_vehicles(parts->journal, ids, count, since_us, INT64_MAX, &err);
    free(ids);
    return ok || reply_error(call, HTTP_UNAVAILABLE,
                             "the fences are stored, but history is not recomputed: %s", err.text);
}

/* The names of the fences that these would replace. */
static json_t *namesakes_json(const request *call, const fence_drafts *drafts)
{
    fence_set *fences = take_fences(call);
    json_t *names = json_array();
    for (size_t i = 0; i < drafts->fences.count; i++) {
        const char *name = drafts->fences.items[i]->outline->name;
        if (fence_set_find(fences, fence_key(name)))
            json_array_append_new(names, json_text(name));
    }
    fence_set_return(fences);
    return names;
}

static void store_fences(request *call, const fence_drafts *drafts, int64_t since_us)
{
    json_auto_t *replaced = namesakes_json(call, drafts);
    error err;
    registry_result result =
        query_book_put_fences(request_services(call)->queries, drafts->fences.items,
                              drafts->fences.count, clock_utc_us(), &err);
    if (!end_change(call, result, &err) ||
        (since_us != INT64_MAX && !recompute_fleet(call, since_us)))
        return;
    fence_set *fences = take_fences(call);
    json_t *list = json_array();
    for (size_t i = 0; i < drafts->fences.count; i++) {
        const named_fence *stored =
            fence_set_find(fences, fence_key(drafts->fences.items[i]->outline->name));
        if (stored)
            json_array_append_new(list, fence_json(stored));
    }
    fence_set_return(fences);
    reply_json(call, HTTP_OK,
               json_pack("{so sO so}", "fences", list, "replaced", replaced, "skipped",
                         json_count(drafts->skipped)));
}

static bool request_options(request *call, geojson_options *options)
{
    const char *property = request_query(call, "name_property");
    *options = (geojson_options){request_query(call, "name"), property ? property : "name",
                                 fence_rules_unset()};
    error err;
    for (fence_rule rule = 0; rule < RULE_COUNT; rule++) {
        const char *text = request_query(call, FENCE_RULES[rule].name);
        if (text && !fence_rules_set(&options->rules, rule, text, &err))
            return reply_error(call, HTTP_BAD_REQUEST, "%s", err.text);
    }
    return true;
}

void route_put_fences(request *call)
{
    json_t *document = NULL;
    geojson_options options;
    if (!request_options(call, &options) || !request_unpack(call, "o", &document))
        return;
    fence_drafts drafts = {0};
    const char *since = request_query(call, "since");
    int64_t since_us = INT64_MAX;
    error err;
    if (since && !parse_time(since, &since_us, &err))
        reply_error(call, HTTP_BAD_REQUEST, "since: %s", err.text);
    else if (!geojson_read_fences(document, &options, &drafts, &err))
        reply_error(call, HTTP_BAD_REQUEST, "%s", err.text);
    else if (query_change_begin(call))
        store_fences(call, &drafts, since_us);
    fence_drafts_free(&drafts);
}

void route_remove_fence(request *call)
{
    query_book *book = request_services(call)->queries;
    const char *name = request_query(call, "name");
    error err;
    if (!name)
        reply_error(call, HTTP_BAD_REQUEST, "name: expected the fence to remove");
    else if (query_change_begin(call) &&
             end_change(call, query_book_remove_fence(book, name, &err), &err))
        reply_json(call, HTTP_OK, json_object());
}
