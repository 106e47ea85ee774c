#include "tests/support/stream_rig.h"

#include "common/base/file.h"
#include "common/record/item.h"
#include "common/record/message.h"
#include "server/store/history_db.h"
#include "server/stream/archive/compact.h"
#include "server/stream/feed_items.h"
#include "server/stream/import.h"
#include "server/stream/value.h"
#include "tests/support/store_location.h"
#include "tests/support/unit.h"

static error err;

#define assert_works(call)                                                                         \
    do {                                                                                           \
        if (!(call))                                                                               \
            fail_msg("%s", err.text);                                                              \
    } while (0)

static catalog *make_catalog(void)
{
    const signal_def shapes[] = {
        [SPEED] = {"speed", "", "", "km/h", 1, .kind = SIGNAL_PHYSICAL, .bits = 32,
                   .period_us = SECOND_US},
        [GEAR] = {"gear", "", "", "", 1, .kind = SIGNAL_STATE, .bits = 8, .period_us = SECOND_US},
        [LEVEL] = {"level", "", "", "%", 1, .kind = SIGNAL_PHYSICAL, .bits = 8,
                   .period_us = SECOND_US, .deadband = 2, .longest_silence_us = 10 * SECOND_US},
    };
    signal_list signals = {0};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        array_push(&signals, signal_copy(&shapes[i]));
    return catalog_new(&signals, &err);
}

static void pump(stream_rig *self)
{
    journal_group group;
    feed_flush(self->host.feed, self->now.utc_us);
    while (journal_read(self->reader, 0, &group, &err) == JOURNAL_GROUP)
        assert_works(worker_take(self->worker, &group, &err) &&
                     worker_tend(self->worker, self->now, &err));
    assert_works(worker_tend(self->worker, self->now, &err));
}

static void start(stream_rig *self)
{
    self->host = (pipeline_host){.settings = &self->settings,
                                 .feed = self->host.feed,
                                 .queries = self->host.queries,
                                 .apps = self->host.apps,
                                 .apps_are_deferred = self->host.apps_are_deferred};
    assert_works(self->host.store = history_open(self->location, &err));
    assert_works(self->host.catalogs = shelf_open(self->host.store, &err));
    assert_works(self->worker = worker_open(&self->host, self->journal, ALL_PARTITIONS, &err));
    assert_works(self->reader =
                     journal_reader_open(self->journal, worker_position(self->worker), &err));
    pump(self);
}

static void stop(stream_rig *self)
{
    journal_reader_close(self->reader);
    worker_close(self->worker);
    shelf_close(self->host.catalogs);
    history_close(self->host.store);
    pipeline_host_free(&self->host);
}

stream_rig *rig_open(const char *name)
{
    stream_rig *self = memory_new(1, sizeof *self);
    self->folder = text_copy(scratch_path(name));
    self->settings = (stream_settings)STREAM_DEFAULTS;
    self->now = (moment){.steady_us = HOUR_US, .utc_us = RIG_START_US + HOUR_US};
    assert_works(self->catalog = make_catalog());
    assert_works(folder_create(self->folder, &err));
    self->location = store_location(self->folder);
    assert_works(self->journal = journal_open(self->folder, &err));
    char *path = text_format("%s/feed", self->folder);
    assert_works(self->host.feed = feed_open(path, 1000 * DAY_US, INT64_MAX, &err));
    free(path);
    self->place = feed_end(self->host.feed);
    start(self);
    return self;
}

void rig_close(stream_rig *self)
{
    stop(self);
    feed_close(self->host.feed);
    journal_close(self->journal);
    catalog_free(self->catalog);
    buffer_free(&self->text);
    free(self->folder);
    free(self->location);
    free(self);
}

void rig_crash(stream_rig *self)
{
    stop(self);
    start(self);
}

sample measured(uint32_t signal, double second, uint64_t raw)
{
    return (sample){RIG_START_US + (int64_t)(second * 1e6), raw, signal, SENDER_NONE};
}

static void add_entry(rig_lane *lane, bytes record)
{
    rig_entry entry = {lane->is_import ? ENTRY_IMPORT : ENTRY_RECORD, lane->epoch};
    if (lane->is_import)
        buffer_extend(&entry.payload, 1)[0] = IMPORT_RECORD;
    buffer_append(&entry.payload, record.data, record.size);
    array_push(lane->script, entry);
}

static void take_written(void *context, const written_record *record)
{
    add_entry(context, record->encoded);
}

void write_samples(stream_rig *rig, rig_lane *lane, const sample *samples, size_t count)
{
    if (!lane->writer)
        lane->writer = chain_writer_new(&(chain_settings){lane->lane, rig->catalog, 1, lane->boot});
    lane->next_number = MAX(lane->next_number, 1);
    chain_write_samples(lane->writer, samples, count, &lane->next_number,
                        (record_sink){take_written, lane});
}

void write_speeds(stream_rig *rig, rig_lane *lane, int from, int to)
{
    sample_list samples = {0};
    for (int second = from; second <= to; second++)
        array_push(&samples, measured(SPEED, second, (uint64_t)abs(second)));
    write_samples(rig, lane, samples.items, samples.count);
    free(samples.items);
}

void write_record(rig_lane *lane, Wire__Record record)
{
    if (!record.base.descriptor)
        record.base.descriptor = &wire__record__descriptor;
    record.lane = lane->lane;
    record.number = MAX(lane->next_number, 1);
    lane->next_number = record.number + 1;
    buffer encoded = {0};
    message_append(&record.base, &encoded);
    add_entry(lane, buffer_bytes(&encoded));
    buffer_free(&encoded);
}

void write_catalog(const stream_rig *rig, rig_lane *lane)
{
    enum { SMALL_PIECE = 40 };
    bytes item = buffer_bytes(&rig->catalog->item);
    for (uint32_t offset = 0; offset < item.size; offset += SMALL_PIECE) {
        Wire__Piece piece = item_piece(&rig->catalog->hash, item, offset);
        piece.data.len = MIN(piece.data.len, SMALL_PIECE);
        write_record(lane, (Wire__Record){.body_case = WIRE__RECORD__BODY_CATALOG_PIECE,
                                          .catalog_piece = &piece});
    }
}

void end_chain(rig_lane *lane)
{
    chain_writer_free(lane->writer);
    lane->writer = NULL;
}

void script_free(entry_script *self)
{
    for (size_t i = 0; i < self->count; i++)
        buffer_free(&self->items[i].payload);
    free(self->items);
    *self = (entry_script){0};
}

static void send_group(stream_rig *self, const rig_entry *entries, size_t count)
{
    journal_entry *group = memory_new(count, sizeof *group);
    for (size_t i = 0; i < count; i++)
        group[i] = (journal_entry){entries[i].kind, RIG_VEHICLE, entries[i].epoch, self->now.utc_us,
                                   buffer_bytes(&entries[i].payload)};
    assert_works(journal_append(self->journal, group, count, &err));
    free(group);
    pump(self);
}

void rig_send(stream_rig *self, const rig_entry *entry)
{
    send_group(self, entry, 1);
}

void rig_send_all(stream_rig *self, entry_script *script)
{
    send_group(self, script->items, script->count);
    script_free(script);
}

void rig_wait(stream_rig *self, int64_t duration_us)
{
    self->now.steady_us += duration_us;
    self->now.utc_us += duration_us;
    pump(self);
}

uint64_t rig_compact(stream_rig *self)
{
    assert_works(worker_save(self->worker, RIG_VEHICLE, &err));
    uint64_t archived = 0;
    compact_result result = COMPACT_WORKED;
    while (result == COMPACT_WORKED)
        result = compact_step(self->host.store, self->host.catalogs, ALL_PARTITIONS, INT64_MAX,
                              &archived, &err);
    assert_works(result == COMPACT_IDLE);
    return archived;
}

static double second_of(int64_t time_us)
{
    return (double)(time_us - RIG_START_US) / 1e6;
}

static void spell(stream_rig *self, const signal_def *signal, sample item, sample_standing standing)
{
    char value[NUMBER_TEXT_SIZE] = "";
    if (standing != SAMPLE_RETRACTED)
        sample_format(signal, &item, value);
    buffer_printf(&self->text, "%.10g:%s%s%s ", second_of(item.time_us), value,
                  (const char *[]){"", "o", "i", "f"}[item.quality],
                  (const char *[]){"", "L", "F", "R"}[standing]);
}

const char *rig_query(stream_rig *self, const scan_query *query)
{
    assert_works(worker_save(self->worker, RIG_VEHICLE, &err));
    buffer_clear(&self->text);
    scan *reading = scan_open(self->host.store, self->host.catalogs, query);
    sample_span span;
    scan_result result;
    while ((result = scan_next(reading, 100, &span, &err)) == SCAN_MORE)
        for (size_t i = 0; i < span.count; i++)
            spell(self, scan_signals(reading)->signals.items[span.items[i].signal].def,
                  span.items[i], SAMPLE_IN_TURN);
    scan_close(reading);
    assert_works(result == SCAN_DONE);
    return buffer_text(&self->text);
}

const char *rig_history(stream_rig *self, const char *signal)
{
    return rig_query(self, &(scan_query){RIG_VEHICLE,
                                         -END_OF_TIME_US,
                                         END_OF_TIME_US,
                                         {&signal, 1},
                                         self->settings.fill_limit_us});
}

const char *rig_latest(stream_rig *self)
{
    buffer_clear(&self->text);
    latest_list latest = {0};
    pipeline_latest(worker_pipeline(self->worker, RIG_VEHICLE), &latest);
    for (size_t i = 0; i < latest.count; i++) {
        sample item = latest.items[i].sample;
        spell(self, &self->catalog->signals.items[item.signal], item, SAMPLE_IN_TURN);
        shelf_return(latest.items[i].catalog);
    }
    free(latest.items);
    return buffer_text(&self->text);
}

static void spell_entry(stream_rig *self, feed_entry entry)
{
    sample_run run;
    sample item;
    sample_standing standing;
    feed_note note;
    if (entry.kind == FEED_SAMPLES && feed_take_run(&entry.payload, &run))
        while (feed_take_sample(&entry.payload, &run, &item, &standing))
            spell(self, &self->catalog->signals.items[item.signal], item, standing);
    else if (entry.kind == FEED_REVISED && feed_take_note(entry.payload, &note))
        buffer_printf(&self->text, "revised:%g-%g ", second_of(note.time_us),
                      second_of(note.to_us));
    else
        buffer_printf(&self->text, "%s ", entry.kind == FEED_EVENT ? "event" : "health");
}

const char *rig_feed(stream_rig *self)
{
    buffer_clear(&self->text);
    buffer entries = {0};
    do {
        assert_true(feed_read(self->host.feed, &self->place, 0, &entries));
        self->place.offset += entries.size;
        feed_entry entry;
        for (bytes rest = buffer_bytes(&entries); feed_take_entry(&rest, &entry);)
            spell_entry(self, entry);
    } while (entries.size > 0);
    buffer_free(&entries);
    return buffer_text(&self->text);
}

static void spell_event(void *context, const stored_event *stored)
{
    Wire__Event *event = wire__event__unpack(NULL, stored->body.size, stored->body.data);
    assert_non_null(event);
    buffer_printf(context, "%.10g:%s ", second_of(stored->time_us), event->type);
    wire__event__free_unpacked(event, NULL);
}

const char *rig_events(stream_rig *self)
{
    assert_works(worker_save(self->worker, RIG_VEHICLE, &err));
    buffer_clear(&self->text);
    history_read_events(self->host.store, &(stored_event){RIG_VEHICLE, -END_OF_TIME_US},
                        END_OF_TIME_US, 10000, spell_event, &self->text);
    return buffer_text(&self->text);
}

vehicle_totals rig_totals(stream_rig *self)
{
    vehicle_status status = pipeline_status(worker_pipeline(self->worker, RIG_VEHICLE));
    vehicle_status_free(&status);
    return status.totals;
}

int64_t rig_count(const stream_rig *self, const char *query)
{
    history *store = history_open(self->location, &err);
    assert_works(store);
    int64_t count = sql_run(store->db, query);
    assert_works(history_check(store, &err));
    history_close(store);
    return count;
}

void scene_open(stream_scene *self, const char *name, bool has_catalog)
{
    self->rig = rig_open(name);
    self->live = (rig_lane){&self->script, 7, WIRE__LANE__LIVE};
    self->backlog = (rig_lane){&self->script, 7, WIRE__LANE__BACKLOG};
    self->events = (rig_lane){&self->script, 7, WIRE__LANE__EVENTS};
    if (has_catalog) {
        write_catalog(self->rig, &self->events);
        rig_send_all(self->rig, &self->script);
    }
}

void scene_close(stream_scene *self)
{
    end_chain(&self->live);
    end_chain(&self->backlog);
    script_free(&self->script);
    rig_close(self->rig);
}

void scene_send(stream_scene *self, size_t index)
{
    assert_true(index < self->script.count);
    rig_send(self->rig, &self->script.items[index]);
}

void write_event(rig_lane *lane, double second, const char *type)
{
    Wire__Event event = WIRE__EVENT__INIT;
    event.type = (char *)type;
    write_record(lane, (Wire__Record){.body_case = WIRE__RECORD__BODY_EVENT,
                                      .event = &event,
                                      .time_us = measured(0, second, 0).time_us,
                                      .boot = lane->boot});
}
