#include "server/tracking/tiles.h"

#include <math.h>

#define RADIANS (M_PI / 180)

/* From 0 up to 360. */
static double degrees_east(double from, double to)
{
    return to - from - 360 * floor((to - from) / 360);
}

bool box_holds(const map_box *box, double latitude, double longitude)
{
    return latitude >= box->south && latitude <= box->north &&
           (box->east - box->west >= 360 ||
            degrees_east(box->west, longitude) <= degrees_east(box->west, box->east));
}

map_box box_around(const whereabouts_list *rows)
{
    map_box plain = {180, 90, -180, -90};
    double west = 360, east = 0; /* with longitudes from 0 to 360 */
    for (const whereabouts *row = rows->items; row < rows->items + rows->count; row++) {
        plain = (map_box){MIN(plain.west, row->longitude), MIN(plain.south, row->latitude),
                          MAX(plain.east, row->longitude), MAX(plain.north, row->latitude)};
        double turned = row->longitude < 0 ? row->longitude + 360 : row->longitude;
        west = MIN(west, turned);
        east = MAX(east, turned);
    }
    bool crosses = plain.east - plain.west > 180 && east - west < plain.east - plain.west;
    return crosses ? (map_box){west, plain.south, east, plain.north} : plain;
}

static uint32_t tile_index(double share, int zoom)
{
    double tiles = (double)(UINT32_C(1) << zoom);
    return (uint32_t)fmin(fmax(share * tiles, 0), tiles - 1);
}

/* Puts each vehicle's tile in a hash table of indexes, plus one. False once there are too many. */
static bool gather(const whereabouts_list *rows, const uint32_t *places, int halvings, size_t most,
                   tile_list *tiles)
{
    int bits = 1;
    while ((size_t)1 << bits < 2 * MIN(rows->count, most))
        bits++;
    bits++;
    uint32_t *slots = memory_new((size_t)1 << bits, sizeof *slots);
    tiles->count = 0;
    for (size_t i = 0; i < rows->count && tiles->count <= most; i++) {
        uint32_t x = places[2 * i] >> halvings, y = places[2 * i + 1] >> halvings;
        size_t slot =
            (size_t)(((uint64_t)x << 32 | y) * UINT64_C(0x9E3779B97F4A7C15) >> (64 - bits));
        while (slots[slot] &&
               (tiles->items[slots[slot] - 1].x != x || tiles->items[slots[slot] - 1].y != y))
            slot = (slot + 1) & (((size_t)1 << bits) - 1);
        if (!slots[slot]) {
            array_push(tiles, (map_tile){x, y});
            slots[slot] = (uint32_t)tiles->count;
        }
        const whereabouts *row = &rows->items[i];
        map_tile *tile = &tiles->items[slots[slot] - 1];
        tile->count++;
        tile->free_count += row->is_free;
        tile->by_status[row->status]++;
        tile->latitude += row->latitude;
        tile->longitude += row->longitude;
    }
    free(slots);
    return tiles->count <= most;
}

static int by_place(const void *a, const void *b)
{
    const map_tile *left = a, *right = b;
    if (left->x != right->x)
        return left->x < right->x ? -1 : 1;
    return (left->y > right->y) - (left->y < right->y);
}

int tiles_count(const whereabouts_list *rows, int zoom, size_t most, tile_list *tiles)
{
    uint32_t *places = memory_new(2 * rows->count + 1, sizeof *places);
    for (size_t i = 0; i < rows->count; i++) {
        const whereabouts *row = &rows->items[i];
        places[2 * i] = tile_index(row->longitude / 360 + 0.5, zoom);
        places[2 * i + 1] =
            tile_index(0.5 - atanh(sin(row->latitude * RADIANS)) / (2 * M_PI), zoom);
    }
    int halvings = 0;
    while (!gather(rows, places, halvings, MAX(most, 1), tiles))
        halvings++;
    free(places);
    for (size_t i = 0; i < tiles->count; i++) {
        tiles->items[i].latitude /= tiles->items[i].count;
        tiles->items[i].longitude /= tiles->items[i].count;
    }
    if (tiles->count > 0)
        qsort(tiles->items, tiles->count, sizeof *tiles->items, by_place);
    return zoom - halvings;
}

static double latitude_at(double share)
{
    return atan(sinh(M_PI * (1 - 2 * share))) / RADIANS;
}

map_box tile_box(const map_tile *tile, int zoom)
{
    double tiles = (double)(UINT32_C(1) << zoom);
    return (map_box){360.0 * tile->x / tiles - 180, latitude_at((tile->y + 1) / tiles),
                     360.0 * (tile->x + 1) / tiles - 180, latitude_at(tile->y / tiles)};
}
