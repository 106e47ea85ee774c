#include "server/stream/import.h"
#include "tests/support/stream_rig.h"
#include "tests/support/unit.h"

/* Entries 0 and 1 are one chain, and entry 2 opens the next. */
static void write_two_chains(stream_scene *scene)
{
    write_speeds(scene->rig, &scene->live, 0, 1);
    write_speeds(scene->rig, &scene->live, 2, 3);
    end_chain(&scene->live);
    write_speeds(scene->rig, &scene->live, 4, 5);
}

static void write_clock(rig_lane *lane, uint64_t boot, int64_t offset_us)
{
    Wire__Clock clock = WIRE__CLOCK__INIT;
    clock.boot = boot;
    clock.offset_us = offset_us;
    write_record(lane, (Wire__Record){.body_case = WIRE__RECORD__BODY_CLOCK, .clock = &clock});
}

TEST(data_in_order_waits_for_nothing_and_repeats_are_dropped)
{
    SCENE(true);
    write_two_chains(&scene);
    scene_send(&scene, 0);
    scene_send(&scene, 0);
    assert_string_equal(rig_feed(rig), "0:0 1:1 ");
    scene_send(&scene, 1);
    scene_send(&scene, 2);
    assert_string_equal(rig_feed(rig), "2:2 3:3 4:4 5:5 ");
    assert_string_equal(rig_latest(rig), "5:5 ");
    assert_int_equal(rig_totals(rig).samples_stored, 6);
    scene_close(&scene);
}

TEST(a_straggler_within_the_wait_takes_its_turn)
{
    SCENE(true);
    write_two_chains(&scene);
    scene_send(&scene, 2);
    scene_send(&scene, 1);
    rig_wait(rig, rig->settings.reorder_wait_us - 1);
    assert_string_equal(rig_feed(rig), "");
    assert_int_equal(rig_totals(rig).records_waiting, 1);
    scene_send(&scene, 0);
    assert_string_equal(rig_feed(rig), "0:0 1:1 2:2 3:3 4:4 5:5 ");
    assert_int_equal(rig_totals(rig).records_waiting, 0);
    scene_close(&scene);
}

TEST(a_later_one_takes_back_what_was_filled_in_its_place)
{
    SCENE(true);
    write_two_chains(&scene);
    scene_send(&scene, 0);
    scene_send(&scene, 2);
    rig_wait(rig, rig->settings.reorder_wait_us);
    assert_string_equal(rig_feed(rig), "0:0 1:1 4:4 5:5 ");
    assert_string_equal(rig_history(rig, "*"), "0:0 1:1 2:2f 3:3f 4:4 5:5 ");
    assert_string_equal(rig_feed(rig), "2:2f 3:3f ");
    scene_send(&scene, 1);
    assert_string_equal(rig_history(rig, "*"), "0:0 1:1 2:2 3:3 4:4 5:5 ");
    assert_string_equal(rig_feed(rig), "2:fR 3:fR 2:2L 3:3L revised:-21-5 ");
    assert_string_equal(rig_latest(rig), "5:5 ");
    scene_close(&scene);
}

TEST(a_checkpoint_does_not_cut_the_wait_short)
{
    SCENE(true);
    write_two_chains(&scene);
    scene_send(&scene, 0);
    rig_wait(rig, rig->settings.checkpoint_us - SECOND_US);
    scene_send(&scene, 2);
    rig_wait(rig, SECOND_US);
    scene_send(&scene, 1);
    assert_string_equal(rig_feed(rig), "0:0 1:1 2:2 3:3 4:4 5:5 ");
    rig_crash(rig);
    assert_string_equal(rig_history(rig, "*"), "0:0 1:1 2:2 3:3 4:4 5:5 ");
    scene_close(&scene);
}

TEST(chains_wait_for_their_catalog_across_a_crash)
{
    SCENE(false);
    write_two_chains(&scene);
    write_catalog(rig, &scene.events);
    assert_true(scene.script.count > 4);
    for (size_t i = 0; i + 1 < scene.script.count; i++)
        scene_send(&scene, i);
    assert_string_equal(rig_history(rig, "*"), "");
    rig_crash(rig);
    assert_int_equal(rig_totals(rig).records_waiting, 3);
    assert_false(shelf_has(rig->host.catalogs, &rig->catalog->hash));
    scene_send(&scene, scene.script.count - 1);
    assert_string_equal(rig_feed(rig), "0:0 1:1 2:2 3:3 4:4 5:5 ");
    assert_int_equal(rig_totals(rig).records_waiting, 0);
    scene_close(&scene);
}

TEST(a_catalog_that_does_not_match_its_hash_is_refused)
{
    SCENE(false);
    rig->catalog->item.data[20] ^= 1;
    write_catalog(rig, &scene.events);
    rig_send_all(rig, &scene.script);
    assert_int_equal(rig->host.counters.catalogs_refused, 1);
    assert_int_equal(shelf_count(rig->host.catalogs), 0);
    scene_close(&scene);
}

TEST(a_boot_waits_for_its_clock_and_the_first_one_stands)
{
    SCENE(true);
    scene.live.boot = scene.events.boot = 99;
    write_speeds(rig, &scene.live, 0, 1);
    write_event(&scene.events, 1, "door");
    rig_send_all(rig, &scene.script);
    assert_string_equal(rig_events(rig), "");
    assert_string_equal(rig_feed(rig), "");
    write_clock(&scene.events, 99, 100 * SECOND_US);
    write_clock(&scene.events, 99, 200 * SECOND_US);
    rig_send_all(rig, &scene.script);
    rig_crash(rig);
    end_chain(&scene.live);
    write_speeds(rig, &scene.live, 2, 2);
    rig_send_all(rig, &scene.script);
    assert_string_equal(rig_history(rig, "*"), "100:0 101:1 102:2 ");
    assert_string_equal(rig_events(rig), "101:door ");
    assert_int_equal(rig_count(rig, "SELECT count(*) FROM chains"), 2);
    scene_close(&scene);
}

TEST(a_boot_whose_clock_never_comes_is_placed_before_its_receipt)
{
    SCENE(true);
    scene.live.boot = 99;
    write_speeds(rig, &scene.live, 0, 1);
    rig_send_all(rig, &scene.script);
    rig_wait(rig, DAY_US - HOUR_US);
    assert_string_equal(rig_history(rig, "*"), "");
    rig_wait(rig, 2 * HOUR_US);
    assert_string_equal(rig_history(rig, "*"), "3540:0 3541:1 ");
    assert_contains(rig_events(rig), ":clock_estimated ");
    scene_close(&scene);
}

TEST(a_sample_dated_years_ahead_is_kept_but_hides_nothing)
{
    SCENE(true);
    write_speeds(rig, &scene.live, 0, 0);
    write_speeds(rig, &scene.live, 100000000, 100000000);
    write_speeds(rig, &scene.live, 1, 1);
    rig_send_all(rig, &scene.script);
    assert_string_equal(rig_feed(rig), "0:0 100000000:100000000F 1:1 ");
    assert_string_equal(rig_latest(rig), "1:1 ");
    assert_string_equal(rig_history(rig, "*"), "0:0 1:1 100000000:100000000 ");
    scene_close(&scene);
}

TEST(records_behind_an_absent_one_are_counted_as_undecodable)
{
    SCENE(true);
    for (int second = 0; second < 4; second++)
        write_speeds(rig, &scene.live, second, second);
    Wire__Absent absent = WIRE__ABSENT__INIT;
    absent.count = 1;
    absent.items = 5;
    scene.live.next_number = 2;
    write_record(&scene.live,
                 (Wire__Record){.body_case = WIRE__RECORD__BODY_ABSENT, .absent = &absent});
    for (const size_t *index = (const size_t[]){0, 2, 4, 3, 4, 99}; *index != 99; index++)
        scene_send(&scene, *index);
    vehicle_totals totals = rig_totals(rig);
    assert_int_equal(totals.records_undecodable, 2);
    assert_int_equal(totals.records_waiting, 0);
    assert_int_equal(totals.samples_shed, 5);
    assert_string_equal(rig_history(rig, "*"), "0:0 ");
    assert_string_equal(rig_events(rig), "3600:data_gap ");
    scene_close(&scene);
}

TEST(what_cannot_be_read_is_kept_and_counted)
{
    SCENE(true);
    static const uint8_t unknown_body[] = {0x08, 0x01, 0xA2, 0x06, 0x01, 'x'};
    rig_entry entry = {ENTRY_RECORD, 9, {(uint8_t *)unknown_body, sizeof unknown_body}};
    rig_send(rig, &entry);
    entry.kind = (entry_kind)77;
    rig_send(rig, &entry);
    rig_send(rig, &(rig_entry){ENTRY_RECORD, 9, {(uint8_t *)"\xFF", 1}});
    write_record(&scene.live, (Wire__Record){.body_case = WIRE__RECORD__BODY_SAMPLES});
    write_record(&scene.live, (Wire__Record){.body_case = WIRE__RECORD__BODY_SAMPLES, .back = 9});
    write_speeds(rig, &scene.live, 0, 0);
    rig_send_all(rig, &scene.script);
    assert_string_equal(rig_history(rig, "*"), "0:0 ");
    assert_int_equal(rig_count(rig, "SELECT count(*) FROM unknown"), 2);
    assert_int_equal(rig_totals(rig).records_undecodable, 2);
    assert_int_equal(rig->host.counters.records_malformed, 1);
    scene_close(&scene);
}

static void write_health(rig_lane *lane, int second, uint64_t frames)
{
    Wire__Counters counters = WIRE__COUNTERS__INIT;
    Wire__Health health = WIRE__HEALTH__INIT;
    counters.frames = health.spool_bytes = frames;
    health.counters = &counters;
    write_record(lane, (Wire__Record){.body_case = WIRE__RECORD__BODY_HEALTH,
                                      .health = &health,
                                      .time_us = RIG_START_US + second * SECOND_US});
}

TEST(health_counters_add_up_over_epochs_in_any_order)
{
    SCENE(true);
    write_health(&scene.events, 1, 10);
    write_health(&scene.events, 2, 30);
    write_health(&(rig_lane){&scene.script, 8, WIRE__LANE__EVENTS}, 3, 5);
    scene_send(&scene, 2);
    scene_send(&scene, 1);
    rig_events(rig);
    rig_crash(rig);
    scene_send(&scene, 0);
    vehicle_status status = pipeline_status(worker_pipeline(rig->worker, RIG_VEHICLE));
    assert_int_equal(status.reported.frames, 35);
    assert_int_equal(status.health->spool_bytes, 5);
    vehicle_status_free(&status);
    scene_close(&scene);
}

static void write_import(stream_scene *scene, uint64_t epoch, int from, int to)
{
    rig_lane samples = {&scene->script, epoch, WIRE__LANE__BACKLOG, .is_import = true};
    write_speeds(scene->rig, &samples, from, to);
    write_record(&samples, (Wire__Record){0});
    end_chain(&samples);
    write_event(&(rig_lane){&scene->script, epoch, WIRE__LANE__EVENTS, .is_import = true}, to,
                "vin");
}

TEST(an_import_can_be_repeated_and_replaced)
{
    SCENE(true);
    const uint64_t source = UINT64_C(0xABC) << 40;
    write_speeds(rig, &scene.live, 0, 1);
    write_import(&scene, source, 1, 3);
    rig_send_all(rig, &scene.script);
    assert_int_equal(rig_compact(rig), 3);
    write_import(&scene, source, 1, 3);
    rig_send_all(rig, &scene.script);
    assert_string_equal(rig_history(rig, "*"), "0:0 1:1 2:2 3:3 ");
    assert_string_equal(rig_feed(rig), "0:0 1:1 event revised:-22-3 ");
    assert_int_equal(rig_totals(rig).samples_imported, 3);

    array_push(&scene.script, (rig_entry){ENTRY_IMPORT, source + 5});
    buffer_extend(&scene.script.items[0].payload, 1)[0] = IMPORT_REMOVE;
    write_import(&scene, source, 2, 2);
    rig_send_all(rig, &scene.script);
    assert_string_equal(rig_history(rig, "*"), "0:0 1:1 2:2 ");
    assert_string_equal(rig_events(rig), "2:vin ");
    assert_string_equal(rig_latest(rig), "2:2 ");
    scene_close(&scene);
}

RUN_TESTS(cmocka_unit_test(data_in_order_waits_for_nothing_and_repeats_are_dropped),
          cmocka_unit_test(a_straggler_within_the_wait_takes_its_turn),
          cmocka_unit_test(a_later_one_takes_back_what_was_filled_in_its_place),
          cmocka_unit_test(a_checkpoint_does_not_cut_the_wait_short),
          cmocka_unit_test(chains_wait_for_their_catalog_across_a_crash),
          cmocka_unit_test(a_catalog_that_does_not_match_its_hash_is_refused),
          cmocka_unit_test(a_boot_waits_for_its_clock_and_the_first_one_stands),
          cmocka_unit_test(a_boot_whose_clock_never_comes_is_placed_before_its_receipt),
          cmocka_unit_test(a_sample_dated_years_ahead_is_kept_but_hides_nothing),
          cmocka_unit_test(records_behind_an_absent_one_are_counted_as_undecodable),
          cmocka_unit_test(what_cannot_be_read_is_kept_and_counted),
          cmocka_unit_test(health_counters_add_up_over_epochs_in_any_order),
          cmocka_unit_test(an_import_can_be_repeated_and_replaced))
