#include "common/base/random.h"
#include "server/stream/import.h"
#include "server/stream/quality/sheet.h"
#include "server/stream/quality/validity.h"
#include "tests/support/quality_rig.h"
#include "tests/support/unit.h"

#include <math.h>

/* The rig's start lies 20 s into a minute. These tests count from the start of that minute. */
static sample at(uint32_t signal, int second, sample_quality quality)
{
    sample made =
        measured(signal, second - 20, quality == QUALITY_INVALID ? 0 : 40 + (uint64_t)second % 7);
    made.quality = (uint8_t)quality;
    return made;
}

/* GEAR, which no cleaning touches, each second in the range. */
static void write_gears(stream_rig *rig, rig_lane *lane, int from, int to)
{
    for (int second = from; second <= to; second++) {
        sample next = at(GEAR, second, QUALITY_MEASURED);
        write_samples(rig, lane, &next, 1);
    }
}

static void write_one(stream_rig *rig, rig_lane *lane, sample next)
{
    write_samples(rig, lane, &next, 1);
}

static void write_version(rig_lane *lane, int second, const char *version)
{
    Wire__Health health = WIRE__HEALTH__INIT;
    health.version = (char *)version;
    write_record(lane, (Wire__Record){.body_case = WIRE__RECORD__BODY_HEALTH,
                                      .health = &health,
                                      .time_us = at(GEAR, second, QUALITY_MEASURED).time_us});
}

static const char *windows(stream_rig *rig)
{
    rig_quality(rig);
    return rig_summary(
        rig, (summary_query){.step = SPAN_MINUTE, .by_signal = true, .by_version = true}, true);
}

TEST(each_fault_is_counted_in_its_own_minute)
{
    SCENE(true);
    write_gears(rig, &scene.live, 0, 57);
    write_gears(rig, &scene.live, 63, 99); /* short enough to be filled */
    write_gears(rig, &scene.live, 130, 139);
    write_one(rig, &scene.live, at(GEAR, 140, QUALITY_OUTLIER));
    write_gears(rig, &scene.live, 141, 189);
    write_one(rig, &scene.live, at(GEAR, 190, QUALITY_INVALID)); /* and it stays so for 10 s */
    write_gears(rig, &scene.live, 200, 299);
    write_gears(rig, &scene.live, 420, 479); /* after it was switched off */
    rig_send_all(rig, &scene.script);
    assert_string_equal(windows(rig), "0 gear: 60 58 m2 f2\n"
                                      "1 gear: 60 37 m23 f3\n"
                                      "2 gear: 60 50 m10 o1 f1\n"
                                      "3 gear: 60 51 i10\n"
                                      "4 gear: 60 60\n"
                                      "7 gear: 60 60\n");
    scene_close(&scene);
}

TEST(a_dead_band_or_a_slow_bus_is_no_fault_but_a_signal_that_stops_is)
{
    SCENE(true);
    for (int second = 0; second < 360; second++) {
        write_gears(rig, &scene.live, second, second);
        if (second % 5 == 0 && second < 60)
            write_one(rig, &scene.live, at(SPEED, second, QUALITY_MEASURED));
        if ((second % 10 == 0 && second != 340) || second == 309)
            write_one(rig, &scene.live, at(LEVEL, second, QUALITY_MEASURED));
    }
    rig_send_all(rig, &scene.script);
    const char *speed[] = {"speed"}, *level[] = {"level"};
    assert_string_equal(rig_summary(rig, (summary_query){.step = 1, .signals = {speed, 1}}, true),
                        "0 : 12 12\n1 : 12 0 m12\n2 : 12 0 m12\n");
    assert_contains(rig_summary(rig, (summary_query){.signals = {level, 1}}, true), ": 37 36 m1");
    scene_close(&scene);
}

TEST(a_late_sample_is_no_longer_missing_and_a_second_copy_is_a_duplicate)
{
    SCENE(true);
    write_gears(rig, &scene.live, 0, 9);
    write_gears(rig, &scene.live, 13, 119);
    rig_send_all(rig, &scene.script);
    assert_string_equal(windows(rig), "0 gear: 60 57 m3 f3\n1 gear: 60 60\n");

    rig_lane clone = {&scene.script, scene.live.epoch + 1};
    write_gears(rig, &scene.backlog, 10, 12);
    write_gears(rig, &clone, 11, 15);
    write_gears(rig, &clone, 119, 120);
    end_chain(&clone);
    rig_send_all(rig, &scene.script);
    rig_crash(rig);
    const char *expected = "0 gear: 60 60 d5 l3\n1 gear: 60 60 d1\n2 gear: 1 1\n";
    assert_string_equal(windows(rig), expected);
    rig_crash(rig);
    assert_string_equal(windows(rig), expected);
    scene_close(&scene);
}

TEST(an_import_that_is_removed_or_a_vehicle_that_is_erased_leaves_no_windows)
{
    SCENE(true);
    write_gears(rig, &scene.live, 0, 59);
    rig_lane import = {&scene.script, UINT64_C(0x1234567800000001), .is_import = true};
    write_gears(rig, &import, 30, 119);
    end_chain(&import);
    rig_send_all(rig, &scene.script);
    assert_string_equal(windows(rig), "0 gear: 60 60 d30\n1 gear: 60 60\n");
    rig_entry removal = {ENTRY_IMPORT, import.epoch};
    buffer_extend(&removal.payload, 1)[0] = IMPORT_REMOVE;
    rig_send(rig, &removal);
    buffer_free(&removal.payload);
    assert_string_equal(windows(rig), "0 gear: 60 60\n");

    assert_true(worker_erase(rig->worker, RIG_VEHICLE, &(error){0}));
    assert_string_equal(rig_summary(rig, (summary_query){.vehicle = RIG_VEHICLE}, true), "");
    assert_int_equal(rig_count(rig, "SELECT count(*) FROM quality_rollups"), 0);
    scene_close(&scene);
}

TEST(a_late_report_moves_windows_to_their_version)
{
    SCENE(true);
    write_version(&scene.events, 0, "1.0");
    write_gears(rig, &scene.live, 0, 179);
    rig_send_all(rig, &scene.script);
    assert_string_equal(windows(rig), "0 gear 1.0: 60 60\n1 gear 1.0: 60 60\n2 gear 1.0: 60 60\n");
    write_version(&scene.events, 70, "2.0");
    rig_send_all(rig, &scene.script);
    assert_string_equal(windows(rig), "0 gear 1.0: 60 60\n1 gear 2.0: 60 60\n2 gear 2.0: 60 60\n");
    scene_close(&scene);
}

/* Half an hour with gaps, faults, pauses and an update, in short chains. Some of it comes twice. */
static void write_rough_drive(stream_scene *scene, prng *random)
{
    rig_lane clone = {&scene->script, scene->live.epoch + 1};
    int silent_until[3] = {0};
    write_version(&scene->events, 0, "1");
    write_version(&scene->events, 900, "2");
    for (int second = 0; second < 1800; second++) {
        if (prng_between(random, 0, 300) == 0)
            second += (int)prng_between(random, 30, 100);
        sample samples[3];
        size_t count = 0;
        for (uint32_t signal = 0; signal < 3; signal++) {
            int64_t luck = prng_between(random, 0, 999);
            if (luck < 30)
                silent_until[signal] = second + (int)prng_between(random, 1, luck < 2 ? 200 : 8);
            if (second >= silent_until[signal] && (signal != LEVEL || second % 10 == 0))
                samples[count++] = at(signal, second,
                                      luck > 980   ? QUALITY_INVALID
                                      : luck > 960 ? QUALITY_OUTLIER
                                                   : QUALITY_MEASURED);
        }
        if (count > 0)
            write_samples(scene->rig, &scene->live, samples, count);
        if (count > 0 && second % 97 < 3)
            write_samples(scene->rig, &clone, samples, count);
        if (prng_between(random, 0, 19) == 0)
            end_chain(&scene->live);
        if (second % 97 == 3)
            end_chain(&clone);
    }
    end_chain(&clone);
}

static char *count_rough_drive(uint64_t seed, bool is_shuffled)
{
    char *name = text_format("rough-%d-%d", (int)seed, is_shuffled);
    stream_scene scene = {0};
    scene_open(&scene, name, true);
    free(name);
    prng random = {seed};
    write_rough_drive(&scene, &random);
    rig_entry *entries = scene.script.items;
    size_t count = scene.script.count;
    for (size_t moves = is_shuffled ? 25 : 0; moves > 0; moves--) {
        size_t from = (size_t)prng_between(&random, 0, (int64_t)count - 2);
        size_t by = (size_t)prng_between(&random, 1, moves % 3 ? 100 : 1000);
        size_t to = MIN(from + by, count - 1);
        rig_entry held = entries[from];
        memmove(entries + from, entries + from + 1, (to - from) * sizeof held);
        entries[to] = held;
    }
    for (size_t next = 0, size; next < count; next += size) {
        size = is_shuffled ? (size_t)prng_between(&random, 1, 120) : count;
        size = MIN(size, count - next);
        entry_script part = {memory_copy(entries + next, size * sizeof *entries), size};
        rig_send_all(scene.rig, &part);
        rig_wait(scene.rig, prng_between(&random, 0, 90) * SECOND_US);
        if (is_shuffled && prng_between(&random, 0, 5) == 0)
            rig_crash(scene.rig);
    }
    scene.script.count = 0;
    char *counts = text_copy(rig_quality(scene.rig));
    scene_close(&scene);
    return counts;
}

TEST(any_order_of_arrival_with_crashes_gives_the_same_windows)
{
    const char *wanted = getenv("SEEDS");
    for (uint64_t seed = 1; seed <= (wanted ? strtoull(wanted, NULL, 10) : 4); seed++) {
        char *in_order = count_rough_drive(seed, false), *shuffled = count_rough_drive(seed, true);
        assert_contains(in_order, "speed 2: 60 ");
        size_t same = 0;
        while (in_order[same] && in_order[same] == shuffled[same])
            same++;
        same = in_order[same] == shuffled[same] ? same : MAX(same, 40) - 40;
        if (strcmp(in_order, shuffled) != 0)
            fail_msg("seed %d: in order\n%.120s\nbut shuffled\n%.120s", (int)seed, in_order + same,
                     shuffled + same);
        free(in_order);
        free(shuffled);
    }
}

static void send_minute(stream_scene *scene, prng *random, int minute, double invalid_share)
{
    sample samples[60];
    for (int i = 0; i < 60; i++)
        samples[i] = at(GEAR, 60 * minute + i,
                        prng_unit(random) < invalid_share ? QUALITY_INVALID : QUALITY_MEASURED);
    write_samples(scene->rig, &scene->live, samples, COUNT_OF(samples));
    rig_send_all(scene->rig, &scene->script);
    assert_true(worker_save_all(scene->rig->worker, &(error){0}));
}

TEST(a_jump_from_one_to_twenty_percent_raises_one_alert_within_two_windows)
{
    SCENE(true);
    static const char ALERTS[] = "SELECT count(*) FROM quality_alerts";
    prng random = {7};
    write_version(&scene.events, 0, "1.0");
    for (int minute = 0; minute < 30; minute++)
        send_minute(&scene, &random, minute, 0.01);
    assert_int_equal(rig_count(rig, ALERTS), 0);
    write_version(&scene.events, 30 * 60, "2.0");
    for (int minute = 30; minute < 50; minute++) {
        send_minute(&scene, &random, minute, 0.2);
        if (minute == 35)
            rig_crash(rig);
        if (minute >= 31)
            assert_int_equal(rig_count(rig, ALERTS), 1);
    }
    assert_string_equal(rig_events(rig), "1780:quality_alert ");
    assert_int_equal(rig_count(rig, "SELECT last_minute - first_minute > 15 FROM quality_alerts"
                                    " WHERE signal = 'gear' AND version = '2.0'"
                                    " AND version_before = '1.0'"),
                     1);
    scene_close(&scene);
}

static int64_t alerts_after_spell(int from, int to)
{
    stream_scene scene = {0};
    char *name = text_format("spell-%d-%d", from, to);
    scene_open(&scene, name, true);
    stream_rig *rig = scene.rig;
    write_gears(rig, &scene.live, 0, from - 1);
    write_one(rig, &scene.live, at(GEAR, from, QUALITY_INVALID));
    for (int second = from + 1; second < to; second++)
        write_one(rig, &scene.live, at(SPEED, second, QUALITY_MEASURED));
    write_gears(rig, &scene.live, to, to);
    rig_send_all(rig, &scene.script);
    assert_true(worker_save_all(rig->worker, &(error){0}));
    int64_t count = rig_count(rig, "SELECT count(*) FROM quality_alerts");
    scene_close(&scene);
    free(name);
    return count;
}

TEST(one_short_spell_raises_no_alert_but_a_signal_that_stays_invalid_does)
{
    assert_int_equal(alerts_after_spell(610, 650), 0);
    assert_int_equal(alerts_after_spell(635, 680), 0);
    assert_int_equal(alerts_after_spell(630, 720), 1);
}

static quality_counts draw_window(prng *random, int expected, double invalid_share)
{
    quality_counts counts = {{[COUNT_RECEIVED] = expected}};
    for (int i = 0; i < expected; i++)
        counts.of[COUNT_INVALID] += prng_unit(random) < invalid_share;
    return counts;
}

#define PLAIN_THRESHOLD 0.05

/* The hardest case: one vehicle, at 1 Hz, with an hour of history. */
TEST(the_detector_finds_nearly_every_jump_and_no_steady_rate)
{
    prng random = {1};
    int found = 0, false_alarms = 0, plain_found = 0, plain_false_alarms = 0;
    for (int trial = 0; trial < 500; trial++) {
        validity_history usual = {0};
        for (int minute = 0; minute < 60; minute++) {
            quality_counts window = draw_window(&random, 60, 0.01);
            quality_counts recent = draw_window(&random, 120, 0.01);
            false_alarms += validity_departs(&usual, &recent);
            plain_false_alarms += invalid_share(&recent) >= PLAIN_THRESHOLD;
            validity_learn(&usual, &window);
        }
        quality_counts recent = draw_window(&random, 120, 0.2);
        found += validity_departs(&usual, &recent);
        plain_found += invalid_share(&recent) >= PLAIN_THRESHOLD;
    }
    print_message("found %d, false %d; by a threshold, %d and %d\n", found, false_alarms,
                  plain_found, plain_false_alarms);
    assert_int_equal(false_alarms, 0);
    assert_in_range(found, 495, 500);
}

TEST(bursts_like_those_in_the_history_raise_nothing)
{
    validity_history steady = {0}, tunnels = {0};
    for (int minute = 0; minute < 600; minute++) {
        validity_learn(&steady, &(quality_counts){{60, [COUNT_INVALID] = minute % 2}});
        validity_learn(&tunnels, &(quality_counts){{60, [COUNT_INVALID] = minute % 60 ? 0 : 30}});
    }
    quality_counts tunnel = {{120, [COUNT_INVALID] = 40}}, dead = {{120, [COUNT_INVALID] = 120}};
    assert_true(validity_departs(&steady, &tunnel));
    assert_false(validity_departs(&tunnels, &tunnel));
    assert_true(validity_departs(&tunnels, &dead));
}

TEST(a_sheet_grows_only_with_the_windows_that_differ)
{
    sheet page = {0}, copy = {0};
    buffer stored = {0};
    size_t sizes[2];
    for (int minute = 0; minute < SPAN_HOUR; minute++) {
        for (uint64_t key = 1; key <= 20; key++)
            sheet_window(sheet_row_of(&page, key), minute)->of[COUNT_RECEIVED] = 60;
        sheet_write(&page, &stored);
        sizes[minute > 0] = stored.size;
    }
    assert_in_range(sizes[1], sizes[0], sizes[0] + 8);
    sheet_window(sheet_row_of(&page, 3), 17)->of[COUNT_INVALID] = 2;
    sheet_write(&page, &stored);
    assert_in_range(stored.size, sizes[1] + 4, sizes[1] + 8);

    assert_true(sheet_read(&copy, buffer_bytes(&stored)));
    quality_counts sum = sheet_sum(sheet_row_of(&copy, 3), UINT64_MAX);
    assert_memory_equal(&sum, (&(quality_counts){{3600, [COUNT_INVALID] = 2}}), sizeof sum);
    assert_false(sheet_read(&copy, (bytes){stored.data, stored.size - 1}));
    sheet_free(&page);
    sheet_free(&copy);
    buffer_free(&stored);
}

TEST(merged_sketches_give_the_quantiles_of_all_their_numbers)
{
    enum { COUNT = 10000 };
    sketch parts[3] = {0}, merged = {0};
    buffer stored = {0};
    for (int i = 1; i <= COUNT; i++)
        sketch_add(&parts[i * i % 3], sketch_bucket_of(sinh((i - 3000) / 500.0)), 1);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        sketch_write(&parts[i], &stored);
        free(parts[i].items);
    }
    for (bytes rest = buffer_bytes(&stored); rest.size > 0;)
        assert_true(sketch_take(&merged, &rest));
    for (int sixteenths = 1; sixteenths <= 16; sixteenths++) {
        double exact = sinh((COUNT * sixteenths / 16.0 - 3000) / 500);
        assert_true(fabs(sketch_quantile(&merged, sixteenths / 16.0) / exact - 1) <= 0.016);
    }
    assert_true(sketch_quantile(&merged, 0.3) == 0);
    free(merged.items);
    buffer_free(&stored);
}

RUN_TESTS(cmocka_unit_test(each_fault_is_counted_in_its_own_minute),
          cmocka_unit_test(a_dead_band_or_a_slow_bus_is_no_fault_but_a_signal_that_stops_is),
          cmocka_unit_test(a_late_sample_is_no_longer_missing_and_a_second_copy_is_a_duplicate),
          cmocka_unit_test(an_import_that_is_removed_or_a_vehicle_that_is_erased_leaves_no_windows),
          cmocka_unit_test(a_late_report_moves_windows_to_their_version),
          cmocka_unit_test(any_order_of_arrival_with_crashes_gives_the_same_windows),
          cmocka_unit_test(a_jump_from_one_to_twenty_percent_raises_one_alert_within_two_windows),
          cmocka_unit_test(one_short_spell_raises_no_alert_but_a_signal_that_stays_invalid_does),
          cmocka_unit_test(the_detector_finds_nearly_every_jump_and_no_steady_rate),
          cmocka_unit_test(bursts_like_those_in_the_history_raise_nothing),
          cmocka_unit_test(a_sheet_grows_only_with_the_windows_that_differ),
          cmocka_unit_test(merged_sketches_give_the_quantiles_of_all_their_numbers))
