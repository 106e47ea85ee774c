/* Fences from GeoJSON: polygons, points with a radius and lines with a width, or features or
 * collections of them. A feature's properties give its name and rules, in any letter case. */
#pragma once

#include "common/base/memory.h"
#include "proto/stored_fence.pb-c.h"
#include "server/apps/fences/rules.h"

#include <jansson.h>

enum { GEOJSON_MAX_FENCES = 20000, GEOJSON_MAX_POINTS = 2000000 /* in all outlines */ };

/* Starts zeroed. */
typedef struct {
    ARRAY(Saved__Fence *) fences;
    size_t skipped; /* geometries that enclose nothing */
} fence_drafts;

typedef struct {
    const char *name;     /* makes all one fence; may be NULL */
    const char *property; /* else names each feature */
    fence_rules rules;    /* those that are set win over the features' own */
} geojson_options;

/* Features of the same name make one fence. Those that it gives are valid, with their outlines. */
bool geojson_read_fences(json_t *document, const geojson_options *options, fence_drafts *drafts,
                         error *err);
void fence_drafts_free(fence_drafts *self);
