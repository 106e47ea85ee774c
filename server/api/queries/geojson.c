#include "server/api/queries/geojson.h"

#include "common/geo/fence.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum { MAX_NESTING = 8 };

typedef struct {
    fence_naming naming;
    fence_drafts *drafts;
    json_t *indexes; /* of the drafts, by their names in lower case */
    error *err;
} reader;

static bool is_type(const json_t *object, const char *type)
{
    const char *found = json_string_value(json_object_get(object, "type"));
    return found && strcasecmp(found, type) == 0;
}

static Wire__Fence *open_fence(reader *self, const char *name)
{
    char *key = text_copy(name);
    for (char *at = key; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (!json_object_get(self->indexes, key)) {
        Wire__Fence *added = memory_new(1, sizeof *added);
        wire__fence__init(added);
        added->name = text_copy(name);
        json_object_set_new_nocheck(self->indexes, key,
                                    json_integer((json_int_t)self->drafts->fences.count));
        array_push(&self->drafts->fences, added);
    }
    json_int_t index = json_integer_value(json_object_get(self->indexes, key));
    free(key);
    return self->drafts->fences.items[index];
}

/* Maps that scroll past longitude 180 give longitudes beyond it. */
static bool read_point(const json_t *point, int64_t at[2], error *err)
{
    const json_t *x = json_array_get(point, 0), *y = json_array_get(point, 1);
    if (!json_is_number(x) || !json_is_number(y))
        return error_set(err, "expected each point as [longitude, latitude]");
    double longitude = json_number_value(x), latitude = json_number_value(y);
    if (fabs(longitude) > 540 || fabs(latitude) > 90)
        return error_set(err, "[%.10g, %.10g] is no [longitude, latitude] in degrees (WGS 84)",
                         longitude, latitude);
    at[0] = llround(remainder(longitude, 360) * FENCE_UNITS_PER_DEGREE);
    at[1] = llround(latitude * FENCE_UNITS_PER_DEGREE);
    return true;
}

static bool read_ring(Wire__Fence *into, const json_t *points, bool is_hole, error *err)
{
    Wire__Fence__Ring *ring = memory_new(1, sizeof *ring);
    wire__fence__ring__init(ring);
    ring->is_hole = is_hole;
    ring->steps = memory_new(2 * json_array_size(points) + 1, sizeof *ring->steps);
    into->rings = memory_resize(into->rings, into->n_rings + 1, sizeof *into->rings);
    into->rings[into->n_rings++] = ring;
    size_t count = json_array_size(points);
    if (count > 1 && json_equal(json_array_get(points, 0), json_array_get(points, count - 1)))
        count--;
    int64_t last[2] = {0, 0}, at[2];
    for (size_t i = 0; i < count; i++) {
        if (!read_point(json_array_get(points, i), at, err))
            return false;
        ring->steps[ring->n_steps++] = at[0] - last[0];
        ring->steps[ring->n_steps++] = at[1] - last[1];
        memcpy(last, at, sizeof last);
    }
    return count >= 3 || error_set(err, "expected each ring as a list of at least three points");
}

static bool read_polygon(reader *self, const json_t *rings, const char *name)
{
    if (!name || !*name)
        return error_set(self->err,
                         "it has no property \"%.100s\"; name the fence, or the property that does",
                         self->naming.property);
    if (json_array_size(rings) == 0)
        return error_set(self->err, "expected a polygon's coordinates as a list of rings");
    Wire__Fence *into = open_fence(self, name);
    if (self->drafts->fences.count > GEOJSON_MAX_FENCES)
        return error_set(self->err, "a file has at most %d fences", GEOJSON_MAX_FENCES);
    if (into->n_rings + json_array_size(rings) > FENCE_MAX_POINTS / 3)
        return error_set(self->err, "a fence has at most %d points", FENCE_MAX_POINTS);
    for (size_t i = 0; i < json_array_size(rings); i++)
        if (!read_ring(into, json_array_get(rings, i), i > 0, self->err))
            return false;
    return true;
}

static bool read_geometry(reader *self, const json_t *geometry, const char *name, int depth)
{
    const json_t *coordinates = json_object_get(geometry, "coordinates");
    if (is_type(geometry, "Polygon"))
        return read_polygon(self, coordinates, name);
    bool is_collection = is_type(geometry, "GeometryCollection") && depth < MAX_NESTING;
    if (!is_collection && !is_type(geometry, "MultiPolygon")) {
        self->drafts->skipped++;
        return true;
    }
    const json_t *parts = is_collection ? json_object_get(geometry, "geometries") : coordinates;
    for (size_t i = 0; i < json_array_size(parts); i++)
        if (is_collection ? !read_geometry(self, json_array_get(parts, i), name, depth + 1)
                          : !read_polygon(self, json_array_get(parts, i), name))
            return false;
    return true;
}

/* Free it. NULL where it has none. */
static char *name_of(const reader *self, json_t *feature)
{
    if (self->naming.name)
        return text_copy(self->naming.name);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(feature, "properties"), key, value) {
        if (strcasecmp(key, self->naming.property) != 0)
            continue;
        if (json_is_string(value))
            return text_copy(json_string_value(value));
        if (json_is_number(value))
            return text_format("%.15g", json_number_value(value));
    }
    return NULL;
}

static bool read_feature(reader *self, json_t *feature)
{
    char *name = name_of(self, feature);
    const json_t *geometry =
        is_type(feature, "Feature") ? json_object_get(feature, "geometry") : feature;
    bool ok = read_geometry(self, geometry, name, 0);
    free(name);
    return ok;
}

bool geojson_read_fences(json_t *document, fence_naming naming, fence_drafts *drafts, error *err)
{
    reader self = {naming, drafts, json_object(), err};
    const json_t *features = json_object_get(document, "features");
    bool ok = features || read_feature(&self, document);
    for (size_t i = 0; ok && i < json_array_size(features); i++)
        ok = read_feature(&self, json_array_get(features, i)) ||
             error_prefix(err, "feature %zu", i + 1);
    json_decref(self.indexes);
    return ok && (drafts->fences.count > 0 ||
                  error_set(err, "expected GeoJSON with a Polygon or MultiPolygon; for a circle, "
                                 "use distance() in the query"));
}

void fence_drafts_free(fence_drafts *self)
{
    for (size_t i = 0; i < self->fences.count; i++) {
        Wire__Fence *draft = self->fences.items[i];
        for (size_t ring = 0; ring < draft->n_rings; ring++) {
            free(draft->rings[ring]->steps);
            free(draft->rings[ring]);
        }
        free(draft->rings);
        free(draft->name);
        free(draft);
    }
    free(self->fences.items);
}
