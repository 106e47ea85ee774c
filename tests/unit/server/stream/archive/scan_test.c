#include "server/stream/value.h"
#include "tests/support/stream_rig.h"
#include "tests/support/unit.h"

static void send_epoch(stream_scene *scene, uint64_t epoch, const sample *samples, size_t count)
{
    rig_lane lane = {&scene->script, epoch, WIRE__LANE__LIVE};
    write_samples(scene->rig, &lane, samples, count);
    write_record(&lane, (Wire__Record){0});
    end_chain(&lane);
    rig_send_all(scene->rig, &scene->script);
}

TEST(a_value_stands_as_often_as_any_one_epoch_sent_it)
{
    SCENE(true);
    sample other_sender = measured(SPEED, 0, 5);
    other_sender.sender = 3;
    send_epoch(&scene, 1, (sample[]){measured(SPEED, 0, 5), measured(SPEED, 0, 6)}, 2);
    send_epoch(&scene, 2, (sample[]){measured(SPEED, 0, 6), measured(SPEED, 0, 6)}, 2);
    send_epoch(&scene, 3, (sample[]){measured(SPEED, 0, 7), measured(SPEED, 0, 5), other_sender},
               3);
    assert_string_equal(rig_history(rig, "speed"), "0:5 0:5 0:6 0:6 0:7 ");
    assert_int_equal(rig_compact(rig), 7);
    assert_string_equal(rig_history(rig, "speed"), "0:5 0:5 0:6 0:6 0:7 ");
    scene_close(&scene);
}

TEST(the_same_value_in_another_scale_is_a_repeat)
{
    signal_def tenths = {.factor = 0.1, .offset = -40},
               typed = {.type = SIGNAL_FLOAT64, .factor = 1};
    assert_true(
        sample_repeats(&tenths, &(sample){.raw = 403}, &typed, &(sample){.raw = double_bits(0.3)}));
    assert_false(sample_repeats(&tenths, &(sample){.raw = 403}, &typed,
                                &(sample){.raw = double_bits(0.300001)}));
}

TEST(late_data_merges_into_the_segment_that_it_overlaps)
{
    SCENE(true);
    write_speeds(rig, &scene.live, 0, 1);
    write_speeds(rig, &scene.live, 4, 5);
    write_record(&scene.live, (Wire__Record){0});
    rig_send_all(rig, &scene.script);
    assert_int_equal(rig_compact(rig), 4);
    write_speeds(rig, &scene.backlog, 2, 2);
    rig_send_all(rig, &scene.script);
    assert_string_equal(rig_history(rig, "*"), "0:0 1:1 2:2 3:3f 4:4 5:5 ");
    write_record(&scene.backlog, (Wire__Record){0});
    rig_send_all(rig, &scene.script);
    assert_int_equal(rig_compact(rig), 1);
    assert_string_equal(rig_history(rig, "*"), "0:0 1:1 2:2 3:3f 4:4 5:5 ");
    assert_int_equal(rig_count(rig, "SELECT count(*) FROM contents"), 1);
    assert_int_equal(rig_count(rig, "SELECT count(*) FROM chains"), 0);
    scene_close(&scene);
}

TEST(a_stretch_is_filled_as_the_whole_is)
{
    SCENE(true);
    write_speeds(rig, &scene.live, 0, 1);
    write_speeds(rig, &scene.live, 12, 12);
    rig_send_all(rig, &scene.script);
    scan_query query = {RIG_VEHICLE, RIG_START_US + 5 * SECOND_US, RIG_START_US + 7 * SECOND_US,
                        .fill_limit_us = 15 * SECOND_US};
    assert_string_equal(rig_query(rig, &query), "5:5f 6:6f ");
    query.fill_limit_us = 0;
    assert_string_equal(rig_query(rig, &query), "");
    scene_close(&scene);
}

static void assert_counts_up(stream_rig *rig, int64_t from, int64_t to)
{
    scan_query query = {RIG_VEHICLE, RIG_START_US + from * SECOND_US, RIG_START_US + to * SECOND_US,
                        .fill_limit_us = 15 * SECOND_US};
    scan *reading = scan_open(rig->host.store, rig->host.catalogs, &query);
    sample_span span;
    error err;
    int64_t second = from;
    for (bool has_compacted = false; scan_next(reading, 5000, &span, &err) == SCAN_MORE;) {
        for (size_t i = 0; i < span.count; i++, second++) {
            const sample *next = &span.items[i];
            assert_true(next->time_us == RIG_START_US + second * SECOND_US);
            assert_true((next->quality == QUALITY_FILLED) == (second % 60 >= 57));
        }
        if (second > from && !has_compacted)
            rig_compact(rig);
        has_compacted = second > from;
    }
    scan_close(reading);
    assert_int_equal(second, to);
}

TEST(days_of_samples_read_whole_while_they_are_compacted)
{
    SCENE(true);
    enum { END = 300000 };
    for (int second = 0; second <= END; second += 60)
        write_speeds(rig, &scene.live, second, second + 56);
    rig_send_all(rig, &scene.script);
    rig_events(rig);
    assert_counts_up(rig, 0, END);
    assert_int_equal(rig_count(rig, "SELECT count(*) FROM chains"), 1);
    assert_int_equal(rig_count(rig, "SELECT count(*) FROM segments"
                                    " WHERE from_us / 86400000000 != to_us / 86400000000"),
                     0);
    assert_counts_up(rig, 0, END);
    assert_counts_up(rig, 100018, 100500);
    scene_close(&scene);
}

static void expire(stream_rig *rig, receipt_limits limits)
{
    error err;
    while (history_expire(rig->host.store, &limits) > 0)
        continue;
    assert_true(history_check(rig->host.store, &err));
}

TEST(retention_counts_from_receipt_and_by_kind)
{
    SCENE(true);
    write_speeds(rig, &scene.live, -1000000000, -1000000000);
    write_speeds(rig, &scene.live, 0, 0);
    write_event(&scene.events, 0, "door");
    write_record(&(rig_lane){&scene.script, 7, WIRE__LANE__RAW},
                 (Wire__Record){.body_case = WIRE__RECORD__BODY_FRAMES});
    rig_send_all(rig, &scene.script);
    assert_int_equal(rig_compact(rig), 1);
    int64_t keeps = rig->now.utc_us, drops = keeps + 1;
    expire(rig, (receipt_limits){keeps, keeps, keeps});
    assert_int_equal(rig_count(rig, "SELECT count(*) FROM chains"), 2);
    expire(rig, (receipt_limits){drops, keeps, keeps});
    assert_int_equal(rig_count(rig, "SELECT count(*) FROM chains"), 1);
    assert_contains(rig_history(rig, "*"), "-1000000000:");
    expire(rig, (receipt_limits){drops, drops, keeps});
    assert_string_equal(rig_history(rig, "*"), "");
    assert_string_equal(rig_events(rig), "0:door ");
    expire(rig, (receipt_limits){drops, drops, drops});
    assert_string_equal(rig_events(rig), "");
    scene_close(&scene);
}

RUN_TESTS(cmocka_unit_test(a_value_stands_as_often_as_any_one_epoch_sent_it),
          cmocka_unit_test(the_same_value_in_another_scale_is_a_repeat),
          cmocka_unit_test(late_data_merges_into_the_segment_that_it_overlaps),
          cmocka_unit_test(a_stretch_is_filled_as_the_whole_is),
          cmocka_unit_test(days_of_samples_read_whole_while_they_are_compacted),
          cmocka_unit_test(retention_counts_from_receipt_and_by_kind))
