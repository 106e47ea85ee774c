/* A fence as its own files see it. Coordinates are in FENCE_UNITS_PER_DEGREE. */
#pragma once

#include "common/base/memory.h"
#include "common/geo/fence.h"

#define HALF_TURN (INT64_C(180) * FENCE_UNITS_PER_DEGREE)
#define TURN (2 * HALF_TURN)

enum { EDGES_PER_RUN = 32 };

typedef struct {
    double x, y; /* longitude, unwrapped so that it has no jump, and latitude */
} vertex;

typedef struct {
    double low, high;
} extent;

typedef struct {
    extent x, y;
} box;

typedef struct {
    bool is_hole;
    size_t edge_count;
    vertex *vertices; /* the first one also ends them */
    box *runs;        /* round each run of edges */
    box bounds;
} ring;

struct fence {
    ARRAY(ring) rings;
};

static inline void extend(extent *self, double value)
{
    *self = (extent){MIN(self->low, value), MAX(self->high, value)};
}
