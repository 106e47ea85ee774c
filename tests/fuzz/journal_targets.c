/* The journal's groups, the feed's entries, and what a pipeline makes of a vehicle's records. */
#include "server/journal/group.h"
#include "server/stream/feed_items.h"
#include "tests/fuzz/inputs.h"
#include "tests/fuzz/targets.h"
#include "tests/support/stream_rig.h"

#include <assert.h>

/* Opening the stores costs more than most inputs do. */
enum { INPUTS_PER_RIG = 40 };

void seed_group(unsigned seed, buffer *input)
{
    journal_entry entries[] = {{ENTRY_RECORD, seed, 7, RIG_START_US, bytes_of_text("first")},
                               {ENTRY_POSTED, 1u << seed % 32, 8, RIG_START_US - seed}};
    group_encode(entries, COUNT_OF(entries), input);
}

bool fuzz_group(bytes input)
{
    entry_list entries = {0}, again = {0};
    buffer encoded = {0};
    bool accepted = group_decode(input, &entries);
    if (accepted) {
        group_encode(entries.items, entries.count, &encoded);
        bool decoded = group_decode(buffer_bytes(&encoded), &again);
        assert(decoded && again.count == entries.count);
        for (size_t i = 0; i < again.count; i++)
            assert(again.items[i].received_us == entries.items[i].received_us &&
                   bytes_equal(again.items[i].payload, entries.items[i].payload));
    }
    buffer_free(&encoded);
    free(entries.items);
    free(again.items);
    return accepted;
}

void seed_feed_payload(unsigned seed, buffer *input)
{
    if (seed % 2) {
        feed_write_note(&(feed_note){seed, RIG_START_US, 0, bytes_of_text("body")}, input);
        return;
    }
    sample_run run;
    feed_write_run(&run, &(content_hash){0}, input);
    for (unsigned i = 0; i < 4; i++)
        feed_write_sample(&run, &(sample){RIG_START_US + i, seed, i}, (sample_standing)i, input);
}

bool fuzz_feed_payload(bytes input)
{
    bool is_note = feed_take_note(input, &(feed_note){0});
    sample_run run;
    if (feed_take_run(&input, &run))
        while (feed_take_sample(&input, &run, &(sample){0}, &(sample_standing){0}))
            continue;
    return is_note || input.size == 0;
}

static stream_scene scene;

static void close_scene(void)
{
    if (!scene.rig)
        return;
    char *folder = text_copy(scene.rig->folder);
    scene_close(&scene);
    remove_folder(folder);
    free(folder);
    scene = (stream_scene){0};
}

static stream_rig *open_rig(void)
{
    static bool closes_at_exit;
    if (!scene.rig)
        scene_open(&scene, "pipeline", true);
    closes_at_exit = closes_at_exit || atexit(close_scene) == 0;
    return scene.rig;
}

static void write_notes(unsigned seed, rig_lane *lane)
{
    Wire__Clock clock = WIRE__CLOCK__INIT;
    Wire__Absent absent = WIRE__ABSENT__INIT;
    Wire__Counters counters = WIRE__COUNTERS__INIT;
    Wire__Health health = WIRE__HEALTH__INIT;
    clock.boot = lane->boot;
    clock.offset_us = SECOND_US;
    absent.count = absent.items = counters.frames = counters.samples_chosen = 1 + seed;
    health.counters = &counters;
    write_event(lane, 3, (const char *[]){"pickup", "harsh_braking", "vin"}[seed % 3]);
    write_record(lane, (Wire__Record){.body_case = WIRE__RECORD__BODY_HEALTH,
                                      .health = &health,
                                      .time_us = RIG_START_US});
    write_record(lane, (Wire__Record){.body_case = WIRE__RECORD__BODY_CLOCK, .clock = &clock});
    write_record(lane, (Wire__Record){.body_case = WIRE__RECORD__BODY_ABSENT, .absent = &absent});
}

/* A record for each part, after a byte that says how it comes and what happens next. */
enum { OTHER_EPOCH = 1, IMPORTED = 2, THEN_WAIT = 4, THEN_CRASH = 0xF8 };

void seed_vehicle_records(unsigned seed, buffer *input)
{
    stream_rig *rig = open_rig();
    entry_script script = {0};
    rig_lane samples = {&script, .lane = seed % 2 ? WIRE__LANE__BACKLOG : WIRE__LANE__LIVE,
                        .boot = seed % 3 == 2};
    rig_lane events = {&script, .lane = WIRE__LANE__EVENTS, .boot = samples.boot};
    write_speeds(rig, &samples, 0, 4);
    write_samples(rig, &samples, (sample[]){measured(GEAR, 5, 2), measured(LEVEL, 6, 50)}, 2);
    write_speeds(rig, &samples, 9, 12);
    end_chain(&samples);
    write_notes(seed, &events);
    if (seed % 8 == 7)
        write_catalog(rig, &events);
    for (size_t i = 0; i < script.count; i++) {
        const buffer *record = &script.items[i].payload;
        buffer_append_varint(input, 1 + record->size);
        buffer_append(input, &(uint8_t){(seed + i) % 4 ? 0 : THEN_WAIT}, 1);
        buffer_append(input, record->data, record->size);
    }
    script_free(&script);
}

/* Whatever they hold, the stores must take them, and history must stay readable. */
bool fuzz_vehicle_records(bytes input)
{
    static uint64_t input_count;
    stream_rig *rig = open_rig();
    uint64_t epoch = ++input_count << 32, malformed = rig->host.counters.records_malformed;
    bool has_crashed = false;
    for (bytes part, how; take_part(&input, &part) && bytes_take(&part, 1, &how);) {
        rig_entry entry = {*how.data & IMPORTED ? ENTRY_IMPORT : ENTRY_RECORD,
                           epoch + (*how.data & (OTHER_EPOCH | IMPORTED))};
        buffer_append(&entry.payload, "\1", entry.kind == ENTRY_IMPORT);
        buffer_append(&entry.payload, part.data, MIN(part.size, RECORD_MAX_SIZE));
        array_push(&scene.script, entry);
        if (*how.data & THEN_WAIT) {
            rig_send_all(rig, &scene.script);
            rig_wait(rig, 4 * SECOND_US);
        }
        if (*how.data == THEN_CRASH && !has_crashed) {
            rig_crash(rig);
            has_crashed = true;
        }
    }
    if (scene.script.count)
        rig_send_all(rig, &scene.script);
    bool accepted = rig->host.counters.records_malformed == malformed;
    rig_feed(rig);
    rig_latest(rig);
    rig_history(rig, "speed");
    if (input_count % INPUTS_PER_RIG == 0) {
        rig_events(rig);
        rig_wait(rig, HOUR_US);
        rig_compact(rig);
        rig_history(rig, "*");
        close_scene();
    }
    return accepted;
}
