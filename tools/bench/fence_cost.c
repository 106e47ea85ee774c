/* fence_cost GEOJSON REGION_KM: prints the fence application's CPU nanoseconds for a position, and
 * its events. 500 simulated vehicles, spread over a square region round the simulated city, take
 * turns for 1,000 seconds. */
#include "server/apps/fences/fence_set.h"
#include "server/apps/fences/fences.h"
#include "server/fence/geojson.h"
#include "tools/sim/model/vehicle.h"

#include <stdio.h>
#include <time.h>

enum { VEHICLES = 500, SECONDS = 1000, MAX_SETTINGS = 16 };

static geo_place fixes[SECONDS][VEHICLES];
static long event_count;

static void count_event(const app_call *call, int64_t time_us, const char *type,
                        const app_field *fields)
{
    (void)call, (void)time_us, (void)type, (void)fields;
    event_count++;
}

static bool shelve(fence_shelf *shelf, const char *path, error *err)
{
    fence_drafts drafts = {0};
    json_t *document = json_load_file(path, 0, NULL);
    if (!geojson_read_fences(document, &(geojson_options){NULL, "name", fence_rules_unset()},
                             &drafts, err))
        return false;
    json_decref(document);
    named_fence **fences = memory_new(drafts.fences.count, sizeof *fences);
    for (size_t i = 0; i < drafts.fences.count; i++)
        fences[i] = named_fence_new(drafts.fences.items[i], 0, err);
    fence_shelf_replace(shelf, fence_set_new(fences, drafts.fences.count));
    free(fences);
    return true;
}

static void drive(double region_m)
{
    prng random = {1};
    double room_m = region_m - 2 * CITY_RADIUS * CITY_BLOCK_M;
    for (uint32_t index = 0; index < VEHICLES; index++) {
        sim_vehicle vehicle = sim_vehicle_start(1, index);
        double east_m = (prng_unit(&random) - 0.5) * room_m,
               north_m = (prng_unit(&random) - 0.5) * room_m;
        for (int second = 0; second < SECONDS; second++) {
            sim_vehicle_advance(&vehicle, SECOND_US);
            place at = {vehicle.pose.at.east_m + east_m, vehicle.pose.at.north_m + north_m};
            fixes[second][index] = (geo_place){city_latitude(at), city_longitude(at)};
        }
    }
}

static double follow_ns(fence_shelf *shelf)
{
    double settings[MAX_SETTINGS];
    for (size_t i = 0; FENCES_APP.settings[i].name; i++)
        settings[i] = FENCES_APP.settings[i].fallback;
    uint8_t *states = memory_new(VEHICLES, FENCES_APP.state_size);
    vehicle_view view = {
        .position.is_new = true, .motion = MOTION_MOVING, .speed_source = SOURCE_SPEED};
    app_call call = {
        .view = &view, .settings = settings, .shared = shelf, .outlet = &(app_outlet){count_event}};
    event_count = 0;
    clock_t began = clock();
    for (int second = 0; second < SECONDS; second++) {
        view.time_us = view.position.time_us = second * SECOND_US;
        for (size_t index = 0; index < VEHICLES; index++) {
            view.position.latitude = fixes[second][index].latitude;
            view.position.longitude = fixes[second][index].longitude;
            view.signals[VIEW_LAT].value = view.position.latitude;
            view.signals[VIEW_LON].value = view.position.longitude;
            call.state = states + index * FENCES_APP.state_size;
            FENCES_APP.step(&call);
        }
    }
    double spent_s = (double)(clock() - began) / CLOCKS_PER_SEC;
    free(states);
    return spent_s * 1e9 / VEHICLES / SECONDS;
}

int main(int argc, char **argv)
{
    fence_shelf *shelf = fence_shelf_new();
    error err = {"usage: fence_cost GEOJSON REGION_KM"};
    if (argc != 3 || !shelve(shelf, argv[1], &err)) {
        fprintf(stderr, "%s\n", err.text);
        return EXIT_FAILED;
    }
    drive(strtod(argv[2], NULL) * 1000);
    double best_ns = follow_ns(shelf);
    for (int round = 0; round < 4; round++) {
        double next_ns = follow_ns(shelf);
        best_ns = MIN(best_ns, next_ns);
    }
    printf("%.1f %ld\n", best_ns, event_count);
    return EXIT_DONE;
}
