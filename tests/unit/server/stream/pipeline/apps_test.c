#include "server/apps/sums.h"
#include "server/store/results.h"
#include "server/stream/import.h"
#include "server/stream/recompute.h"
#include "tests/support/taxi_day.h"
#include "tests/support/unit.h"

static error err;
static const app_environment PLAIN;

static void spell_outcome(stream_rig *rig, buffer *out)
{
    spell_results(rig, out);
    spell_events(rig, out);
    spell_totals(rig, out);
}

/* Closes the scene. */
static void assert_as_in_order(stream_scene *scene, taxi_day day)
{
    buffer found = {0}, expected = {0};
    spell_outcome(scene->rig, &found);
    char *name = text_format("%s-in-order", strrchr(scene->rig->folder, '/') + 1);
    stream_scene plain = {0};
    taxi_scene_open(&plain, name, scene->rig->host.apps);
    taxi_day_write(&plain, day);
    rig_send_all(plain.rig, &plain.script);
    spell_outcome(plain.rig, &expected);
    assert_contains(buffer_text(&expected), " trip ");
    assert_same_lines(&found, &expected);
    scene_close(&plain);
    scene_close(scene);
    free(name);
}

#define TAXI_SCENE(apps, ...)                                                                      \
    stream_scene scene = {0};                                                                      \
    taxi_day day = {__VA_ARGS__};                                                                  \
    taxi_scene_open(&scene, __func__, apps);                                                       \
    taxi_day_write(&scene, day);                                                                   \
    stream_rig *rig = scene.rig

static void recompute(stream_rig *rig, int64_t from_us, int64_t to_us)
{
    assert_true(
        recompute_vehicles(rig->journal, &(uint32_t){RIG_VEHICLE}, 1, from_us, to_us, &err));
    rig_wait(rig, SECOND_US);
}

TEST(data_in_order_is_read_once_and_gives_what_history_gives)
{
    TAXI_SCENE(&PLAIN, 1, 3000);
    scene_send_in_order(&scene);
    rig_crash(rig);
    buffer live = {0}, again = {0};
    spell_outcome(rig, &live);
    assert_int_equal(assert_subscriber_agrees(rig), 0);
    assert_int_equal(rig->host.counters.application_reruns, 0);

    recompute(rig, INT64_MIN, INT64_MAX);
    spell_outcome(rig, &again);
    assert_int_equal(rig->host.counters.application_reruns, 1);
    assert_same_lines(&again, &live);
    scene_close(&scene);
}

static void send_all_but(stream_scene *scene, size_t first, size_t end)
{
    for (size_t i = 0; i < scene->script.count; i++)
        if (i < first || i >= end)
            scene_send(scene, i);
}

TEST(a_backlog_is_run_only_until_the_state_is_as_it_was)
{
    static const char MARKED[] = "SELECT count(*) FROM totals WHERE driver = 'mark'";
    TAXI_SCENE(&PLAIN, 5, 12000);
    rig->settings.reorder_wait_us = 0;
    send_all_but(&scene, 8, 32);
    double short_hours = rig_total(rig, "engine_hours", NULL);
    int64_t after_shift_us = time_floor(RIG_START_US + 9000 * SECOND_US, BUCKET_US);
    history_put_totals(rig->host.store,
                       &(stored_totals){RIG_VEHICLE, after_shift_us, "mark", bytes_of_text("\1\2")},
                       after_shift_us);
    for (size_t i = 8; i < 32; i++)
        scene_send(&scene, i);
    assert_true(rig_total(rig, "engine_hours", NULL) > short_hours + 0.05);
    assert_true(assert_subscriber_agrees(rig) > 0);
    assert_int_equal(rig_count(rig, MARKED), 1);

    recompute(rig, after_shift_us, after_shift_us);
    assert_as_in_order(&scene, day);
}

TEST(deferred_applications_catch_up_in_turns_also_across_crashes)
{
    TAXI_SCENE(&PLAIN, 3, 6000, true);
    rig->settings.late_samples_per_turn = 1;
    size_t third = scene.script.count / 3;
    for (size_t i = 0; i < scene.script.count; i++) {
        if (i == third)
            assert_true(worker_defer_applications(rig->worker, true, &err));
        if (i == third + 5)
            rig_settle(rig);
        scene_send(&scene, i);
    }
    double deferred_km = rig_total(rig, "distance_km", NULL);
    assert_true(worker_save_all(rig->worker, &err));
    rig_crash(rig);
    assert_true(worker_defer_applications(rig->worker, false, &err));
    assert_near(worker_hours_behind(rig->worker), 1.1, 0.15);
    size_t turns = 0;
    for (; worker_is_behind(rig->worker); turns++)
        rig_crash(rig);
    assert_true(turns >= 3);
    assert_true(rig_total(rig, "distance_km", NULL) > 1.5 * deferred_km);
    assert_as_in_order(&scene, day);
}

TEST(an_event_that_a_replay_does_not_make_again_is_retracted)
{
    TAXI_SCENE(&PLAIN, 1, 3000);
    const stream_counters *now = &rig->host.counters;
    bool has_unsaved_event = false;
    for (size_t i = 0; i < scene.script.count && !has_unsaved_event; i++) {
        stream_counters before = *now;
        scene_send(&scene, i);
        has_unsaved_event = now->samples > before.samples && now->events > before.events &&
                            now->checkpoints == before.checkpoints;
    }
    rig->host.apps = NULL;
    rig_crash(rig);
    assert_true(assert_subscriber_agrees(rig) > 0);
    scene_close(&scene);
}

TEST(removing_an_import_retracts_all_that_was_made_of_it)
{
    stream_scene scene = {0};
    taxi_scene_open(&scene, __func__, &PLAIN);
    scene.live = (rig_lane){&scene.script, 1 << 30, WIRE__LANE__BACKLOG, .is_import = true};
    scene.events = (rig_lane){&scene.script, 1 << 30, WIRE__LANE__EVENTS, .is_import = true};
    taxi_day_write(&scene, (taxi_day){1, 600});
    rig_send_all(scene.rig, &scene.script);
    assert_true(rig_total(scene.rig, "distance_km", "ada") > 1);

    rig_entry removal = {ENTRY_IMPORT, 1 << 30};
    buffer_extend(&removal.payload, 1)[0] = IMPORT_REMOVE;
    rig_send(scene.rig, &removal);
    buffer_free(&removal.payload);
    buffer left = {0};
    spell_outcome(scene.rig, &left);
    assert_string_equal(buffer_text(&left), "");
    scene_close(&scene);
}

static struct {
    uint64_t revision;
    int64_t from_us, to_us;
} assignment;

static uint64_t revision_of(void *context)
{
    (void)context;
    return assignment.revision;
}

static void driver_of(void *context, uint32_t vehicle, int64_t time_us, char driver[VIEW_NAME_SIZE],
                      int64_t *until_us)
{
    (void)context, (void)vehicle;
    if (time_us >= assignment.from_us && time_us < assignment.to_us)
        view_copy_name(driver, "cy");
    if (time_us < assignment.to_us)
        *until_us = time_us < assignment.from_us ? assignment.from_us : assignment.to_us;
}

static double setting_of(void *context, uint32_t vehicle, int64_t time_us,
                         const app_setting *setting, int64_t *until_us)
{
    (void)context, (void)vehicle, (void)time_us, (void)until_us;
    return strcmp(setting->name, "fuel_price") == 0 ? 2 : setting->fallback;
}

TEST(an_assignment_made_afterwards_moves_totals_to_that_driver)
{
    static const app_environment MANAGED = {{&assignment, revision_of, driver_of, setting_of}};
    TAXI_SCENE(&MANAGED, 2, 4000);
    rig_send_all(rig, &scene.script);
    double all_km = rig_total(rig, "distance_km", NULL),
           ada_km = rig_total(rig, "distance_km", "ada");
    assert_near(rig_total(rig, "fuel_cost", NULL), 2 * rig_total(rig, "fuel_l", NULL), 0.01);

    assignment.revision++;
    assignment.from_us = RIG_START_US + 100 * SECOND_US;
    assignment.to_us = RIG_START_US + 1500 * SECOND_US;
    recompute(rig, assignment.from_us, assignment.to_us);
    double cy_km = rig_total(rig, "distance_km", "cy");
    assert_true(cy_km > 1);
    assert_near(rig_total(rig, "distance_km", "ada"), ada_km - cy_km, 1e-3);
    assert_near(rig_total(rig, "distance_km", NULL), all_km, 1e-3);
    assert_as_in_order(&scene, day);
}

static void expire(stream_rig *rig, receipt_limits limits)
{
    history_begin(rig->host.store);
    while (history_expire(rig->host.store, &limits) > 0)
        continue;
    assert_true(history_commit(rig->host.store, &err));
}

TEST(results_outlive_their_samples_and_go_with_retention_or_erasure)
{
    static const char ROWS[] =
        "SELECT (SELECT count(*) FROM outputs) + (SELECT count(*) FROM totals)"
        " + (SELECT count(*) FROM slices)";
    TAXI_SCENE(&PLAIN, 2, 3000);
    rig_send_all(rig, &scene.script);
    buffer before = {0}, after = {0};
    spell_outcome(rig, &before);
    expire(rig, (receipt_limits){0, INT64_MAX, 0});
    assert_string_equal(rig_history(rig, "speed"), "");
    recompute(rig, INT64_MIN, INT64_MAX);
    spell_outcome(rig, &after);
    assert_same_lines(&after, &before);
    expire(rig, (receipt_limits){0, INT64_MAX, INT64_MAX});
    assert_int_equal(rig_count(rig, ROWS), 0);

    assert_true(worker_erase(rig->worker, RIG_VEHICLE, &err));
    taxi_day_write(&scene, day);
    rig_send_all(rig, &scene.script);
    assert_true(rig_total(rig, "trips", NULL) > 0);
    assert_true(worker_erase(rig->worker, RIG_VEHICLE, &err));
    assert_int_equal(rig_count(rig, ROWS), 0);
    scene_close(&scene);
}

#define CLEAN(test) cmocka_unit_test_teardown(test, scratch_clear)

RUN_TESTS(CLEAN(data_in_order_is_read_once_and_gives_what_history_gives),
          CLEAN(a_backlog_is_run_only_until_the_state_is_as_it_was),
          CLEAN(deferred_applications_catch_up_in_turns_also_across_crashes),
          CLEAN(an_event_that_a_replay_does_not_make_again_is_retracted),
          CLEAN(removing_an_import_retracts_all_that_was_made_of_it),
          CLEAN(an_assignment_made_afterwards_moves_totals_to_that_driver),
          CLEAN(results_outlive_their_samples_and_go_with_retention_or_erasure))
