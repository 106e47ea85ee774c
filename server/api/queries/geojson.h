/* Fences from GeoJSON: a Polygon or MultiPolygon, or features or collections of them. */
#pragma once

#include "common/base/memory.h"
#include "proto/query.pb-c.h"

#include <jansson.h>

enum { GEOJSON_MAX_FENCES = 20000 };

/* Starts zeroed. */
typedef struct {
    ARRAY(Wire__Fence *) fences;
    size_t skipped; /* geometries that are no area: points and lines */
} fence_drafts;

typedef struct {
    const char *name;     /* makes all one fence; may be NULL */
    const char *property; /* else names each feature, in any letter case */
} fence_naming;

/* Features of the same name make one fence. Checks the form and the coordinates' range. */
bool geojson_read_fences(json_t *document, fence_naming naming, fence_drafts *drafts, error *err);
void fence_drafts_free(fence_drafts *self);
