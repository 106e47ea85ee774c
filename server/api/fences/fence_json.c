#include "server/api/fences/fence_json.h"

#include "server/fence/rings.h"
#include "server/text/json_values.h"

#include <math.h>
#include <stdlib.h>

json_t *fence_json(const named_fence *shown)
{
    static const char *const KINDS[] = {"area", "circle", "corridor"};
    const Saved__Fence *saved = shown->saved;
    json_t *object = json_pack("{so ss so so}", "name", json_text(shown->name), "kind",
                               KINDS[(unsigned)saved->kind % 3], "points",
                               json_count(fence_count_points(saved->outline)), "changed",
                               json_time(shown->changed_us));
    for (int rule = 0; rule < RULE_COUNT; rule++) {
        double value = shown->rules.of[rule];
        if (!isnan(value))
            json_object_set_new(object, FENCE_RULES[rule].name,
                                FENCE_RULES[rule].is_switch ? json_boolean(value == 1)
                                : value == floor(value)     ? json_count((uint64_t)value)
                                                            : json_real(value));
    }
    return object;
}

static json_t *points_json(const Wire__Fence__Ring *ring, bool is_closed)
{
    geo_place *points = ring_points(ring);
    size_t count = ring->n_steps / 2;
    points[count] = points[0];
    json_t *list = json_array();
    for (size_t i = 0; i < count + is_closed; i++)
        json_array_append_new(list, json_pack("[ff]", points[i].longitude, points[i].latitude));
    free(points);
    return list;
}

static json_t *polygons_json(const Wire__Fence *outline)
{
    json_t *polygons = json_array(), *polygon = NULL;
    for (size_t i = 0; i < outline->n_rings; i++) {
        if (!outline->rings[i]->is_hole)
            json_array_append_new(polygons, polygon = json_array());
        json_array_append_new(polygon, points_json(outline->rings[i], true));
    }
    return polygons;
}

static json_t *paths_json(const Saved__Fence *saved)
{
    json_t *paths = json_array();
    for (size_t i = 0; i < saved->n_paths; i++) {
        json_t *points = points_json(saved->paths[i], false);
        json_array_append(
            paths, saved->kind == SAVED__FENCE__KIND__CIRCLE ? json_array_get(points, 0) : points);
        json_decref(points);
    }
    return paths;
}

json_t *fence_feature_json(const named_fence *shown)
{
    static const char *const TYPES[] = {"Polygon", "Point", "LineString"};
    const Saved__Fence *saved = shown->saved;
    json_t *parts =
        saved->kind == SAVED__FENCE__KIND__AREA ? polygons_json(saved->outline) : paths_json(saved);
    bool is_single = json_array_size(parts) == 1;
    json_t *feature =
        json_pack("{ss so s{ss+ sO}}", "type", "Feature", "properties", fence_json(shown),
                  "geometry", "type", is_single ? "" : "Multi", TYPES[(unsigned)saved->kind % 3],
                  "coordinates", is_single ? json_array_get(parts, 0) : parts);
    json_decref(parts);
    return feature;
}
