/* Finds the boxes on the globe that meet another, in a time that does not grow with their number.
 *
 * It is a hash of grid cells. Grids have cells from 300 m up, and a box stands in the finest one in
 * which it spans few cells. A search allocates nothing, and threads may share the index.
 */
#pragma once

#include "common/geo/fence_edges.h"

typedef struct box_index box_index;

box_index *box_index_new(const geo_box *boxes, size_t count);
void box_index_free(box_index *self);

/* Calls `found` once for each, with its position in `boxes`. Within 2 cm counts as meeting. */
void box_index_search(const box_index *self, geo_box asked,
                      void (*found)(void *context, size_t item), void *context);
