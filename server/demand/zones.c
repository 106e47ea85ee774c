#include "server/demand/zones.h"

#include "common/base/memory.h"
#include "server/fence/outline.h"

#include <math.h>
#include <strings.h>

struct zone_map {
    ARRAY(named_fence *) zones;
    fence_set *set; /* of just those */
    geo_place *centres;
};

zone_map *zone_map_new(const fence_set *fences)
{
    zone_map *self = memory_new(1, sizeof *self);
    named_fence *next = NULL;
    for (size_t i = 0; (next = fence_set_at(fences, i)); i++)
        if (fence_is_zone(&next->rules))
            array_push(&self->zones, next);
    self->set = fence_set_new(self->zones.items, self->zones.count);
    self->centres = memory_new(self->zones.count + 1, sizeof *self->centres);
    for (size_t i = 0; i < self->zones.count; i++)
        self->centres[i] = outline_centre(self->zones.items[i]->saved->outline);
    return self;
}

void zone_map_free(zone_map *self)
{
    fence_set_return(self->set);
    free(self->zones.items);
    free(self->centres);
    free(self);
}

bool zone_map_is_of(const zone_map *self, const fence_set *fences)
{
    size_t count = 0;
    const named_fence *next = NULL;
    for (size_t i = 0; (next = fence_set_at(fences, i)); i++)
        if (fence_is_zone(&next->rules) && next != fence_set_at(self->set, count++))
            return false;
    return count == self->zones.count;
}

size_t zone_map_count(const zone_map *self)
{
    return self->zones.count;
}

const named_fence *zone_map_fence(const zone_map *self, size_t zone)
{
    return self->zones.items[zone];
}

geo_place zone_map_centre(const zone_map *self, size_t zone)
{
    return self->centres[zone];
}

typedef struct {
    const zone_map *map;
    geo_place place;
    int best;
    double best_size;
} zone_search;

static void try_zone(void *context, size_t zone)
{
    zone_search *self = context;
    const named_fence *near = self->map->zones.items[zone];
    double size =
        (near->bounds.east - near->bounds.west) * (near->bounds.north - near->bounds.south);
    bool would_win = size < self->best_size || (size == self->best_size && (int)zone < self->best);
    if (would_win && fence_contains(near->area, self->place.latitude, self->place.longitude))
        *self = (zone_search){self->map, self->place, (int)zone, size};
}

int zone_map_at(const zone_map *self, geo_place place)
{
    zone_search search = {self, place, NO_ZONE, INFINITY};
    if (fabs(place.latitude) <= 90 && fabs(place.longitude) <= 180)
        fence_set_search(self->set, way_bounds(place, place), try_zone, &search);
    return search.best;
}

static int compare_names(const void *name, const void *zone)
{
    return strcasecmp(name, (*(named_fence *const *)zone)->name);
}

int zone_map_named(const zone_map *self, const char *name)
{
    named_fence **found = self->zones.count ? bsearch(name, self->zones.items, self->zones.count,
                                                      sizeof *self->zones.items, compare_names)
                                            : NULL;
    return found ? (int)(found - self->zones.items) : NO_ZONE;
}
