#include "server/fence/rings.h"

#include "common/base/memory.h"
#include "common/geo/fence.h"

#include <math.h>

void rings_append(Wire__Fence__Ring ***rings, size_t *ring_count, const geo_place *points,
                  size_t point_count, bool is_hole)
{
    Wire__Fence__Ring *ring = memory_new(1, sizeof *ring);
    wire__fence__ring__init(ring);
    ring->is_hole = is_hole;
    ring->steps = memory_new(2 * point_count + 1, sizeof *ring->steps);
    int64_t last_x = 0, last_y = 0;
    for (const geo_place *at = points; at < points + point_count; at++) {
        int64_t x = llround(remainder(at->longitude, 360) * FENCE_UNITS_PER_DEGREE);
        int64_t y = llround(at->latitude * FENCE_UNITS_PER_DEGREE);
        ring->steps[ring->n_steps++] = x - last_x;
        ring->steps[ring->n_steps++] = y - last_y;
        last_x = x;
        last_y = y;
    }
    *rings = memory_resize(*rings, *ring_count + 1, sizeof **rings);
    (*rings)[(*ring_count)++] = ring;
}

geo_place *ring_points(const Wire__Fence__Ring *ring)
{
    const int64_t turn = INT64_C(360) * FENCE_UNITS_PER_DEGREE;
    geo_place *points = memory_new(ring->n_steps / 2 + 1, sizeof *points);
    int64_t x = 0, y = 0;
    for (size_t i = 0; i < ring->n_steps / 2; i++) {
        int64_t step = ring->steps[2 * i];
        bool crosses = llabs(step) > turn / 2 && llabs(step) < turn;
        x += crosses ? step + (step > 0 ? -turn : turn) : step;
        y += ring->steps[2 * i + 1];
        points[i] =
            (geo_place){(double)y / FENCE_UNITS_PER_DEGREE, (double)x / FENCE_UNITS_PER_DEGREE};
    }
    return points;
}
