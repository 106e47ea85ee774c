/* Builds and reads the lists of points in a fence. All that they allocate is protobuf-c's to free.
 */
#pragma once

#include "common/geo/globe.h"
#include "proto/query.pb-c.h"

#include <stdbool.h>

/* Appends a ring to a repeated field. Longitudes may lie beyond 180. */
void rings_append(Wire__Fence__Ring ***rings, size_t *ring_count, const geo_place *points,
                  size_t point_count, bool is_hole);

/* Its `n_steps / 2` points, with longitudes going on past 180 where it crosses that. Free them. */
geo_place *ring_points(const Wire__Fence__Ring *ring);
