/* Vehicles' whereabouts, one by one: all of them, a single one, or the nearest. */
#include "server/api/routes.h"

#include "common/geo/globe.h"
#include "server/api/figures.h"
#include "server/api/tracking/fleet_query.h"
#include "server/text/json_values.h"

#include <math.h>
#include <strings.h>

enum { DEFAULT_PAGE = 1000, MAX_PAGE = 10000, DEFAULT_NEAREST = 5, MAX_NEAREST = 1000 };

#define HALF_THE_EQUATOR_KM 20038

static const vehicle_names *names_of(const fleet_query *query, uint32_t vehicle)
{
    return name_list_get(query->moment.names, vehicle);
}

static json_t *page_json(const fleet_query *query, const char *after, size_t limit)
{
    const whereabouts *row = query->found.rows.items, *end = row + query->found.rows.count;
    while (after && row < end && strcasecmp(names_of(query, row->vehicle)->name, after) <= 0)
        row++;
    json_t *vehicles = json_array();
    for (; row < end && json_array_size(vehicles) < limit; row++)
        json_array_append_new(
            vehicles, tracking_json(&query->moment, row->vehicle, names_of(query, row->vehicle)));
    json_t *next = row < end ? json_text(names_of(query, row[-1].vehicle)->name) : json_null();
    return json_pack("{so so so so}", "time", json_time(query->moment.time_us), "vehicles",
                     vehicles, "next", next, "totals", fleet_totals_json(&query->found));
}

void route_fleet_tracking(request *call)
{
    int64_t limit = DEFAULT_PAGE;
    fleet_query query = {0};
    if (request_query_integer(call, "limit", 1, MAX_PAGE, &limit) && fleet_query_open(&query, call))
        reply_figures(call, page_json(&query, request_query(call, "after"), (size_t)limit));
    fleet_query_close(&query);
}

void route_tracking(request *call)
{
    vehicle_info vehicle;
    fleet_query query = {0};
    if (request_vehicle(call, request_path(call, "name"), &vehicle) &&
        fleet_query_open_one(&query, call, vehicle.id)) {
        vehicle_names names = {vehicle.name, vehicle.plate, vehicle.vin, vehicle.model};
        reply_figures(call, tracking_json(&query.moment, vehicle.id, &names));
    }
    fleet_query_close(&query);
}

typedef struct {
    double latitude, longitude, within_km;
    int64_t limit;
    bool takes_any;
} neighbourhood;

typedef struct {
    double distance_km;
    uint32_t vehicle;
} neighbour;

static int by_distance(const void *a, const void *b)
{
    const neighbour *left = a, *right = b;
    if (left->distance_km != right->distance_km)
        return left->distance_km < right->distance_km ? -1 : 1;
    return (left->vehicle > right->vehicle) - (left->vehicle < right->vehicle);
}

static json_t *nearest_json(const fleet_query *query, const neighbourhood *wanted)
{
    const whereabouts_list *rows = &query->found.rows;
    globe_point centre = globe_point_at(wanted->latitude, wanted->longitude);
    neighbour *found = memory_new(rows->count + 1, sizeof *found);
    size_t count = 0;
    for (const whereabouts *row = rows->items; row < rows->items + rows->count; row++) {
        if (!row->has_position || !(row->is_free || wanted->takes_any))
            continue;
        globe_point place = globe_point_at(row->latitude, row->longitude);
        found[count] = (neighbour){globe_distance_m(&centre, &place) / 1000, row->vehicle};
        count += found[count].distance_km <= wanted->within_km;
    }
    qsort(found, count, sizeof *found, by_distance);
    json_t *vehicles = json_array();
    for (size_t i = 0; i < MIN(count, (size_t)wanted->limit); i++) {
        uint32_t vehicle = found[i].vehicle;
        json_t *item = tracking_json(&query->moment, vehicle, names_of(query, vehicle));
        json_object_set_new(item, "distance_km", json_figure(found[i].distance_km, 3));
        json_array_append_new(vehicles, item);
    }
    free(found);
    return json_pack("{so so}", "time", json_time(query->moment.time_us), "vehicles", vehicles);
}

static bool read_neighbourhood(request *call, neighbourhood *wanted)
{
    *wanted = (neighbourhood){NAN, NAN, INFINITY, DEFAULT_NEAREST};
    return query_figure(call, "lat", -90, 90, &wanted->latitude) &&
           query_figure(call, "lon", -180, 180, &wanted->longitude) &&
           query_figure(call, "within_km", 0, HALF_THE_EQUATOR_KM, &wanted->within_km) &&
           request_query_integer(call, "limit", 1, MAX_NEAREST, &wanted->limit) &&
           request_query_switch(call, "any", &wanted->takes_any) &&
           (!isnan(wanted->latitude + wanted->longitude) ||
            reply_error(call, HTTP_BAD_REQUEST, "lat and lon: both are needed, in degrees"));
}

void route_nearest(request *call)
{
    neighbourhood wanted;
    fleet_query query = {0};
    if (read_neighbourhood(call, &wanted) && fleet_query_open(&query, call))
        reply_figures(call, nearest_json(&query, &wanted));
    fleet_query_close(&query);
}
