/* Where a fence's edges lie. These allocate nothing, and threads may share the fence. */
#pragma once

#include "common/geo/fence.h"
#include "common/geo/globe.h"

/* In degrees. East is never less than west, so either may lie beyond longitude 180. */
typedef struct {
    double west, south, east, north;
} geo_box;

geo_box fence_bounds(const fence *self);

/* The way from one place to another: straight in longitude and latitude, the shorter way round. */
geo_box way_bounds(geo_place from, geo_place to);
geo_place way_place(geo_place from, geo_place to, double share);

/* The shares of that way, from 0 to 1 and in order, at which it meets an edge. Gives their number,
 * which is at most `capacity`. */
size_t fence_crossings(const fence *self, geo_place from, geo_place to, double *shares,
                       size_t capacity);

/* Whether an edge comes within `reach_m` of the place. */
bool fence_has_edge_near(const fence *self, geo_place at, double reach_m);
