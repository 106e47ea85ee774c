/* Vehicles on a map: which lie in a box, and how many in each Web Mercator tile. No I/O. */
#pragma once

#include "server/tracking/fleet_table.h"

enum { MAX_TILE_ZOOM = 26 };

/* In degrees. It runs east from `west`, so it may cross longitude 180, and either edge may lie on
 * another turn round the globe. */
typedef struct {
    double west, south, east, north;
} map_box;

#define WHOLE_WORLD ((map_box){-180, -90, 180, 90})

bool box_holds(const map_box *box, double latitude, double longitude);
/* The narrower of the boxes round these rows that end at longitude 180 or at 0. There is one row at
 * least, and all have positions. */
map_box box_around(const whereabouts_list *rows);

typedef struct {
    uint32_t x, y;
    uint32_t count, free_count, by_status[STATUS_COUNT];
    double latitude, longitude; /* the mean of its vehicles */
} map_tile;

typedef ARRAY(map_tile) tile_list;

/* Replaces what `tiles` holds with those that have a vehicle, by x and then y. Where they would be
 * more than `most`, it takes the highest zoom at which they are not. Gives the zoom. */
int tiles_count(const whereabouts_list *rows, int zoom, size_t most, tile_list *tiles);
/* The top and bottom rows of tiles also hold what lies beyond them, toward the poles. */
map_box tile_box(const map_tile *tile, int zoom);
