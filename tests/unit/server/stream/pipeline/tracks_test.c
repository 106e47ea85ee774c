/* The live stream against history, on a seeded drive with every fault that repair knows. */
#include "common/base/random.h"
#include "common/signal/well_known.h"
#include "server/stream/feed_items.h"
#include "server/stream/repair/role.h"
#include "server/stream/stretch.h"
#include "tests/support/stream_rig.h"
#include "tests/support/unit.h"

#include <math.h>

enum { SECONDS = 2400, COOLANT = ROLE_OTHER, SIGNALS, PARKS_AT = 1500, LEAVES_AT = 1900 };

static const double FACTORS[SIGNALS] = {1e-6, 1e-6, 1, 0.01, 0.1, 1, 1, 0.1};

/* Each sample at its signal and second: a measured or outlier one, and a filled one. */
typedef struct {
    sample at[SIGNALS][SECONDS][2];
} drive_table;

static void open_scene(stream_scene *scene, const char *name, uint64_t seed)
{
    char *folder = text_format("%s-%d", name, (int)seed);
    *scene = (stream_scene){0};
    scene_open(scene, folder, false);
    free(folder);
    signal_list signals = {0};
    for (size_t i = 0; i < SIGNALS; i++) {
        const well_known_signal *known =
            well_known_find(i == COOLANT ? "coolant" : ROLE_SIGNALS[i]);
        array_push(&signals, signal_copy(&(signal_def){(char *)known->name, "", "", "", FACTORS[i],
                                                       .type = SIGNAL_SIGNED, .kind = known->kind,
                                                       .bits = 32, .period_us = SECOND_US}));
    }
    error err;
    catalog_free(scene->rig->catalog);
    assert_non_null(scene->rig->catalog = catalog_new(&signals, &err));
    write_catalog(scene->rig, &scene->events);
    rig_send_all(scene->rig, &scene->script);
}

typedef struct {
    prng random;
    double lat, lon, heading, values[SIGNALS];
    int hole_until, frozen_until;
} driver;

static void drive_on(driver *self, int second)
{
    bool is_parked = second >= PARKS_AT && second < LEAVES_AT;
    double kmh = is_parked ? 0 : 55 + 30 * sin(second / 17.0) + 9 * sin(second / 5.0);
    double *values = self->values, noise = is_parked ? 2e-4 : 1e-5;
    self->heading += kmh / 900 * sin(second / 11.0);
    self->lat += kmh / KMH_PER_M_S * cos(self->heading) / METRES_PER_DEGREE;
    self->lon += kmh / KMH_PER_M_S * sin(self->heading) / METRES_PER_DEGREE * 2;
    if (prng_between(&self->random, 0, 300) == 0)
        self->frozen_until = second + 9;
    if (second >= self->frozen_until) {
        int64_t fault = prng_between(&self->random, 0, 150);
        values[ROLE_LAT] =
            fault == 0 ? 0 : self->lat + noise * prng_unit(&self->random) + (fault == 1);
        values[ROLE_LON] = fault == 0 ? 0 : self->lon + noise * prng_unit(&self->random);
    }
    values[ROLE_SPEED] = second % 800 > 600 && second < PARKS_AT ? values[ROLE_SPEED] : kmh;
    values[ROLE_GNSS_SPEED] = kmh + 3 * prng_unit(&self->random);
    values[ROLE_HEADING] = fmod(self->heading * 180 / M_PI + 3600, 360);
    values[ROLE_RPM] = kmh * 31;
    values[ROLE_IGNITION] = !is_parked;
    values[COOLANT] = 80 + 9 * sin(second / 9.0);
    if (prng_between(&self->random, 0, 50) == 0)
        self->hole_until = second + (int)prng_between(&self->random, 1, 17);
}

/* The bus's signals come later in the second than the receiver's. With `holds_back`, one of them
 * now and then goes in the next record, as a suspect of the agent's filter does. */
static void write_drive(stream_scene *scene, uint64_t seed, bool holds_back)
{
    driver car = {{seed}, 60, 10};
    prng holding = {seed};
    sample_list record = {0}, held = {0};
    for (int second = 0; second < SECONDS; second++) {
        drive_on(&car, second);
        for (uint32_t i = 0; i < SIGNALS && second >= car.hole_until; i++) {
            bool is_bus = i == ROLE_SPEED || i >= ROLE_RPM;
            sample next = measured(i, second, (uint64_t)llround(car.values[i] / FACTORS[i]));
            next.time_us += is_bus ? (i - 1) * 100 * MILLISECOND_US : 0;
            bool is_held = holds_back && second % 2 && second + 1 < SECONDS &&
                           prng_between(&holding, 0, 400) == 0;
            if (prng_between(&car.random, 0, 200) > 0)
                array_push(is_held ? &held : &record, next);
        }
        if (second % 2 == 0)
            continue;
        samples_sort(record.items, record.count);
        if (record.count > 0)
            write_samples(scene->rig, &scene->live, record.items, record.count);
        for (record.count = 0; held.count > 0;)
            array_push(&record, held.items[--held.count]);
        if (second % 10 == 9)
            end_chain(&scene->live);
    }
    free(record.items);
    free(held.items);
}

static sample *place_of(drive_table *table, const sample *item)
{
    int64_t second = (item->time_us - RIG_START_US) / SECOND_US;
    assert_in_range(second, 0, SECONDS - 1);
    return &table->at[item->signal][second][item->quality == QUALITY_FILLED];
}

static void read_history(stream_rig *rig, scan_query query, drive_table *table)
{
    error err;
    assert_true(worker_save(rig->worker, RIG_VEHICLE, &err));
    query.vehicle = RIG_VEHICLE;
    query.fill_limit_us = rig->settings.fill_limit_us;
    scan *reading = scan_open(rig->host.store, rig->host.catalogs, &query);
    int64_t last_us = query.from_us;
    for (sample_span span; scan_next(reading, 1000, &span, &err) == SCAN_MORE;) {
        for (size_t i = 0; i < span.count; i++) {
            sample item = span.items[i];
            assert_in_range(item.time_us, last_us, query.to_us - 1);
            last_us = item.time_us;
            item.signal = role_of(scan_signals(reading)->signals.items[item.signal].def->name);
            *place_of(table, &item) = item;
        }
    }
    scan_close(reading);
}

static drive_table *whole_history(stream_rig *rig)
{
    drive_table *table = memory_new(1, sizeof *table);
    read_history(rig, (scan_query){.to_us = END_OF_TIME_US}, table);
    return table;
}

typedef struct {
    drive_table table;
    ARRAY(stretch) revised;
} subscriber;

static void read_feed(stream_rig *rig, subscriber *self)
{
    buffer entries = {0};
    do {
        assert_true(feed_read(rig->host.feed, &rig->place, 0, &entries));
        rig->place.offset += entries.size;
        feed_entry entry;
        for (bytes rest = buffer_bytes(&entries); feed_take_entry(&rest, &entry);) {
            sample_run run;
            sample item;
            sample_standing standing;
            feed_note note;
            if (entry.kind == FEED_REVISED && feed_take_note(entry.payload, &note))
                array_push(&self->revised, (stretch){true, note.time_us, note.to_us});
            if (entry.kind == FEED_SAMPLES && feed_take_run(&entry.payload, &run))
                while (feed_take_sample(&entry.payload, &run, &item, &standing))
                    *place_of(&self->table, &item) =
                        standing == SAMPLE_RETRACTED ? (sample){0} : item;
        }
    } while (entries.size > 0);
    buffer_free(&entries);
}

static bool is_revised(const subscriber *self, int64_t time_us)
{
    for (size_t i = 0; self && i < self->revised.count; i++)
        if (time_us >= self->revised.items[i].from_us && time_us <= self->revised.items[i].to_us)
            return true;
    return false;
}

/* Outside what `told` heard was revised. Gives the share of the drive that it compared. */
static double assert_same(const drive_table *got, const drive_table *expected,
                          const subscriber *told)
{
    size_t compared = 0, all = 0;
    for (size_t signal = 0; signal < SIGNALS; signal++) {
        for (size_t i = 0; i < 2 * (size_t)SECONDS; i++) {
            const sample *a = &got->at[signal][i / 2][i % 2],
                         *b = &expected->at[signal][i / 2][i % 2];
            all += b->time_us != 0;
            if (is_revised(told, MAX(a->time_us, b->time_us)))
                continue;
            compared += b->time_us != 0;
            if (a->time_us != b->time_us || a->raw != b->raw || a->quality != b->quality ||
                a->flaw != b->flaw)
                fail_msg("signal %zu at second %zu: quality %d and %d, flaw %d and %d", signal,
                         i / 2, a->quality, b->quality, a->flaw, b->flaw);
        }
    }
    return (double)compared / (double)all;
}

static double compare_live(stream_rig *rig, const drive_table *stored)
{
    subscriber *live = memory_new(1, sizeof *live);
    read_feed(rig, live);
    double share = assert_same(&live->table, stored, live);
    free(live->revised.items);
    free(live);
    return share;
}

static void assert_has_every_repair(const drive_table *table)
{
    unsigned flaws = 0, filled = 0;
    for (size_t signal = 0; signal < SIGNALS; signal++) {
        for (size_t second = 0; second < SECONDS; second++) {
            flaws |= 1u << table->at[signal][second][0].flaw;
            filled += table->at[signal][second][1].quality == QUALITY_FILLED;
        }
    }
    assert_int_equal(flaws, (2u << FLAW_STUCK) - 1);
    assert_true(filled > 1000);
}

static void assert_any_part_agrees(stream_rig *rig, const drive_table *whole, prng *random)
{
    drive_table *parts = memory_new(1, sizeof *parts);
    for (size_t signal = 0; signal < SIGNALS; signal++) {
        const char *name = rig->catalog->signals.items[signal].name;
        scan_query part = {.to_us = RIG_START_US, .signals = {&name, 1}};
        while (part.to_us < RIG_START_US + SECONDS * SECOND_US) {
            part.from_us = part.to_us;
            part.to_us += prng_between(random, 1, 500 * SECOND_US);
            read_history(rig, part, parts);
        }
    }
    assert_same(parts, whole, NULL);
    free(parts);
}

static drive_table *drive_in_order(uint64_t seed)
{
    stream_scene scene;
    open_scene(&scene, "in-order", seed);
    write_drive(&scene, seed, false);
    rig_send_all(scene.rig, &scene.script);
    drive_table *whole = whole_history(scene.rig);
    assert_has_every_repair(whole);
    assert_true(compare_live(scene.rig, whole) == 1);
    assert_any_part_agrees(scene.rig, whole, &(prng){seed});
    scene_close(&scene);
    return whole;
}

/* A tenth of the records come a little late, and a few much later. */
static void send_in_disorder(stream_scene *scene, prng *random)
{
    size_t count = scene->script.count, *due = memory_new(count, sizeof *due);
    for (size_t i = 0; i < count; i++) {
        int64_t luck = prng_between(random, 0, 999);
        due[i] = i + (size_t)(luck < 2     ? prng_between(random, 3, 500)
                              : luck < 100 ? prng_between(random, 1, 2)
                                           : 0);
    }
    for (size_t turn = 0; turn < count + 500; turn++) {
        for (size_t i = MIN(turn + 1, count); i-- > 0 && turn - i <= 500;)
            if (due[i] == turn)
                scene_send(scene, i);
        rig_wait(scene->rig, SECOND_US / 2);
        if (prng_between(random, 0, 300) == 0)
            rig_crash(scene->rig);
    }
    free(due);
}

TEST(any_order_gives_one_history_and_the_feed_says_where_it_differs)
{
    const char *asked = getenv("SEEDS");
    uint64_t seeds = asked ? strtoull(asked, NULL, 10) : 2;
    double compared = 0;
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        drive_table *expected = drive_in_order(seed);
        stream_scene scene;
        open_scene(&scene, "disorder", seed);
        write_drive(&scene, seed, true);
        send_in_disorder(&scene, &(prng){seed});
        drive_table *stored = whole_history(scene.rig);
        assert_same(stored, expected, NULL);
        compared += compare_live(scene.rig, stored) / (double)seeds;
        free(stored);
        free(expected);
        scene_close(&scene);
    }
    assert_true(compared > 0.25);
}

TEST(the_wait_follows_the_link)
{
    SCENE(true);
    for (int second = 0; second < 80; second++) {
        write_speeds(rig, &scene.live, second, second);
        end_chain(&scene.live);
    }
    for (size_t i = 0; i < 8; i += 2) { /* stragglers take 0.2 s */
        scene_send(&scene, i + 1);
        rig_wait(rig, SECOND_US / 5);
        scene_send(&scene, i);
    }
    assert_string_equal(rig_feed(rig), "0:0 1:1 2:2 3:3 4:4 5:5 6:6 7:7 ");
    rig_history(rig, "*");
    rig_crash(rig);
    scene_send(&scene, 9);
    rig_wait(rig, SECOND_US / 2 - 1);
    assert_string_equal(rig_feed(rig), "");
    rig_wait(rig, 1);
    assert_string_equal(rig_feed(rig), "9:9 ");
    rig_wait(rig, 2 * SECOND_US); /* now one takes 2.5 s, and the wait grows to its limit */
    scene_send(&scene, 8);
    scene_send(&scene, 11);
    rig_wait(rig, rig->settings.reorder_wait_us - 1);
    assert_string_equal(rig_feed(rig), "8:8L ");
    rig_wait(rig, 1);
    assert_string_equal(rig_feed(rig), "11:11 ");
    for (size_t i = 12; i < 44; i += 2) { /* stragglers that no wait would catch */
        scene_send(&scene, i + 1);
        rig_wait(rig, 10 * SECOND_US);
        scene_send(&scene, i);
    }
    rig_feed(rig);
    scene_send(&scene, 45);
    rig_wait(rig, SECOND_US / 5);
    assert_contains(rig_feed(rig), "45:45 ");
    scene_close(&scene);
}

TEST(a_sample_from_the_future_is_revised_in_when_its_time_comes)
{
    SCENE(true);
    write_speeds(rig, &scene.backlog, 4002, 4002);
    rig_send_all(rig, &scene.script);
    assert_string_equal(rig_feed(rig), "4002:4002F ");
    assert_string_equal(rig_latest(rig), "");
    rig_wait(rig, 10 * MINUTE_US);
    write_speeds(rig, &scene.live, 4000, 4001);
    write_speeds(rig, &scene.live, 4003, 4004);
    rig_send_all(rig, &scene.script);
    assert_string_equal(rig_history(rig, "*"),
                        "4000:4000 4001:4001 4002:4002 4003:4003 4004:4004 ");
    assert_contains(rig_feed(rig), "revised:3979-4004 ");
    scene_close(&scene);
}

RUN_TESTS(cmocka_unit_test(any_order_gives_one_history_and_the_feed_says_where_it_differs),
          cmocka_unit_test(the_wait_follows_the_link),
          cmocka_unit_test(a_sample_from_the_future_is_revised_in_when_its_time_comes))
