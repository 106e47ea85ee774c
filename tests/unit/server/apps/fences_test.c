/* Places are metres east and north of a point on the equator. */
#include "common/base/buffer.h"
#include "common/base/random.h"
#include "server/apps/fences/box_index.h"
#include "server/apps/fences/fence_set.h"
#include "server/apps/fences/fences.h"
#include "server/fence/geojson.h"
#include "server/fence/outline.h"
#include "tests/support/app_rig.h"
#include "tests/support/unit.h"

#include <math.h>

#define START_US (INT64_C(1750000000) * SECOND_US)

static const double EAST_M = 111319.49, NORTH_M = 110574.27; /* in a degree */

static double origin_longitude;
static fence_shelf *shelf;
static json_t *features;
static app_rig *rig;
static buffer story;

static double longitude_of(double east_m)
{
    return remainder(origin_longitude + east_m / EAST_M, 360);
}

static json_t *point(double east_m, double north_m)
{
    return json_pack("[ff]", longitude_of(east_m), north_m / NORTH_M);
}

static json_t *square(double west, double south, double east, double north)
{
    return json_pack("[oooo]", point(west, south), point(east, south), point(east, north),
                     point(west, north));
}

static void publish(void)
{
    fence_drafts drafts = {0};
    error err;
    if (!geojson_read_fences(features, &(geojson_options){NULL, "name", fence_rules_unset()},
                             &drafts, &err))
        fail_msg("%s", err.text);
    named_fence *made[32];
    for (size_t i = 0; i < drafts.fences.count; i++)
        made[i] = named_fence_new(drafts.fences.items[i], 1, &err);
    fence_shelf_replace(shelf, fence_set_new(made, drafts.fences.count));
    for (size_t i = 0; i < drafts.fences.count; i++)
        named_fence_return(made[i]);
    free(drafts.fences.items);
}

static void add(const char *name, const char *rules, const char *type, json_t *coordinates)
{
    json_t *properties = json_loads(rules, 0, NULL);
    json_object_set_new(properties, "name", json_string(name));
    json_array_append_new(features,
                          json_pack("{ss so s{ss so}}", "type", "Feature", "properties", properties,
                                    "geometry", "type", type, "coordinates", coordinates));
    publish();
}

static void add_square(const char *name, const char *rules, double west, double east)
{
    add(name, rules, "Polygon", json_pack("[o]", square(west, -200, east, 200)));
}

static void fix(int second, double east_m, double north_m)
{
    app_rig_fix(rig, START_US + second * SECOND_US, north_m / NORTH_M, longitude_of(east_m));
}

/* Eastwards, with a fix and the wheels' speed each second. */
static void drive(int from_s, int to_s, double east_m, double speed_mps)
{
    for (int second = from_s; second < to_s; second++) {
        fix(second, east_m + speed_mps * (second - from_s), 0);
        app_rig_sample(rig, START_US + second * SECOND_US, VIEW_SPEED, fabs(speed_mps) * 3.6);
    }
}

/* The events in the order in which they were raised, with their seconds. */
static const char *told(void)
{
    app_rig_finish(rig);
    buffer_clear(&story);
    const rig_output *next = NULL;
    for (size_t i = 0; (next = app_rig_output(rig, NULL, i)); i++)
        buffer_printf(&story, "%s%s %s %.1f%s", i ? ", " : "", next->type + strlen("fence_"),
                      rig_text(next, "fence"), (double)(next->time_us - START_US) / SECOND_US,
                      strcmp(rig_text(next, "how"), "found") == 0 ? " found" : "");
    return buffer_text(&story);
}

static int set_up(void **state)
{
    (void)state;
    origin_longitude = 10;
    features = json_array();
    shelf = fence_shelf_new();
    rig = app_rig_new(&FENCES_APP, shelf);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    app_rig_free(rig);
    fence_shelf_free(shelf);
    json_decref(features);
    return 0;
}

static void wander_at_the_edge(void)
{
    add_square("yard", "{}", 0, 500);
    prng random = {1};
    fix(0, -100, 0);
    for (int second = 10; second < 3600; second++)
        fix(second, prng_unit(&random) * 50 - 25, 0);
}

TEST(a_fix_that_wanders_at_an_edge_enters_once)
{
    wander_at_the_edge();
    fix(3600, 5, 0);
    fix(3601, -80, 0); /* far, but not for long */
    fix(3602, 5, 0);
    told();
    assert_int_equal(app_rig_count(rig, "fence_enter"), 1);
    assert_int_equal(app_rig_count(rig, "fence_exit"), 0);
}

TEST(without_margin_and_delay_it_would_flap)
{
    app_rig_set(rig, "fence_margin_m", 0);
    app_rig_set(rig, "fence_exit_delay_s", 0);
    wander_at_the_edge();
    told();
    assert_true(app_rig_count(rig, "fence_exit") > 500);
}

TEST(a_vehicle_whose_wheels_stand_does_not_wander_in)
{
    add_square("yard", "{}", 0, 500);
    for (int second = 0; second < 600; second++) {
        fix(second, -10 + 40 * sin(second / 50.0), 0);
        app_rig_sample(rig, START_US + second * SECOND_US, VIEW_SPEED, 0);
    }
    assert_string_equal(told(), "");
}

TEST(a_phone_that_creeps_in_enters_and_stays_however_its_fix_wanders)
{
    add_square("yard", "{}", 0, 500);
    for (int minute = 0; minute < 5; minute++)
        fix(60 * minute, -70 + 20 * minute, 0);
    for (int second = 300; second < 3600; second++)
        fix(second, 10 + 80 * sin((second - 300) / 50.0), 0);
    assert_string_equal(told(), "enter yard 210.0");
}

TEST(each_fence_may_have_its_own_margin_and_delays)
{
    add_square("plain", "{}", 0, 100);
    add_square("wide", "{\"margin_m\": 300}", 0, 100);
    add_square("slow", "{\"exit_delay_s\": 60}", 0, 100);
    add_square("shy", "{\"enter_delay_s\": 15}", 0, 100);
    drive(0, 40, -95, 10);
    drive(40, 65, 305, -10);
    assert_string_equal(told(), "enter plain 9.5, enter slow 9.5, enter wide 9.5, exit plain 19.5, "
                                "enter plain 60.5");
}

TEST(a_small_fence_between_two_fixes_is_not_skipped)
{
    add("gate", "{\"radius_m\": 20}", "Point", point(500, 0));
    add("beside", "{\"radius_m\": 20}", "Point", point(500, 21));
    fix(0, 0, 0);
    fix(60, 1000, 0);
    assert_string_equal(told(), "enter gate 28.8, exit gate 31.2");
    assert_true(fabs(rig_number(app_rig_output(rig, NULL, 0), "lon") - longitude_of(480)) < 2e-6);
}

TEST(the_exit_comes_before_the_entry_next_door)
{
    add_square("b", "{}", 0, 500);
    add_square("a", "{}", 500, 1000);
    fix(0, 200, 0);
    fix(60, 800, 0);
    drive(70, 140, 805, -10);
    assert_string_equal(
        told(), "enter b 0.0 found, exit b 30.0, enter a 30.0, exit a 100.5, enter b 100.5");
    assert_true(app_rig_output(rig, NULL, 1)->time_us < app_rig_output(rig, NULL, 2)->time_us);
}

TEST(a_silence_is_not_crossed_in_a_straight_line)
{
    add_square("home", "{}", 0, 500);
    add_square("between", "{}", 2000, 2500);
    fix(0, 100, 0);
    drive(7200, 7215, 5000, 10);
    assert_string_equal(told(), "enter home 0.0 found, exit home 7200.0 found");
}

TEST(every_kind_of_fence_may_cross_longitude_180)
{
    origin_longitude = 180;
    add("ring", "{}", "Polygon",
        json_pack("[oo]", square(-900, -900, 900, 900), square(-300, -50, 300, 50)));
    add("circle", "{\"radius\": 100}", "Point", point(10, 0));
    add("road", "{\"width_m\": 100}", "LineString",
        json_pack("[oo]", point(-500, 0), point(500, 0)));
    fix(0, -1000, 0);
    fix(200, 1000, 0);
    assert_string_equal(told(),
                        "enter ring 10.0, enter road 45.0, exit ring 70.0, enter circle 91.0, "
                        "exit circle 111.0, enter ring 130.0, exit road 155.0, exit ring 190.0");
}

TEST(dwell_and_speeding_are_raised_once_each)
{
    add_square("town", "{\"dwell_s\": 50, \"speed_limit_kmh\": 50}", 0, 2000);
    drive(0, 20, -110, 20);
    drive(20, 30, 290, 13.5); /* under the limit, but not by enough to end it */
    drive(30, 40, 425, 20);
    drive(40, 70, 625, 10);
    drive(70, 71, 925, 20); /* too short */
    drive(71, 80, 945, 10);
    drive(80, 150, 1030, 20);
    assert_string_equal(told(), "enter town 5.5, speeding town 7.0, dwell town 55.5, "
                                "speeding town 81.0, exit town 128.5");
    const rig_output *speeding = app_rig_output(rig, "fence_speeding", 0);
    assert_string_equal(rig_text(speeding, "speed_kmh"), "72");
    assert_string_equal(rig_text(speeding, "source"), "speed");
    assert_string_equal(rig_text(app_rig_output(rig, "fence_exit", 0), "stay_s"), "123");
}

TEST(fences_change_under_a_moving_vehicle)
{
    add_square("old", "{}", 0, 5000);
    drive(0, 11, 100, 10);
    json_array_clear(features);
    add_square("new", "{}", 0, 505);
    add_square("zone", "{\"zone\": true}", 0, 505);
    drive(11, 60, 210, 10);
    assert_string_equal(told(), "enter old 0.0 found, enter new 10.0 found, exit new 40.5");
}

TEST(too_many_fences_at_once_are_reported)
{
    for (char name[] = "a"; name[0] <= 'a' + FENCES_MAX_VISITS; name[0]++)
        add_square(name, "{}", 0, 100);
    drive(0, 40, -95, 10);
    told();
    assert_int_equal(app_rig_count(rig, "fence_exit"), FENCES_MAX_VISITS);
    assert_int_equal(app_rig_count(rig, "fence_overflow"), 1);
}

TEST(a_long_corridor_keeps_its_width_and_a_centre_lies_inside)
{
    add("north", "{\"width_m\": 200}", "LineString", json_pack("[[ii][ii]]", 10, 0, 10, 70));
    add("ring", "{}", "Polygon",
        json_pack("[oo]", square(0, 0, 900, 900), square(99, 99, 800, 800)));
    fence_set *fences = fence_shelf_take(shelf);
    const fence *road = fence_set_find(fences, fence_key("NORTH"))->area;
    for (int latitude = 0; latitude < 70; latitude++) {
        double metre = 1 / globe_degree_lengths(latitude + 0.03).east_m;
        assert_true(fence_contains(road, latitude + 0.03, 10 + 99.4 * metre));
        assert_false(fence_contains(road, latitude + 0.03, 10 + 100.6 * metre));
    }
    const named_fence *ring = fence_set_at(fences, 1);
    geo_place centre = outline_centre(ring->saved->outline);
    assert_true(fence_contains(ring->area, centre.latitude, centre.longitude));
    fence_set_return(fences);
}

static geo_box random_box(prng *random)
{
    double size = 400 * pow(prng_unit(random), 12), spread = prng_unit(random) < 0.9 ? 0.2 : 170;
    double west = remainder(180 + (prng_unit(random) - 0.5) * spread * 2, 360);
    double south = (prng_unit(random) - 0.5) * spread;
    double north = fmin(south + size * prng_unit(random), 90);
    return (geo_box){west, south, west + size, north};
}

static void count_find(void *context, size_t item)
{
    ((int *)context)[item]++;
}

TEST(the_index_finds_what_a_scan_finds_once)
{
    enum { COUNT = 500 };
    prng random = {1};
    geo_box boxes[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        boxes[i] = random_box(&random);
    box_index *index = box_index_new(boxes, COUNT);
    for (int round = 0; round < 500; round++) {
        geo_box asked = random_box(&random);
        int finds[COUNT] = {0};
        box_index_search(index, asked, count_find, finds);
        for (const geo_box *at = boxes; at < boxes + COUNT; at++) {
            bool meets = false;
            for (int turn = -720; turn <= 720; turn += 360)
                meets |= at->west + turn <= asked.east && at->east + turn >= asked.west;
            assert_int_equal(finds[at - boxes],
                             meets && at->south <= asked.north && at->north >= asked.south);
        }
    }
    box_index_free(index);
}

RUN_TESTS(
    cmocka_unit_test_setup_teardown(a_fix_that_wanders_at_an_edge_enters_once, set_up, tear_down),
    cmocka_unit_test_setup_teardown(without_margin_and_delay_it_would_flap, set_up, tear_down),
    cmocka_unit_test_setup_teardown(a_vehicle_whose_wheels_stand_does_not_wander_in, set_up,
                                    tear_down),
    cmocka_unit_test_setup_teardown(a_phone_that_creeps_in_enters_and_stays_however_its_fix_wanders,
                                    set_up, tear_down),
    cmocka_unit_test_setup_teardown(each_fence_may_have_its_own_margin_and_delays, set_up,
                                    tear_down),
    cmocka_unit_test_setup_teardown(a_small_fence_between_two_fixes_is_not_skipped, set_up,
                                    tear_down),
    cmocka_unit_test_setup_teardown(the_exit_comes_before_the_entry_next_door, set_up, tear_down),
    cmocka_unit_test_setup_teardown(a_silence_is_not_crossed_in_a_straight_line, set_up, tear_down),
    cmocka_unit_test_setup_teardown(every_kind_of_fence_may_cross_longitude_180, set_up, tear_down),
    cmocka_unit_test_setup_teardown(dwell_and_speeding_are_raised_once_each, set_up, tear_down),
    cmocka_unit_test_setup_teardown(fences_change_under_a_moving_vehicle, set_up, tear_down),
    cmocka_unit_test_setup_teardown(too_many_fences_at_once_are_reported, set_up, tear_down),
    cmocka_unit_test_setup_teardown(a_long_corridor_keeps_its_width_and_a_centre_lies_inside,
                                    set_up, tear_down),
    cmocka_unit_test_setup_teardown(the_index_finds_what_a_scan_finds_once, set_up, tear_down))
