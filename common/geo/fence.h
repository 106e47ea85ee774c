/* An area made of polygons with holes, and whether a point lies in it.
 *
 * Edges are straight in longitude and latitude, as in GeoJSON, and go the shorter way round, so a
 * ring may cross longitude 180. Of two areas that share an edge, a point on it is in just one.
 */
#pragma once

#include "common/base/error.h"
#include "proto/query.pb-c.h"

enum { FENCE_MAX_POINTS = 100000, FENCE_UNITS_PER_DEGREE = 10000000 };

typedef struct fence fence;

/* Checks every field. A ring need not repeat its first point. */
fence *fence_new(const Wire__Fence *shape, error *err);
void fence_free(fence *self);

size_t fence_count_points(const Wire__Fence *shape);

/* Costs about one comparison for every 32 points of the rings whose box holds the point. */
bool fence_contains(const fence *self, double latitude, double longitude);
