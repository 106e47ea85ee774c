#include "tools/caravan/import/sender.h"

#include "common/record/chain_writer.h"
#include "common/record/event_record.h"
#include "common/record/import_epoch.h"
#include "common/record/item.h"
#include "common/record/limits.h"
#include "common/record/message.h"
#include "common/version.h"
#include "proto/exchange.pb-c.h"

#include <string.h>

enum { BATCH_SAMPLES = 1 << 17, BATCH_EVENTS = 1 << 18, REQUEST_BYTES = 64 << 10 };

typedef struct {
    int64_t time_us;
    size_t offset, size; /* of its record, which has no number yet */
} held_event;

struct import_sender {
    import_settings settings;
    uint64_t epoch;
    chain_writer *writer;
    uint64_t next_backlog, next_event;
    sample_list batch;
    ARRAY(held_event) events;
    buffer event_records;
    buffer body, record; /* an Upload, and room to write one record */
    import_totals totals;
    bool has_failed;
    error failure;
};

static uint64_t leading_bits(content_hash hash)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < sizeof bits; i++)
        bits = bits << 8 | hash.data[i];
    return bits;
}

/* Another release may cut the same samples into other records, so its version counts. */
static uint64_t name_epoch(const import_settings *settings)
{
    buffer method = {0};
    buffer_append(&method, settings->method.data, HASH_SIZE);
    buffer_append(&method, settings->catalog->hash.data, HASH_SIZE);
    buffer_printf(&method, CARAVAN_VERSION);
    uint64_t method_bits = leading_bits(hash_bytes(buffer_bytes(&method)));
    buffer_free(&method);
    return (leading_bits(settings->source) & IMPORT_SOURCE_MASK) |
           (method_bits & ~IMPORT_SOURCE_MASK);
}

static void post_body(import_sender *self)
{
    Wire__Upload ending = WIRE__UPLOAD__INIT;
    ending.epoch = self->epoch;
    message_append(&ending.base, &self->body);
    buffer path = {0};
    url_path(&path, "/vehicles/%s/imports", self->settings.vehicle);
    url_query(&path, "replace", self->settings.replace ? "true" : NULL);
    if (!self->has_failed) {
        json_t *answer = client_post_bytes(self->settings.server, buffer_text(&path),
                                           buffer_bytes(&self->body), &self->failure);
        self->has_failed = !answer;
        json_decref(answer);
    }
    self->settings.replace = false;
    buffer_clear(&self->body);
    buffer_free(&path);
}

/* Messages that follow each other read as one, with all their records. */
static void add_record(import_sender *self, bytes record)
{
    if (self->body.size >= REQUEST_BYTES)
        post_body(self);
    Wire__Upload part = WIRE__UPLOAD__INIT;
    part.records = (ProtobufCBinaryData[]){to_binary(record)};
    part.n_records = 1;
    message_append(&part.base, &self->body);
}

static void take_written(void *context, const written_record *record)
{
    add_record(context, record->encoded);
}

static void add_numbered(import_sender *self, Wire__Record *record, Wire__Lane lane)
{
    record->lane = lane;
    record->number = lane == WIRE__LANE__EVENTS ? self->next_event++ : self->next_backlog++;
    buffer_clear(&self->record);
    message_append(&record->base, &self->record);
    add_record(self, buffer_bytes(&self->record));
}

static void add_catalog(import_sender *self)
{
    const catalog *signals = self->settings.catalog;
    for (uint32_t offset = 0; offset < signals->item.size; offset += PIECE_MAX_DATA) {
        Wire__Piece piece = item_piece(&signals->hash, buffer_bytes(&signals->item), offset);
        Wire__Record record = WIRE__RECORD__INIT;
        record.body_case = WIRE__RECORD__BODY_CATALOG_PIECE;
        record.catalog_piece = &piece;
        add_numbered(self, &record, WIRE__LANE__EVENTS);
    }
}

import_sender *import_sender_new(const import_settings *settings)
{
    import_sender *self = memory_new(1, sizeof *self);
    *self = (import_sender){
        .settings = *settings,
        .epoch = name_epoch(settings),
        .writer = chain_writer_new(&(chain_settings){WIRE__LANE__BACKLOG, settings->catalog, 1}),
        .next_backlog = 1,
        .next_event = 1,
        .totals = {.from_us = INT64_MAX, .to_us = INT64_MIN},
    };
    return self;
}

void import_sender_free(import_sender *self)
{
    if (!self)
        return;
    chain_writer_free(self->writer);
    free(self->batch.items);
    free(self->events.items);
    buffer_free(&self->event_records);
    buffer_free(&self->body);
    buffer_free(&self->record);
    free(self);
}

static void write_batch(import_sender *self)
{
    sample *samples = self->batch.items;
    size_t count = self->batch.count;
    if (count == 0)
        return;
    if (self->totals.samples == 0)
        add_catalog(self);
    samples_sort(samples, count);
    self->totals.samples += count;
    self->totals.from_us = MIN(self->totals.from_us, samples[0].time_us);
    self->totals.to_us = MAX(self->totals.to_us, samples[count - 1].time_us);
    chain_write_samples(self->writer, samples, count, &self->next_backlog,
                        (record_sink){take_written, self});
    self->batch.count = 0;
}

static int by_time(const void *a, const void *b)
{
    const held_event *left = a, *right = b;
    if (left->time_us != right->time_us)
        return left->time_us < right->time_us ? -1 : 1;
    return (left->offset > right->offset) - (left->offset < right->offset);
}

/* In order of time, or the server would recompute their whole span after each request. */
static void write_events(import_sender *self)
{
    if (self->events.count == 0)
        return;
    qsort(self->events.items, self->events.count, sizeof *self->events.items, by_time);
    for (size_t i = 0; i < self->events.count; i++) {
        const held_event *next = &self->events.items[i];
        Wire__Record *record =
            wire__record__unpack(NULL, next->size, self->event_records.data + next->offset);
        add_numbered(self, record, WIRE__LANE__EVENTS);
        wire__record__free_unpacked(record, NULL);
    }
    free(self->events.items);
    memset(&self->events, 0, sizeof self->events);
    buffer_free(&self->event_records);
}

static bool check(const import_sender *self, error *err)
{
    if (self->has_failed)
        *err = self->failure;
    return !self->has_failed;
}

bool import_add_samples(import_sender *self, const sample *samples, size_t count, error *err)
{
    for (const sample *item = samples; item < samples + count; item++) {
        if (item->time_us <= -TIME_LIMIT_US || item->time_us >= TIME_LIMIT_US)
            return error_set(err, "a time lies over 3,000 years from 1970");
        array_push(&self->batch, *item);
    }
    if (self->batch.count >= BATCH_SAMPLES)
        write_batch(self);
    return check(self, err);
}

void import_add_event(import_sender *self, const vehicle_event *event)
{
    Wire__Record head = WIRE__RECORD__INIT;
    head.time_us = event->time_us;
    size_t offset = self->event_records.size;
    event_record_append(head, event, &self->event_records);
    array_push(&self->events,
               (held_event){event->time_us, offset, self->event_records.size - offset});
    self->totals.events++;
    if (self->events.count >= BATCH_EVENTS)
        write_events(self);
}

bool import_flush(import_sender *self, error *err)
{
    write_batch(self);
    write_events(self);
    if (self->body.size > 0)
        post_body(self);
    free(self->batch.items);
    self->batch = (sample_list){0};
    buffer_free(&self->body);
    return check(self, err);
}

bool import_finish(import_sender *self, import_totals *totals, error *err)
{
    write_batch(self);
    write_events(self);
    Wire__Record ending = WIRE__RECORD__INIT; /* without a body, it ends the last chain */
    if (self->totals.samples > 0)
        add_numbered(self, &ending, WIRE__LANE__BACKLOG);
    if (self->body.size > 0)
        post_body(self);
    *totals = self->totals;
    return check(self, err);
}
