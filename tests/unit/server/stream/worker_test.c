#include "common/base/random.h"
#include "tests/support/stream_rig.h"
#include "tests/support/unit.h"

#include <stdio.h>

static void write_drive(stream_scene *scene, rig_lane *lane, int from, int to, prng *random)
{
    sample_list flush = {0};
    for (int second = from; second < to; second++) {
        for (uint32_t signal = SPEED; signal <= LEVEL; signal++) {
            sample next = measured(signal, second, (uint64_t)prng_between(random, 0, 200));
            int64_t luck = prng_between(random, 0, 29);
            next.quality = luck == 0 ? QUALITY_OUTLIER : luck == 1 ? QUALITY_INVALID : 0;
            next.raw = luck == 1 ? 0 : next.raw;
            if (luck < 25)
                array_push(&flush, next);
        }
        if (second % 10 == 9) {
            write_samples(scene->rig, lane, flush.items, flush.count);
            flush.count = 0;
        }
    }
    free(flush.items);
    end_chain(lane);
}

/* Two lanes, a boot that learns the time late, events, and a second epoch that says much again. */
static void write_story(stream_scene *scene)
{
    write_catalog(scene->rig, &scene->events);
    Wire__Clock clock = WIRE__CLOCK__INIT;
    clock.boot = scene->backlog.boot = 5;
    write_record(&scene->events,
                 (Wire__Record){.body_case = WIRE__RECORD__BODY_CLOCK, .clock = &clock});
    write_drive(scene, &scene->backlog, 0, 100, &(prng){1});
    write_drive(scene, &scene->live, 100, 250, &(prng){2});
    write_record(&scene->live, (Wire__Record){0});
    write_drive(scene, &(rig_lane){&scene->script, 8, WIRE__LANE__LIVE}, 100, 170, &(prng){2});
    write_event(&scene->events, 20, "door");
    write_event(&(rig_lane){&scene->script, 8, WIRE__LANE__EVENTS}, 20, "door");
}

static char *outcome_of(stream_rig *rig)
{
    buffer all = {0};
    buffer_printf(&all, "%s\n", rig_history(rig, "*"));
    buffer_printf(&all, "%s\n", rig_events(rig));
    buffer_printf(&all, "%s\n", rig_latest(rig));
    vehicle_totals totals = rig_totals(rig);
#define SPELL_TOTAL(name, meaning) buffer_printf(&all, #name "=%d ", (int)totals.name);
    VEHICLE_TOTALS(SPELL_TOTAL)
    return (char *)all.data;
}

static void send_in_disorder(stream_scene *scene, prng *random)
{
    rig_entry *entries = scene->script.items;
    for (size_t i = 0; i < scene->script.count; i++) {
        size_t other = (size_t)prng_between(random, (int64_t)i, (int64_t)scene->script.count - 1);
        rig_entry drawn = entries[other];
        entries[other] = entries[i];
        entries[i] = drawn;
        scene_send(scene, i);
        int64_t luck = prng_between(random, 0, 11);
        if (luck == 0)
            scene_send(scene, (size_t)prng_between(random, 0, (int64_t)i));
        else if (luck == 1)
            rig_crash(scene->rig);
        else if (luck == 2)
            rig_compact(scene->rig);
        else if (luck < 6)
            rig_wait(scene->rig, prng_between(random, 0, MINUTE_US));
    }
    rig_wait(scene->rig, MINUTE_US);
}

TEST(any_order_with_repeats_crashes_and_compaction_ends_the_same)
{
    SCENE(false);
    write_story(&scene);
    rig_send_all(rig, &scene.script);
    char *expected = outcome_of(rig);
    assert_contains(expected, "f ");
    assert_contains(expected, "\n20:door \n");
    scene_close(&scene);
    const char *seeds = getenv("SEEDS");
    for (long seed = 1; seed <= (seeds ? strtol(seeds, NULL, 10) : 8); seed++) {
        char name[32];
        snprintf(name, sizeof name, "seed-%ld", seed);
        stream_scene shuffled = {0};
        scene_open(&shuffled, name, false);
        write_story(&shuffled);
        send_in_disorder(&shuffled, &(prng){(uint64_t)seed});
        char *outcome = outcome_of(shuffled.rig);
        if (strcmp(outcome, expected) != 0)
            fail_msg("%s gives\n%s\nand not\n%s", name, outcome, expected);
        free(outcome);
        scene_close(&shuffled);
    }
    free(expected);
}

TEST(a_vehicle_is_saved_once_a_period_and_not_for_each_packet)
{
    SCENE(true);
    for (int second = 0; second < 180; second += 4) {
        write_speeds(rig, &scene.live, second, second + 3);
        rig_send_all(rig, &scene.script);
        rig_wait(rig, 4 * SECOND_US);
    }
    assert_in_range(rig->host.counters.checkpoints, 3, 4);
    /* A restart reads no more than the last two periods. */
    assert_in_range(journal_end(rig->journal) - history_covered(rig->host.store, ALL_PARTITIONS), 0,
                    30);
    rig_feed(rig);
    rig_crash(rig);
    assert_null(strstr(rig_feed(rig), " 100:100 "));
    assert_int_equal(rig_totals(rig).samples_stored, 180);
    assert_string_equal(rig_latest(rig), "179:179 ");
    scene_close(&scene);
}

TEST(a_chain_goes_on_after_a_day_and_a_restart)
{
    SCENE(true);
    write_speeds(rig, &scene.live, 0, 1);
    write_speeds(rig, &scene.live, 3, 3);
    scene_send(&scene, 0);
    rig_wait(rig, DAY_US);
    assert_int_equal(rig_compact(rig), 0);
    rig_crash(rig);
    rig_feed(rig);
    scene_send(&scene, 1);
    assert_string_equal(rig_history(rig, "*"), "0:0 1:1 2:2f 3:3 ");
    assert_string_equal(rig_feed(rig), "3:3 2:2f ");
    scene_close(&scene);
}

TEST(erased_data_does_not_come_back_with_a_replay)
{
    SCENE(true);
    write_speeds(rig, &scene.live, 0, 100);
    write_event(&scene.events, 1, "door");
    rig_send_all(rig, &scene.script);
    assert_int_equal(rig_compact(rig), 60);
    error err;
    assert_true(worker_erase(rig->worker, RIG_VEHICLE, &err));
    rig_crash(rig);
    assert_string_equal(rig_latest(rig), "");
    assert_string_equal(rig_events(rig), "");
    assert_int_equal(rig_count(rig, "SELECT count(*) FROM contents"), 0);
    write_speeds(rig, &scene.live, 101, 101); /* coded against what is gone */
    write_speeds(rig, &scene.live, 200, 200);
    rig_send_all(rig, &scene.script);
    assert_string_equal(rig_history(rig, "*"), "200:200 ");
    assert_int_equal(rig_totals(rig).records_undecodable, 1);
    scene_close(&scene);
}

TEST(a_damaged_checkpoint_costs_no_samples)
{
    SCENE(true);
    write_speeds(rig, &scene.live, 0, 1);
    rig_send_all(rig, &scene.script);
    rig_events(rig);
    assert_int_equal(rig_count(rig, "UPDATE vehicles SET state = 'junk~' RETURNING 1"), 1);
    rig_crash(rig);
    assert_string_equal(rig_latest(rig), "");
    write_speeds(rig, &scene.live, 2, 2);
    rig_send_all(rig, &scene.script);
    assert_string_equal(rig_history(rig, "*"), "0:0 1:1 2:2 ");
    scene_close(&scene);
}

TEST(a_failed_save_releases_nothing_and_a_replay_makes_it_good)
{
    SCENE(true);
    write_speeds(rig, &scene.live, 0, 1);
    rig_send_all(rig, &scene.script);
    history_report_damage(rig->host.store, "the disk");
    error err;
    assert_false(worker_save_all(rig->worker, &err));
    assert_int_equal(rig_count(rig, "SELECT count(*) FROM chains"), 0);
    assert_true(journal_purge(rig->journal, &err));
    rig_crash(rig);
    assert_string_equal(rig_history(rig, "*"), "0:0 1:1 ");
    assert_int_equal(rig_totals(rig).samples_stored, 2);
    scene_close(&scene);
}

RUN_TESTS(cmocka_unit_test(a_damaged_checkpoint_costs_no_samples),
          cmocka_unit_test(a_failed_save_releases_nothing_and_a_replay_makes_it_good),
          cmocka_unit_test(any_order_with_repeats_crashes_and_compaction_ends_the_same),
          cmocka_unit_test(a_vehicle_is_saved_once_a_period_and_not_for_each_packet),
          cmocka_unit_test(a_chain_goes_on_after_a_day_and_a_restart),
          cmocka_unit_test(erased_data_does_not_come_back_with_a_replay))
