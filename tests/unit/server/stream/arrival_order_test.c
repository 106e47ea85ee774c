/* Whatever the order of arrival, all that the server stores ends the same. SEEDS=100 tries more. */
#include "server/apps/fences/fence_set.h"
#include "server/apps/fences/fences.h"
#include "server/fence/geojson.h"
#include "server/query/book.h"
#include "tests/support/quality_rig.h"
#include "tests/support/queries.h"
#include "tests/support/store_location.h"
#include "tests/support/taxi_day.h"
#include "tests/support/unit.h"

#include <inttypes.h>

enum { HISTORY, QUALITY, EVENTS, RESULTS, TOTALS, PART_COUNT };
enum { FENCE_COUNT = 12, DAY_S = 4500 };

static const uint64_t USUAL_SEEDS[] = {1, 11, 22};

static error err;
static registry *fleet;
static query_book *queries;
static fence_shelf *fences;
static app_environment apps;

static query_book *open_queries(void)
{
    static const char *const TEXTS[] = {"speed > 60", "avg(speed, 20s) > 40 and gear > 1 for 6s",
                                        "rate(speed, 4s) < -5"};
    query_book *book = query_book_open(fleet, &err);
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++) {
        Wire__Query definition = test_definition(TEXTS[i]);
        char name[] = {'q', (char)('1' + i), '\0'};
        definition.name = name;
        Saved__Query saved = SAVED__QUERY__INIT;
        saved.definition = &definition;
        assert_int_equal(query_book_put(book, &saved, 0, &err), REGISTRY_OK);
    }
    return book;
}

/* Circles along the taxi's road. */
static fence_shelf *open_fences(void)
{
    named_fence *made[FENCE_COUNT];
    for (size_t i = 0; i < FENCE_COUNT; i++) {
        json_t *feature =
            json_pack("{ss s{so si} s{ss s[ff]}}", "type", "Feature", "properties", "name",
                      json_sprintf("zone-%zu", i), "radius_m", 700, "geometry", "type", "Point",
                      "coordinates", 11.0, 48 + 0.02 * (double)i);
        fence_drafts drafts = {0};
        assert_true(geojson_read_fences(
            feature, &(geojson_options){NULL, "name", fence_rules_unset()}, &drafts, &err));
        made[i] = named_fence_new(drafts.fences.items[0], 1, &err);
        free(drafts.fences.items);
        json_decref(feature);
    }
    fence_shelf *shelf_of_all = fence_shelf_new();
    fence_shelf_replace(shelf_of_all, fence_set_new(made, FENCE_COUNT));
    for (size_t i = 0; i < FENCE_COUNT; i++)
        named_fence_return(made[i]);
    return shelf_of_all;
}

static int set_up(void **state __attribute__((unused)))
{
    fleet = registry_open(scratch_location(), &err);
    queries = open_queries();
    fences = open_fences();
    app_environment_share(&apps, &FENCES_APP, fences);
    return 0;
}

static int tear_down(void **state)
{
    fence_shelf_free(fences);
    query_book_close(queries);
    registry_close(fleet);
    return scratch_clear(state);
}

typedef enum { IN_ORDER, IN_DISORDER, WITH_LOSS } arrival;

static void live_a_day(uint64_t seed, arrival how, buffer parts[PART_COUNT])
{
    stream_scene scene = {0};
    char *name = text_format("day-%" PRIu64 "-%d", seed, how);
    taxi_scene_open(&scene, name, &apps);
    stream_rig *rig = scene.rig;
    rig->host.queries = queries;
    taxi_day_write(&scene, (taxi_day){seed, DAY_S, true});
    if (how != IN_ORDER && seed % 2 == 0)
        rig->settings.late_samples_per_turn = 1;
    while (how == WITH_LOSS && scene.script.count > DAY_S / 60)
        buffer_free(&scene.script.items[--scene.script.count].payload);
    if (how == IN_ORDER)
        scene_send_in_order(&scene);
    else
        scene_send_in_disorder(&scene, &(prng){seed * 77});
    spell_results(rig, &parts[RESULTS]);
    spell_events(rig, &parts[EVENTS]);
    spell_totals(rig, &parts[TOTALS]);
    buffer_printf(&parts[QUALITY], "%s", rig_quality(rig));
    buffer_printf(&parts[HISTORY], "%s",
                  rig_query(rig, &(scan_query){RIG_VEHICLE, 0, END_OF_TIME_US, .cleans = true,
                                               .fill_limit_us = rig->settings.fill_limit_us}));
    assert_subscriber_agrees(rig);
    scene_close(&scene);
    free(name);
}

TEST(any_arrival_order_ends_in_the_same_history_quality_events_results_and_totals)
{
    const char *seeds = getenv("SEEDS");
    buffer seen = {0};
    for (size_t i = 0; i < (seeds ? strtoull(seeds, NULL, 10) : COUNT_OF(USUAL_SEEDS)); i++) {
        uint64_t seed = seeds ? i + 1 : USUAL_SEEDS[i];
        buffer expected[PART_COUNT] = {0}, found[PART_COUNT] = {0};
        print_message("seed %" PRIu64 "\n", seed);
        live_a_day(seed, IN_ORDER, expected);
        live_a_day(seed, IN_DISORDER, found);
        buffer_printf(&seen, "%s%s", buffer_text(&expected[EVENTS]),
                      buffer_text(&expected[RESULTS]));
        for (size_t part = 0; part < PART_COUNT; part++)
            assert_same_lines(&found[part], &expected[part]);
    }
    const char *const types[] = {" trip ",       " stop ",          " ride ",     " shift ",
                                 " query.q1 ",   " query.q2 ",      " query.q3 ", " fence_enter ",
                                 " fence_exit ", " harsh_braking ", " fuel_drop "};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        assert_contains(buffer_text(&seen), types[i]);
    buffer_free(&seen);
}

TEST(lost_records_show_in_each_part_that_is_compared)
{
    buffer expected[PART_COUNT] = {0}, found[PART_COUNT] = {0};
    live_a_day(1, IN_ORDER, expected);
    live_a_day(1, WITH_LOSS, found);
    for (size_t part = 0; part < PART_COUNT; part++) {
        assert_false(bytes_equal(buffer_bytes(&found[part]), buffer_bytes(&expected[part])));
        buffer_free(&found[part]);
        buffer_free(&expected[part]);
    }
}

#define RIGGED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

RUN_TESTS(RIGGED(any_arrival_order_ends_in_the_same_history_quality_events_results_and_totals),
          RIGGED(lost_records_show_in_each_part_that_is_compared))
