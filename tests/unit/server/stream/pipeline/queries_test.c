#include "common/base/random.h"
#include "common/record/message.h"
#include "server/query/book.h"
#include "server/stream/feed_items.h"
#include "server/stream/import.h"
#include "tests/support/queries.h"
#include "tests/support/store_location.h"
#include "tests/support/stream_rig.h"
#include "tests/support/unit.h"

#include <inttypes.h>

static error err;
static registry *fleet;
static query_book *book;

static void add_query(const char *name, const char *text)
{
    Wire__Query definition = test_definition(text);
    definition.name = (char *)name;
    definition.cooldown_us = 3 * SECOND_US;
    Saved__Query saved = SAVED__QUERY__INIT;
    saved.definition = &definition;
    assert_int_equal(query_book_put(book, &saved, 0, &err), REGISTRY_OK);
}

static int set_up(void **state)
{
    scratch_clear(state);
    fleet = registry_open(scratch_location(), &err);
    book = query_book_open(fleet, &err);
    return !book;
}

static int tear_down(void **state)
{
    (void)state;
    query_book_close(book);
    registry_close(fleet);
    return 0;
}

static void open_scene(stream_scene *scene, const char *name)
{
    scene_open(scene, name, true);
    scene->rig->host.queries = book;
}

/* What the feed has had since the last call, as "second:revision", with R for a retraction. */
static const char *news(stream_rig *rig)
{
    buffer entries = {0};
    buffer_clear(&rig->text);
    do {
        assert_true(feed_read(rig->host.feed, &rig->place, 0, &entries));
        rig->place.offset += entries.size;
        feed_entry entry;
        feed_note note;
        for (bytes rest = buffer_bytes(&entries); feed_take_entry(&rest, &entry);)
            if (entry.kind == FEED_EVENT && feed_take_note(entry.payload, &note))
                buffer_printf(&rig->text, "%" PRId64 ":%" PRIu32 "%s ",
                              (note.time_us - RIG_START_US) / SECOND_US, note_revision(&note),
                              note.is_retracted ? "R" : "");
    } while (entries.size > 0);
    buffer_free(&entries);
    return buffer_text(&rig->text);
}

static void send_speed(stream_scene *scene, rig_lane *lane, double second, uint64_t raw)
{
    sample only = measured(SPEED, second, raw);
    write_samples(scene->rig, lane, &only, 1);
    end_chain(lane);
    rig_send_all(scene->rig, &scene->script);
}

TEST(samples_in_order_match_at_once_and_are_not_read_again)
{
    add_query("fast", "speed > 20");
    stream_scene scene = {0};
    open_scene(&scene, __func__);
    for (int second = 0; second < 40; second += 2) {
        write_speeds(scene.rig, &scene.live, second, second + 1);
        rig_send_all(scene.rig, &scene.script);
        assert_string_equal(news(scene.rig), second == 20 ? "21:1 " : "");
    }
    assert_string_equal(rig_events(scene.rig), "21:query.fast ");
    assert_int_equal(scene.rig->host.counters.query_reruns, 1);
    scene_close(&scene);
}

TEST(late_data_retracts_an_event_and_can_bring_it_back)
{
    add_query("fast", "speed > 20");
    stream_scene scene = {0};
    open_scene(&scene, __func__);
    send_speed(&scene, &scene.live, 0, 10);
    send_speed(&scene, &scene.live, 9, 30);
    assert_string_equal(news(scene.rig), "9:1 ");
    send_speed(&scene, &scene.backlog, 4, 30);
    assert_string_equal(rig_events(scene.rig), "4:query.fast ");
    assert_string_equal(news(scene.rig), "4:1 9:2R ");
    send_speed(&scene, &scene.backlog, 6, 10);
    assert_string_equal(rig_events(scene.rig), "4:query.fast 9:query.fast ");
    assert_string_equal(news(scene.rig), "9:3 ");
    assert_int_equal(rig_totals(scene.rig).events_stored, 2);
    scene_close(&scene);
}

TEST(a_restart_within_a_match_does_not_tell_it_again)
{
    add_query("fast", "speed > 20 for 4s");
    stream_scene scene = {0};
    open_scene(&scene, __func__);
    for (int second = 18; second < 30; second++) {
        send_speed(&scene, &scene.live, second, (uint64_t)second);
        assert_string_equal(news(scene.rig), second == 25 ? "25:1 " : "");
        rig_events(scene.rig);
        rig_crash(scene.rig);
    }
    scene_close(&scene);
}

TEST(filled_values_are_not_read)
{
    add_query("fifteen", "speed > 12 and speed < 18");
    stream_scene scene = {0};
    open_scene(&scene, __func__);
    write_speeds(scene.rig, &scene.live, 0, 12);
    write_speeds(scene.rig, &scene.live, 18, 30);
    rig_send_all(scene.rig, &scene.script);
    assert_contains(rig_history(scene.rig, "speed"), "15:15f");
    assert_string_equal(rig_events(scene.rig), "");
    scene_close(&scene);
}

TEST(removing_an_import_retracts_its_events)
{
    add_query("fast", "speed > 20");
    stream_scene scene = {0};
    open_scene(&scene, __func__);
    rig_lane imported = {&scene.script, UINT64_C(0xABCD) << 40, .is_import = true};
    send_speed(&scene, &imported, 5, 30);
    assert_string_equal(rig_events(scene.rig), "5:query.fast ");
    rig_entry removal = {ENTRY_IMPORT, imported.epoch};
    buffer_extend(&removal.payload, 1)[0] = IMPORT_REMOVE;
    rig_send(scene.rig, &removal);
    buffer_free(&removal.payload);
    assert_string_equal(rig_events(scene.rig), "");
    scene_close(&scene);
}

TEST(a_sample_from_the_future_counts_once_its_time_has_come)
{
    add_query("fast", "speed > 20");
    stream_scene scene = {0};
    open_scene(&scene, __func__);
    send_speed(&scene, &scene.live, 3600, 10);
    send_speed(&scene, &scene.backlog, 5000, 30);
    assert_string_equal(rig_events(scene.rig), "5000:query.fast ");
    rig_wait(scene.rig, HOUR_US);
    send_speed(&scene, &scene.live, 4998, 30);
    send_speed(&scene, &scene.live, 5002, 30);
    assert_string_equal(rig_events(scene.rig), "4998:query.fast ");
    scene_close(&scene);
}

enum { DRIVE_S = 600, RECORD_S = 4 };

/* Records of two lanes and, as repeats, of a second epoch. */
static void write_drive(stream_scene *scene, uint64_t seed)
{
    prng random = {seed};
    rig_lane again = {&scene->script, scene->live.epoch + 1};
    int64_t speed = 50;
    for (int start = 0; start < DRIVE_S; start += RECORD_S) {
        sample_list samples = {0};
        for (int second = start; second < start + RECORD_S; second++) {
            speed = llabs(speed + prng_between(&random, -9, 9)) % 100;
            array_push(&samples, measured(SPEED, second, (uint64_t)speed));
            if (prng_next(&random) % 30 == 0)
                samples.items[samples.count - 1].quality = QUALITY_OUTLIER;
            if (prng_next(&random) % 3 == 0)
                array_push(&samples, measured(GEAR, second + 0.5, prng_next(&random) % 4));
        }
        rig_lane *lane = start / 100 % 2 ? &scene->backlog : &scene->live;
        if (start % 200 < 170)
            write_samples(scene->rig, lane, samples.items, samples.count);
        if (start % 200 < 170 && prng_next(&random) % 8 == 0)
            write_samples(scene->rig, &again, samples.items, samples.count);
        if (start % 20 == 0)
            end_chain(lane);
        free(samples.items);
    }
    end_chain(&again);
}

static void spell_with_id(void *context, const stored_event *event)
{
    buffer_printf(context, "%" PRId64 ":%" PRIx64 " ", event->time_us, event->id);
}

static void send_in_disorder(stream_scene *scene, prng *random)
{
    rig_entry *entries = scene->script.items;
    size_t count = scene->script.count;
    for (size_t i = 0; i < count; i++) {
        size_t reach = prng_next(random) % 10 ? prng_next(random) % 3 : prng_next(random) % count;
        rig_entry moved = entries[i];
        entries[i] = entries[MIN(i + reach, count - 1)];
        entries[MIN(i + reach, count - 1)] = moved;
        scene_send(scene, i);
        switch (prng_next(random) % 40) {
        case 0:
            rig_crash(scene->rig);
            break;
        case 1:
            rig_wait(scene->rig, DAY_US);
            rig_compact(scene->rig);
            break;
        case 2:
        case 3:
            rig_events(scene->rig);
            break;
        case 4:
        case 5:
            scene_send(scene, prng_next(random) % (i + 1));
            break;
        default:
            rig_wait(scene->rig, SECOND_US);
        }
    }
}

/* The stored events' times and ids, which follow from their content. */
static size_t drive(uint64_t seed, prng *disorder, buffer *events)
{
    stream_scene scene = {0};
    char *name = text_format("drive-%" PRIu64 "-%d", seed, disorder != NULL);
    open_scene(&scene, name);
    write_drive(&scene, seed);
    if (disorder)
        send_in_disorder(&scene, disorder);
    else
        rig_send_all(scene.rig, &scene.script);
    rig_events(scene.rig);
    size_t count = history_read_events(scene.rig->host.store, &(stored_event){RIG_VEHICLE},
                                       END_OF_TIME_US, 10000, spell_with_id, events);
    assert_int_equal(rig_totals(scene.rig).events_stored, count);
    scene_close(&scene);
    free(name);
    return count;
}

TEST(any_arrival_order_with_repeats_day_late_data_and_crashes_ends_in_the_same_events)
{
    add_query("plain", "speed > 50");
    add_query("held", "avg(speed, 10s) > 40 and gear > 0 for 3s");
    add_query("braking", "rate(speed, 2s) < -5");
    add_query("tumbling", "max(speed, 15s, tumbling) - min(speed, 15s, tumbling) > 20");
    for (uint64_t seed = 1; seed <= 5; seed++) {
        buffer in_order = {0}, in_disorder = {0};
        assert_true(drive(seed, NULL, &in_order) > 20);
        drive(seed, &(prng){seed * 77}, &in_disorder);
        assert_string_equal(buffer_text(&in_disorder), buffer_text(&in_order));
        buffer_free(&in_order);
        buffer_free(&in_disorder);
    }
}

#define WITH_BOOK(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

RUN_TESTS(
    WITH_BOOK(samples_in_order_match_at_once_and_are_not_read_again),
    WITH_BOOK(late_data_retracts_an_event_and_can_bring_it_back),
    WITH_BOOK(a_restart_within_a_match_does_not_tell_it_again),
    WITH_BOOK(filled_values_are_not_read), WITH_BOOK(removing_an_import_retracts_its_events),
    WITH_BOOK(a_sample_from_the_future_counts_once_its_time_has_come),
    WITH_BOOK(any_arrival_order_with_repeats_day_late_data_and_crashes_ends_in_the_same_events))
