/* The fences that are zones, numbered in order of name, and which of them a place lies in. */
#pragma once

#include "server/apps/demand/market.h"
#include "server/apps/fences/fence_set.h"

typedef struct zone_map zone_map;

/* Keeps its own share of the fences. */
zone_map *zone_map_new(const fence_set *fences);
void zone_map_free(zone_map *self);

/* Whether the set has just these zones, unchanged. */
bool zone_map_is_of(const zone_map *self, const fence_set *fences);

size_t zone_map_count(const zone_map *self);
const named_fence *zone_map_fence(const zone_map *self, size_t zone);
geo_place zone_map_centre(const zone_map *self, size_t zone);

/* Each gives NO_ZONE for none. Of zones that overlap, the one with the smallest bounds wins. */
int zone_map_at(const zone_map *self, geo_place place);
int zone_map_named(const zone_map *self, const char *name);
