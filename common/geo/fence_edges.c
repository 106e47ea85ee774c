#include "common/geo/fence_edges.h"

#include "common/geo/fence_rings.h"

#include <math.h>

/* Gets each edge near a box, with `origin` as (0, 0). True ends the search. */
typedef bool edge_visitor(void *context, vertex from, vertex to);

geo_box fence_bounds(const fence *self)
{
    box all = self->rings.items[0].bounds;
    for (size_t i = 1; i < self->rings.count; i++) {
        box next = self->rings.items[i].bounds;
        double turns = round((next.x.low - all.x.low) / (double)TURN);
        extend(&all.x, next.x.low - turns * (double)TURN);
        extend(&all.x, next.x.high - turns * (double)TURN);
        extend(&all.y, next.y.low);
        extend(&all.y, next.y.high);
    }
    return (geo_box){all.x.low / FENCE_UNITS_PER_DEGREE, all.y.low / FENCE_UNITS_PER_DEGREE,
                     all.x.high / FENCE_UNITS_PER_DEGREE, all.y.high / FENCE_UNITS_PER_DEGREE};
}

static double wrapped(double longitude)
{
    return fabs(longitude) <= 180 ? longitude : remainder(longitude, 360);
}

geo_box way_bounds(geo_place from, geo_place to)
{
    double east = wrapped(to.longitude - from.longitude);
    return (geo_box){from.longitude + MIN(east, 0), MIN(from.latitude, to.latitude),
                     from.longitude + MAX(east, 0), MAX(from.latitude, to.latitude)};
}

geo_place way_place(geo_place from, geo_place to, double share)
{
    return (geo_place){from.latitude + share * (to.latitude - from.latitude),
                       wrapped(from.longitude + share * wrapped(to.longitude - from.longitude))};
}

static bool meets(const box *edges, vertex origin, const box *around)
{
    return edges->y.low - origin.y <= around->y.high && edges->y.high - origin.y >= around->y.low &&
           edges->x.low - origin.x <= around->x.high && edges->x.high - origin.x >= around->x.low;
}

static bool visit_ring(const ring *self, vertex origin, const box *around, edge_visitor *visit,
                       void *context)
{
    for (size_t first = 0; first < self->edge_count; first += EDGES_PER_RUN) {
        if (!meets(&self->runs[first / EDGES_PER_RUN], origin, around))
            continue;
        const vertex *end = &self->vertices[MIN(first + EDGES_PER_RUN, self->edge_count)];
        for (const vertex *at = &self->vertices[first]; at < end; at++)
            if (visit(context, (vertex){at[0].x - origin.x, at[0].y - origin.y},
                      (vertex){at[1].x - origin.x, at[1].y - origin.y}))
                return true;
    }
    return false;
}

/* `around` counts from the place. */
static bool visit_edges(const fence *self, geo_place at, box around, edge_visitor *visit,
                        void *context)
{
    vertex start = {at.longitude * FENCE_UNITS_PER_DEGREE, at.latitude * FENCE_UNITS_PER_DEGREE};
    for (const ring *next = self->rings.items; next < self->rings.items + self->rings.count;
         next++) {
        vertex origin = start;
        origin.x +=
            (double)TURN * ceil((next->bounds.x.low - around.x.high - start.x) / (double)TURN);
        for (; meets(&next->bounds, origin, &around); origin.x += (double)TURN)
            if (visit_ring(next, origin, &around, visit, context))
                return true;
    }
    return false;
}

typedef struct {
    vertex way;
    double *shares;
    size_t count, capacity;
} crossing_search;

static double cross_product(vertex a, vertex b)
{
    return a.x * b.y - a.y * b.x;
}

static bool note_crossing(void *context, vertex from, vertex to)
{
    crossing_search *self = context;
    double side_from = cross_product(self->way, from), side_to = cross_product(self->way, to);
    if (side_from * side_to > 0 || side_from == side_to)
        return false;
    double share = cross_product(from, to) / (side_to - side_from);
    if (share < 0 || share > 1)
        return false;
    size_t at = self->count++;
    for (; at > 0 && self->shares[at - 1] > share; at--)
        self->shares[at] = self->shares[at - 1];
    self->shares[at] = share;
    return self->count == self->capacity;
}

size_t fence_crossings(const fence *self, geo_place from, geo_place to, double *shares,
                       size_t capacity)
{
    vertex way = {wrapped(to.longitude - from.longitude) * FENCE_UNITS_PER_DEGREE,
                  (to.latitude - from.latitude) * FENCE_UNITS_PER_DEGREE};
    crossing_search search = {way, shares, 0, capacity};
    box around = {{MIN(way.x, 0), MAX(way.x, 0)}, {MIN(way.y, 0), MAX(way.y, 0)}};
    if (way.x != 0 || way.y != 0)
        visit_edges(self, from, around, note_crossing, &search);
    return search.count;
}

/* `context` is the reach, eastwards and northwards. */
static bool is_within_reach(void *context, vertex from, vertex to)
{
    const vertex *reach = context;
    vertex start = {from.x / reach->x, from.y / reach->y};
    vertex edge = {to.x / reach->x - start.x, to.y / reach->y - start.y};
    double length = edge.x * edge.x + edge.y * edge.y;
    double share = length > 0 ? -(start.x * edge.x + start.y * edge.y) / length : 0;
    share = CLAMP(share, 0, 1);
    vertex nearest = {start.x + share * edge.x, start.y + share * edge.y};
    return nearest.x * nearest.x + nearest.y * nearest.y <= 1;
}

bool fence_has_edge_near(const fence *self, geo_place at, double reach_m)
{
    if (reach_m <= 0)
        return false;
    degree_lengths degree = globe_degree_lengths(at.latitude);
    vertex reach = {MIN(reach_m / degree.east_m, 180) * FENCE_UNITS_PER_DEGREE,
                    reach_m / degree.north_m * FENCE_UNITS_PER_DEGREE};
    return visit_edges(self, at, (box){{-reach.x, reach.x}, {-reach.y, reach.y}}, is_within_reach,
                       &reach);
}
