/* The fleet on a map: what one view of it shows, and the counts in each tile. */
#include "server/api/routes.h"

#include "server/api/figures.h"
#include "server/api/tracking/box.h"
#include "server/api/tracking/fleet_query.h"
#include "server/text/json_values.h"
#include "server/tracking/tiles.h"

#include <math.h>
#include <string.h>

enum {
    DEFAULT_MARKERS = 600,
    MAX_MARKERS = 900,
    MAX_MARKER_BYTES = 99000,
    MAX_VIEW_CELLS = 1200,
    MAX_VIEW_ZOOM = 24,
    DEFAULT_VIEW_ZOOM = 12,
    CELL_HALVINGS = 2, /* from a tile's 256 pixels to 64 */
    DEFAULT_TILE_ZOOM = 14,
    METRE_DECIMALS = 5,
};

static void keep_within(whereabouts_list *rows, const map_box *box)
{
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (box_holds(box, rows->items[i].latitude, rows->items[i].longitude))
            rows->items[kept++] = rows->items[i];
    rows->count = kept;
}

static json_t *box_json(map_box box)
{
    return json_pack("[oooo]", json_figure(box.west, 7), json_figure(box.south, 7),
                     json_figure(box.east, 7), json_figure(box.north, 7));
}

static json_t *whole_json(double value)
{
    return fabs(value) < INT32_MAX ? json_integer(llround(value)) : json_null();
}

/* NULL where they would take too many bytes. */
static json_t *markers_json(const fleet_query *query)
{
    const whereabouts_list *rows = &query->found.rows;
    json_t *markers = json_array();
    for (const whereabouts *row = rows->items; row < rows->items + rows->count; row++)
        /* clang-format off */
        json_array_append_new(markers, json_pack("{so so so so so ss}",
            "name", json_text(name_list_get(query->moment.names, row->vehicle)->name),
            "lat", json_figure(row->latitude, METRE_DECIMALS),
            "lon", json_figure(row->longitude, METRE_DECIMALS),
            "heading", whole_json(row->heading),
            "speed", whole_json(row->speed_kmh),
            "status", FLEET_STATUS_NAMES[row->status]));
    /* clang-format on */
    buffer text = {0};
    put_figures(&text, markers);
    bool fits = text.size <= MAX_MARKER_BYTES;
    buffer_free(&text);
    if (fits)
        return markers;
    json_decref(markers);
    return NULL;
}

static json_t *density_json(const map_tile *tile)
{
    return json_pack("{so so so so}", "lat", json_figure(tile->latitude, METRE_DECIMALS), "lon",
                     json_figure(tile->longitude, METRE_DECIMALS), "count", json_count(tile->count),
                     "moving", json_count(tile->by_status[STATUS_MOVING]));
}

static json_t *view_json(fleet_query *query, const map_box *box, double zoom, size_t limit)
{
    whereabouts_list *rows = &query->found.rows;
    fleet_query_keep_placed(query);
    json_t *bounds = rows->count > 0 ? box_json(box_around(rows)) : json_null();
    keep_within(rows, box);
    json_t *markers = rows->count <= limit ? markers_json(query) : NULL;
    json_t *cells = json_array();
    tile_list tiles = {0};
    int cell_zoom = (int)lround(zoom) + CELL_HALVINGS;
    if (!markers)
        cell_zoom = tiles_count(rows, cell_zoom, MAX_VIEW_CELLS, &tiles);
    for (size_t i = 0; i < tiles.count; i++)
        json_array_append_new(cells, density_json(&tiles.items[i]));
    free(tiles.items);
    /* clang-format off */
    return json_pack("{so so so so so so so}",
        "time", json_time(query->moment.time_us),
        "totals", fleet_totals_json(&query->found),
        "bounds", bounds,
        "in_view", json_count(rows->count),
        "vehicles", markers ? markers : json_array(),
        "cell_zoom", markers ? json_null() : json_integer(cell_zoom),
        "cells", cells);
    /* clang-format on */
}

void route_map(request *call)
{
    map_box box;
    double zoom = DEFAULT_VIEW_ZOOM;
    int64_t limit = DEFAULT_MARKERS;
    fleet_query query = {0};
    if (request_box(call, &box) && query_figure(call, "zoom", 0, MAX_VIEW_ZOOM, &zoom) &&
        request_query_integer(call, "limit", 0, MAX_MARKERS, &limit) &&
        fleet_query_open(&query, call))
        reply_figures(call, view_json(&query, &box, zoom, (size_t)limit));
    fleet_query_close(&query);
}

static void put_cell(buffer *out, const map_tile *tile, int zoom)
{
    /* clang-format off */
    json_t *cell = json_pack("{so so so so so so}",
        "cell", json_sprintf("%d/%u/%u", zoom, tile->x, tile->y),
        "lat", json_figure(tile->latitude, METRE_DECIMALS),
        "lon", json_figure(tile->longitude, METRE_DECIMALS),
        "bounds", box_json(tile_box(tile, zoom)),
        "count", json_count(tile->count),
        "free", json_count(tile->free_count));
    /* clang-format on */
    for (size_t i = 0; i < STATUS_COUNT; i++)
        json_object_set_new(cell, FLEET_STATUS_NAMES[i], json_count(tile->by_status[i]));
    put_figures(out, cell);
    json_decref(cell);
}

/* Cell by cell, since there may be one for each vehicle. */
static void reply_distribution(request *call, const fleet_query *query, int zoom)
{
    tile_list tiles = {0};
    tiles_count(&query->found.rows, zoom, query->found.rows.count, &tiles);
    buffer body = {0};
    buffer_printf(&body, "{\"time\":%lld,\"cells\":[",
                  (long long)(query->moment.time_us / SECOND_US));
    for (size_t i = 0; i < tiles.count; i++) {
        buffer_printf(&body, i ? ",\n" : "\n");
        put_cell(&body, &tiles.items[i], zoom);
    }
    buffer_printf(&body, "\n]}\n");
    reply_bytes(call, HTTP_OK, "application/json", buffer_bytes(&body));
    buffer_free(&body);
    free(tiles.items);
}

void route_distribution(request *call)
{
    map_box box;
    int64_t zoom = DEFAULT_TILE_ZOOM;
    fleet_query query = {0};
    if (request_box(call, &box) && request_query_integer(call, "zoom", 0, MAX_TILE_ZOOM, &zoom) &&
        fleet_query_open(&query, call)) {
        fleet_query_keep_placed(&query);
        keep_within(&query.found.rows, &box);
        reply_distribution(call, &query, (int)zoom);
    }
    fleet_query_close(&query);
}
