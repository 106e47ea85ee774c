#include "server/fence/geojson.h"

#include "common/geo/fence.h"
#include "server/fence/outline.h"
#include "server/fence/rings.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum { MAX_NESTING = 8 };

typedef struct {
    const geojson_options *options;
    fence_drafts *drafts;
    json_t *indexes; /* of the drafts, by their names in lower case */
    error *err;

    char *name; /* of the feature being read; may be NULL */
    fence_rules rules;
} reader;

static bool is_type(const json_t *object, const char *type)
{
    const char *found = json_string_value(json_object_get(object, "type"));
    return found && strcasecmp(found, type) == 0;
}

static Saved__Fence *fence_new_draft(const char *name, Saved__Fence__Kind kind,
                                     const fence_rules *rules)
{
    Saved__Fence *draft = memory_new(1, sizeof *draft);
    saved__fence__init(draft);
    draft->outline = memory_new(1, sizeof *draft->outline);
    wire__fence__init(draft->outline);
    draft->outline->name = text_copy(name);
    draft->kind = kind;
    draft->rules = memory_copy(rules->of, sizeof rules->of);
    draft->n_rules = RULE_COUNT;
    return draft;
}

static Saved__Fence *find_or_add(reader *self, Saved__Fence__Kind kind, const fence_rules *rules)
{
    char *key = text_copy(self->name);
    for (char *at = key; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (!json_object_get(self->indexes, key)) {
        json_object_set_new_nocheck(self->indexes, key,
                                    json_integer((json_int_t)self->drafts->fences.count));
        array_push(&self->drafts->fences, fence_new_draft(self->name, kind, rules));
    }
    json_int_t index = json_integer_value(json_object_get(self->indexes, key));
    free(key);
    return self->drafts->fences.items[index];
}

static bool open_fence(reader *self, Saved__Fence__Kind kind, Saved__Fence **into)
{
    if (!self->name || !*self->name)
        return error_set(self->err,
                         "it has no property \"%.100s\"; name the fence, or the property that does",
                         self->options->property);
    fence_rules rules = self->rules;
    if (kind != SAVED__FENCE__KIND__CIRCLE)
        rules.of[RULE_RADIUS_M] = NAN;
    if (kind != SAVED__FENCE__KIND__CORRIDOR)
        rules.of[RULE_WIDTH_M] = NAN;
    *into = find_or_add(self, kind, &rules);
    for (int rule = 0; rule < RULE_COUNT; rule++)
        if ((*into)->rules[rule] != rules.of[rule] &&
            !(isnan((*into)->rules[rule]) && isnan(rules.of[rule])))
            return error_set(self->err, "the parts of the fence \"%.100s\" differ in %s",
                             self->name, (*into)->kind != kind ? "kind" : FENCE_RULES[rule].name);
    if (self->drafts->fences.count > GEOJSON_MAX_FENCES)
        return error_set(self->err, "a file has at most %d fences", GEOJSON_MAX_FENCES);
    return (*into)->outline->n_rings + (*into)->n_paths < FENCE_MAX_POINTS / 3 ||
           error_set(self->err, "a fence has at most %d points", FENCE_MAX_POINTS);
}

/* Maps that scroll past longitude 180 give longitudes beyond it. */
static bool read_point(const json_t *point, geo_place *at, error *err)
{
    const json_t *x = json_array_get(point, 0), *y = json_array_get(point, 1);
    if (!json_is_number(x) || !json_is_number(y))
        return error_set(err, "expected each point as [longitude, latitude]");
    *at = (geo_place){json_number_value(y), json_number_value(x)};
    return (fabs(at->longitude) <= 540 && fabs(at->latitude) <= 90) ||
           error_set(err, "[%.10g, %.10g] is no [longitude, latitude] in degrees (WGS 84)",
                     at->longitude, at->latitude);
}

static bool read_points(const json_t *list, size_t count, bool is_hole, Wire__Fence__Ring ***rings,
                        size_t *ring_count, error *err)
{
    if (count > FENCE_MAX_POINTS)
        return error_set(err, "a fence has at most %d points", FENCE_MAX_POINTS);
    geo_place *points = memory_new(count, sizeof *points);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = read_point(json_array_get(list, i), &points[i], err);
    if (ok)
        rings_append(rings, ring_count, points, count, is_hole);
    free(points);
    return ok;
}

static bool read_polygon(reader *self, const json_t *rings)
{
    if (json_array_size(rings) == 0)
        return error_set(self->err, "expected a polygon's coordinates as a list of rings");
    for (size_t i = 0; i < json_array_size(rings); i++) {
        const json_t *ring = json_array_get(rings, i);
        size_t count = json_array_size(ring);
        if (count > 1 && json_equal(json_array_get(ring, 0), json_array_get(ring, count - 1)))
            count--;
        if (count < 3)
            return error_set(self->err, "expected each ring as a list of at least three points");
        Saved__Fence *into = NULL;
        if (!open_fence(self, SAVED__FENCE__KIND__AREA, &into) ||
            !read_points(ring, count, i > 0, &into->outline->rings, &into->outline->n_rings,
                         self->err))
            return false;
    }
    return true;
}

static bool read_circle(reader *self, const json_t *point)
{
    Saved__Fence *into = NULL;
    geo_place centre;
    if (!open_fence(self, SAVED__FENCE__KIND__CIRCLE, &into) ||
        !read_point(point, &centre, self->err))
        return false;
    rings_append(&into->paths, &into->n_paths, &centre, 1, false);
    return true;
}

static bool read_corridor(reader *self, const json_t *line)
{
    Saved__Fence *into = NULL;
    if (json_array_size(line) < 2)
        return error_set(self->err, "expected a line as a list of at least two points");
    return open_fence(self, SAVED__FENCE__KIND__CORRIDOR, &into) &&
           read_points(line, json_array_size(line), false, &into->paths, &into->n_paths, self->err);
}

static const struct {
    const char *single, *multiple;
    fence_rule needs; /* RULE_COUNT for none */
    bool (*read)(reader *self, const json_t *coordinates);
} SHAPES[] = {
    {"Polygon", "MultiPolygon", RULE_COUNT, read_polygon},
    {"Point", "MultiPoint", RULE_RADIUS_M, read_circle},
    {"LineString", "MultiLineString", RULE_WIDTH_M, read_corridor},
};

static bool read_geometry(reader *self, const json_t *geometry, int depth)
{
    bool ok = true;
    if (is_type(geometry, "GeometryCollection") && depth < MAX_NESTING) {
        const json_t *parts = json_object_get(geometry, "geometries");
        for (size_t i = 0; ok && i < json_array_size(parts); i++)
            ok = read_geometry(self, json_array_get(parts, i), depth + 1);
        return ok;
    }
    const json_t *coordinates = json_object_get(geometry, "coordinates");
    for (size_t shape = 0; shape < COUNT_OF(SHAPES); shape++) {
        bool is_single = is_type(geometry, SHAPES[shape].single);
        if (!is_single && !is_type(geometry, SHAPES[shape].multiple))
            continue;
        if ((SHAPES[shape].needs != RULE_COUNT && isnan(self->rules.of[SHAPES[shape].needs])) ||
            (!is_single && json_array_size(coordinates) == 0)) {
            self->drafts->skipped++;
            return true;
        }
        if (is_single)
            return SHAPES[shape].read(self, coordinates);
        for (size_t i = 0; ok && i < json_array_size(coordinates); i++)
            ok = SHAPES[shape].read(self, json_array_get(coordinates, i));
        return ok;
    }
    if (is_type(geometry, "GeometryCollection"))
        return error_set(self->err, "collections nest at most %d deep", MAX_NESTING);
    const char *type = json_string_value(json_object_get(geometry, "type"));
    self->drafts->skipped++;
    return !json_is_object(geometry) ||
           error_set(self->err,
                     "expected a GeoJSON type such as Feature or Polygon, got \"%.100s\"",
                     type ? type : "");
}

/* Without the spaces round it; free it. NULL where the feature has none, or an empty one. */
static char *property_text(json_t *feature, const char *name)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(feature, "properties"), key, value) {
        if (strcasecmp(key, name) != 0)
            continue;
        if (json_is_number(value))
            return text_format("%.15g", json_number_value(value));
        if (json_is_boolean(value))
            return text_copy(json_is_true(value) ? "true" : "false");
        const char *text = json_is_string(value) ? json_string_value(value) : "";
        text += strspn(text, " ");
        size_t length = strlen(text);
        while (length > 0 && text[length - 1] == ' ')
            length--;
        if (length > 0)
            return text_copy_n(text, length);
    }
    return NULL;
}

static bool read_rule(reader *self, json_t *feature, fence_rule rule)
{
    char *text = property_text(feature, FENCE_RULES[rule].name);
    if (!text && rule == RULE_RADIUS_M)
        text = property_text(feature, "radius"); /* as web maps save a circle */
    /* Many files have a property "zone" that is a name or a number. */
    bool is_ours = text && (!FENCE_RULES[rule].is_switch || strcasecmp(text, "true") == 0 ||
                            strcasecmp(text, "false") == 0);
    bool ok = !is_ours || fence_rules_set(&self->rules, rule, text, self->err);
    free(text);
    return ok;
}

static bool read_feature(reader *self, json_t *feature)
{
    const geojson_options *options = self->options;
    self->rules = options->rules;
    for (fence_rule rule = 0; rule < RULE_COUNT; rule++)
        if (isnan(self->rules.of[rule]) && !read_rule(self, feature, rule))
            return false;
    self->name =
        options->name ? text_copy(options->name) : property_text(feature, options->property);
    const json_t *geometry =
        is_type(feature, "Feature") ? json_object_get(feature, "geometry") : feature;
    bool ok = read_geometry(self, geometry, 0);
    free(self->name);
    return ok;
}

static bool finish_draft(Saved__Fence *draft, error *err)
{
    if (fence_count_points(&(Wire__Fence){.n_rings = draft->n_paths, .rings = draft->paths}) >
        FENCE_MAX_POINTS)
        return error_set(err, "a fence has at most %d points", FENCE_MAX_POINTS);
    double reach_m = draft->kind == SAVED__FENCE__KIND__CIRCLE ? draft->rules[RULE_RADIUS_M]
                                                               : draft->rules[RULE_WIDTH_M] / 2;
    if (draft->kind != SAVED__FENCE__KIND__AREA && !outline_draw(draft, reach_m, err))
        return false;
    fence *trial = fence_new(draft->outline, err);
    bool ok = trial != NULL;
    fence_free(trial);
    return ok;
}

static bool finish_drafts(fence_drafts *drafts, error *err)
{
    size_t points = 0;
    for (size_t i = 0; i < drafts->fences.count; i++) {
        Saved__Fence *draft = drafts->fences.items[i];
        if (!finish_draft(draft, err))
            return error_prefix(err, "the fence \"%.100s\"", draft->outline->name);
        if ((points += fence_count_points(draft->outline)) > GEOJSON_MAX_POINTS)
            return error_set(err, "a file's outlines have at most %d points", GEOJSON_MAX_POINTS);
    }
    return points > 0 || error_set(err, "expected GeoJSON with a Polygon, a Point with a radius_m, "
                                        "or a LineString with a width_m");
}

bool geojson_read_fences(json_t *document, const geojson_options *options, fence_drafts *drafts,
                         error *err)
{
    reader self = {options, drafts, json_object(), err};
    json_t *features = json_is_array(document) ? document : json_object_get(document, "features");
    bool ok = features || read_feature(&self, document);
    for (size_t i = 0; ok && i < json_array_size(features); i++)
        ok = read_feature(&self, json_array_get(features, i)) ||
             error_prefix(err, "feature %zu", i + 1);
    json_decref(self.indexes);
    return ok && finish_drafts(drafts, err);
}

void fence_drafts_free(fence_drafts *self)
{
    for (size_t i = 0; i < self->fences.count; i++)
        saved__fence__free_unpacked(self->fences.items[i], NULL);
    free(self->fences.items);
}
