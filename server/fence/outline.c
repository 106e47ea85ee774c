#include "server/fence/outline.h"

#include "common/base/memory.h"
#include "server/fence/rings.h"

#define GEOS_USE_ONLY_R_API
#include <geos_c.h>
#include <math.h>

/* GEOS is planar, so a path is widened in stretches, each on a plane that is true to scale there.
 */
#define STRETCH_DEGREES 0.1
#define SIMPLIFIED_SHARE 0.002 /* of the reach */

enum { STRETCH_POINTS = 50, EDGES_PER_QUARTER_CIRCLE = 16 };

typedef struct {
    GEOSContextHandle_t geos;
    double reach_m, length_m;
    ARRAY(geo_place) stretch;
    ARRAY(GEOSGeometry *) parts;
    bool has_failed;
} drawing;

static GEOSCoordSequence *sequence_of(GEOSContextHandle_t geos, const geo_place *points,
                                      size_t count)
{
    GEOSCoordSequence *sequence = GEOSCoordSeq_create_r(geos, (unsigned)count, 2);
    for (unsigned i = 0; i < count; i++)
        GEOSCoordSeq_setXY_r(geos, sequence, i, points[i].longitude, points[i].latitude);
    return sequence;
}

/* `context` is the factors, as a degree_lengths. */
static int scale(double *x, double *y, void *context)
{
    const degree_lengths *factors = context;
    *x *= factors->east_m;
    *y *= factors->north_m;
    return true;
}

/* Ends `old`, and gives `next`. Either may be NULL. */
static GEOSGeometry *replace(GEOSContextHandle_t geos, GEOSGeometry *old, GEOSGeometry *next)
{
    GEOSGeom_destroy_r(geos, old);
    return next;
}

static void widen_stretch(drawing *self)
{
    GEOSContextHandle_t geos = self->geos;
    const geo_place *points = self->stretch.items;
    size_t count = self->stretch.count;
    degree_lengths to_metres =
        globe_degree_lengths((points[0].latitude + points[count - 1].latitude) / 2);
    degree_lengths to_degrees = {1 / to_metres.east_m, 1 / to_metres.north_m};
    GEOSCoordSequence *sequence = sequence_of(geos, points, count);
    GEOSGeometry *part = count == 1 ? GEOSGeom_createPoint_r(geos, sequence)
                                    : GEOSGeom_createLineString_r(geos, sequence);
    part = replace(geos, part, GEOSGeom_transformXY_r(geos, part, scale, &to_metres));
    if (part && count > 2)
        part =
            replace(geos, part,
                    GEOSTopologyPreserveSimplify_r(geos, part, SIMPLIFIED_SHARE * self->reach_m));
    if (part)
        part =
            replace(geos, part, GEOSBuffer_r(geos, part, self->reach_m, EDGES_PER_QUARTER_CIRCLE));
    if (part)
        part = replace(geos, part, GEOSGeom_transformXY_r(geos, part, scale, &to_degrees));
    if (part)
        array_push(&self->parts, part);
    self->has_failed |= !part;
    self->stretch.items[0] = points[count - 1];
    self->stretch.count = 1;
}

static void extend_stretch(drawing *self, geo_place to)
{
    if (self->stretch.count == STRETCH_POINTS ||
        (self->stretch.count > 1 &&
         fabs(to.latitude - self->stretch.items[0].latitude) > STRETCH_DEGREES))
        widen_stretch(self);
    array_push(&self->stretch, to);
}

static bool widen_path(drawing *self, const geo_place *points, size_t count, error *err)
{
    self->stretch.count = 0;
    for (size_t i = 0; i < count; i++) {
        geo_place from = points[i > 0 ? i - 1 : 0], to = points[i];
        degree_lengths degree = globe_degree_lengths(to.latitude);
        double north = to.latitude - from.latitude, east = to.longitude - from.longitude;
        self->length_m += hypot(north * degree.north_m, east * degree.east_m);
        if (self->length_m > OUTLINE_MAX_LENGTH_KM * 1000.0)
            return error_set(err, "a corridor is at most %d km long", OUTLINE_MAX_LENGTH_KM);
        if (fabs(to.latitude) > OUTLINE_MAX_LATITUDE)
            return error_set(err, "circles and corridors end at latitude %d; draw a polygon",
                             OUTLINE_MAX_LATITUDE);
        int steps = 1 + (int)MAX(fabs(north) / STRETCH_DEGREES, fabs(east) / 10);
        for (int step = 1; step <= steps; step++)
            extend_stretch(self, (geo_place){from.latitude + north * step / steps,
                                             from.longitude + east * step / steps});
    }
    if (self->stretch.count > 0)
        widen_stretch(self);
    return true;
}

static void keep_ring(GEOSContextHandle_t geos, const GEOSGeometry *ring, bool is_hole,
                      Wire__Fence *outline)
{
    const GEOSCoordSequence *sequence = GEOSGeom_getCoordSeq_r(geos, ring);
    unsigned count = 0;
    if (!GEOSCoordSeq_getSize_r(geos, sequence, &count) || count < 4)
        return;
    geo_place *points = memory_new(count, sizeof *points);
    for (unsigned i = 0; i < count; i++)
        GEOSCoordSeq_getXY_r(geos, sequence, i, &points[i].longitude, &points[i].latitude);
    rings_append(&outline->rings, &outline->n_rings, points, count - 1, is_hole);
    free(points);
}

static void keep_polygons(GEOSContextHandle_t geos, const GEOSGeometry *all, Wire__Fence *outline)
{
    for (int i = 0; i < GEOSGetNumGeometries_r(geos, all); i++) {
        const GEOSGeometry *polygon = GEOSGetGeometryN_r(geos, all, i);
        keep_ring(geos, GEOSGetExteriorRing_r(geos, polygon), false, outline);
        for (int hole = 0; hole < GEOSGetNumInteriorRings_r(geos, polygon); hole++)
            keep_ring(geos, GEOSGetInteriorRingN_r(geos, polygon, hole), true, outline);
    }
}

bool outline_draw(Saved__Fence *fence, double reach_m, error *err)
{
    drawing self = {GEOS_init_r(), reach_m};
    bool ok = true;
    for (size_t i = 0; ok && i < fence->n_paths; i++) {
        geo_place *points = ring_points(fence->paths[i]);
        ok = widen_path(&self, points, fence->paths[i]->n_steps / 2, err);
        free(points);
    }
    GEOSGeometry *all = GEOSGeom_createCollection_r(self.geos, GEOS_GEOMETRYCOLLECTION,
                                                    self.parts.items, (unsigned)self.parts.count);
    if (ok && all && self.parts.count > 1)
        all = replace(self.geos, all, GEOSUnaryUnion_r(self.geos, all));
    ok = ok && ((all && !self.has_failed) || error_set(err, "its outline could not be drawn"));
    if (ok)
        keep_polygons(self.geos, all, fence->outline);
    GEOSGeom_destroy_r(self.geos, all);
    GEOS_finish_r(self.geos);
    free(self.parts.items);
    free(self.stretch.items);
    return ok;
}

static GEOSGeometry *ring_of(GEOSContextHandle_t geos, const Wire__Fence__Ring *ring)
{
    geo_place *points = ring_points(ring);
    points[ring->n_steps / 2] = points[0];
    GEOSCoordSequence *sequence = sequence_of(geos, points, ring->n_steps / 2 + 1);
    free(points);
    return GEOSGeom_createLinearRing_r(geos, sequence);
}

geo_place outline_centre(const Wire__Fence *outline)
{
    GEOSContextHandle_t geos = GEOS_init_r();
    GEOSGeometry **rings = memory_new(outline->n_rings, sizeof *rings);
    geo_place centre = {0};
    double largest = -1;
    for (size_t first = 0, end = 0; first < outline->n_rings; first = end) {
        do
            rings[end] = ring_of(geos, outline->rings[end]);
        while (++end < outline->n_rings && outline->rings[end]->is_hole);
        GEOSGeometry *polygon = GEOSGeom_createPolygon_r(geos, rings[first], rings + first + 1,
                                                         (unsigned)(end - first - 1));
        double area = 0;
        if (polygon && GEOSArea_r(geos, polygon, &area) && area > largest) {
            largest = area;
            polygon = replace(geos, polygon, GEOSPointOnSurface_r(geos, polygon));
            if (polygon && GEOSGeomGetX_r(geos, polygon, &centre.longitude))
                GEOSGeomGetY_r(geos, polygon, &centre.latitude);
        }
        GEOSGeom_destroy_r(geos, polygon);
    }
    free(rings);
    GEOS_finish_r(geos);
    return (geo_place){centre.latitude, remainder(centre.longitude, 360)};
}
