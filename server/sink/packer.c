#include "server/sink/packer.h"

#include "common/base/random.h"
#include "common/record/arena.h"
#include "server/sink/protobuf.h"
#include "server/stream/value.h"
#include "server/text/json_values.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MAX_MESSAGES = 5000, MAX_PAYLOAD_BYTES = 2 << 20, MAX_READS = 64 };

typedef struct {
    bool is_known;
    char *name, *json; /* NULL where it is not followed */
} vehicle_name;

struct item_packer {
    const services *parts;
    const sink_settings *settings;
    item_reader items;
    uint64_t register_revision;
    ARRAY(vehicle_name) names;

    sink_batch batch;
    size_t payload_bytes;
    arena texts;
    buffer entries, json, binary;

    feed_entry entry; /* being read */
    sink_cursor *cursor;
    bool is_entry_cut;
};

feed *sink_log_of(const services *parts, sink_log log)
{
    feed *whole = stream_feed(parts->stream);
    return log == LOG_NOTES ? feed_notes(whole) : whole;
}

bool sink_reads_log(const sink_settings *settings, sink_log log)
{
    return settings->kinds & (log == LOG_SAMPLES ? 1u << FEED_SAMPLES : ~(1u << FEED_SAMPLES));
}

item_packer *item_packer_new(const services *parts, const sink_settings *settings)
{
    item_packer *self = memory_new(1, sizeof *self);
    self->parts = parts;
    self->settings = settings;
    self->items = (item_reader){parts->stream, {settings->signals}, settings->renames};
    return self;
}

static void forget_names(item_packer *self)
{
    for (size_t i = 0; i < self->names.count; i++) {
        free(self->names.items[i].name);
        free(self->names.items[i].json);
    }
    self->names.count = 0;
}

void item_packer_free(item_packer *self)
{
    item_reader_free(&self->items);
    forget_names(self);
    free(self->names.items);
    free(self->batch.messages.items);
    arena_free(&self->texts);
    buffer_free(&self->entries);
    buffer_free(&self->json);
    buffer_free(&self->binary);
    free(self);
}

static const vehicle_name *name_of(item_packer *self, uint32_t id, error *err)
{
    while (self->names.count <= id)
        array_push(&self->names, (vehicle_name){0});
    vehicle_name *known = &self->names.items[id];
    if (known->is_known)
        return known;
    vehicle_info vehicle;
    registry_result result = registry_get_vehicle(self->parts->registry, id, &vehicle, err);
    if (result == REGISTRY_FAILED)
        return NULL;
    known->is_known = true;
    if (result == REGISTRY_OK && settings_follow(self->settings, &vehicle)) {
        buffer json = {0};
        put_json(&json, json_text(vehicle.name));
        *known = (vehicle_name){true, text_copy(vehicle.name), (char *)json.data};
    }
    return known;
}

static bool is_full(const item_packer *self)
{
    size_t limit = self->settings->target->max_messages;
    return self->batch.messages.count >= (limit ? limit : MAX_MESSAGES) ||
           self->payload_bytes >= MAX_PAYLOAD_BYTES;
}

static const void *keep(item_packer *self, const void *data, size_t size)
{
    return memcpy(arena_take(&self->texts, size), data, size);
}

static void add(item_packer *self, const stream_item *item, sink_message message)
{
    const buffer *payload = self->settings->as_protobuf ? &self->binary : &self->json;
    message.subject = keep(self, message.subject, strlen(message.subject) + 1);
    message.id = item->id;
    message.revision = item->revision;
    message.time_us = item->time_us;
    message.payload = (bytes){keep(self, payload->data, payload->size), payload->size};
    array_push(&self->batch.messages, message);
    self->payload_bytes += payload->size;
}

/* From its JSON, so that a new kind of item needs nothing here. */
static void add_note(item_packer *self, const stream_item *item, sink_message message)
{
    json_t *json = json_loads(buffer_text(&self->json), JSON_DECODE_INT_AS_REAL, NULL);
    const char *type = json_string_value(json_object_get(json, "type"));
    message.subject = type ? type : "";
    buffer_clear(&self->binary);
    if (self->settings->as_protobuf)
        protobuf_put_note(&self->binary, item, json, buffer_text(&self->json));
    if (!type || name_is_chosen(self->settings->types, type))
        add(self, item, message);
    json_decref(json);
}

static void add_sample(item_packer *self, const stream_item *item, sink_message message)
{
    uint8_t quality = item->sample.quality;
    message.subject = item->signal->name;
    message.is_sample = true;
    message.is_state = (quality == QUALITY_MEASURED || quality == QUALITY_INVALID) &&
                       item->standing != SAMPLE_FUTURE && !item->is_retracted;
    message.value = quality == QUALITY_INVALID ? NAN : sample_value(item->signal, &item->sample);
    buffer_clear(&self->binary);
    if (self->settings->as_protobuf)
        protobuf_put_sample(&self->binary, item, message.vehicle);
    add(self, item, message);
}

static void take_item(void *context, const stream_item *item)
{
    item_packer *self = context;
    if (item->count <= self->cursor->passed || (self->is_entry_cut = is_full(self)))
        return;
    self->cursor->passed = item->count;
    const vehicle_name *vehicle = &self->names.items[self->entry.vehicle];
    if (!item->signal || !self->settings->as_protobuf) {
        buffer_clear(&self->json);
        put_text(&self->json, "{");
        put_item_members(&self->json, &self->items, item, vehicle->json);
        put_text(&self->json, "}");
    }
    sink_message message = {item_kind_name(item->kind), self->entry.vehicle, vehicle->name,
                            .published_us = self->entry.published_us};
    if (item->signal)
        add_sample(self, item, message);
    else
        add_note(self, item, message);
}

static void add_gap(item_packer *self, sink_log log, feed_place lost)
{
    stream_item item = {
        .id = prng_next(&(prng){lost.log ^ lost.offset}), .revision = 1, .time_us = clock_utc_us()};
    buffer_clear(&self->json);
    put_text(&self->json, "{\"kind\":\"gap\",\"vehicle\":\"\",\"time\":");
    put_time(&self->json, item.time_us, false);
    buffer_printf(&self->json,
                  ",\"message\":\"some %s left the feed before they were delivered; they are in "
                  "history\",\"id\":\"%016" PRIx64 "\",\"revision\":1,\"retracted\":false}",
                  log == LOG_SAMPLES ? "samples" : "events or results", item.id);
    add_note(self, &item, (sink_message){"gap", 0, "", .published_us = item.time_us});
    self->batch.gaps++;
}

static bool take_entry(item_packer *self, sink_log log, error *err)
{
    uint8_t kind = self->entry.kind;
    self->is_entry_cut = false;
    if ((kind == FEED_SAMPLES) != (log == LOG_SAMPLES) || !(self->settings->kinds & 1u << kind))
        return true;
    const vehicle_name *vehicle = name_of(self, self->entry.vehicle, err);
    return vehicle &&
           (!vehicle->name || item_reader_read(&self->items, self->entry, take_item, self, err));
}

static bool take_entries(item_packer *self, sink_log log, error *err)
{
    bytes rest = buffer_bytes(&self->entries);
    for (size_t size = rest.size; !is_full(self) && feed_take_entry(&rest, &self->entry);
         size = rest.size) {
        if (!take_entry(self, log, err))
            return false;
        if (!self->is_entry_cut) {
            self->cursor->place.offset += size - rest.size;
            self->cursor->passed = 0;
        }
    }
    return true;
}

static bool read_log(item_packer *self, sink_log log, error *err)
{
    sink_cursor *cursor = self->cursor = &self->batch.next[log];
    for (int reads = 0; reads < MAX_READS && !is_full(self); reads++) {
        feed_place asked = cursor->place;
        bool exists = feed_read(sink_log_of(self->parts, log), &cursor->place, 0, &self->entries);
        if (!exists || cursor->place.offset != asked.offset)
            cursor->passed = 0;
        if (!exists)
            add_gap(self, log, asked);
        else if (self->entries.size == 0)
            return true;
        else if (!take_entries(self, log, err))
            return false;
    }
    self->batch.has_more = true;
    return true;
}

const sink_batch *item_packer_read(item_packer *self, const sink_cursor from[LOG_COUNT], error *err)
{
    uint64_t revision = registry_revision(self->parts->registry);
    if (revision != self->register_revision)
        forget_names(self);
    self->register_revision = revision;
    arena_clear(&self->texts);
    sink_batch *batch = &self->batch;
    batch->messages.count = self->payload_bytes = batch->gaps = 0;
    batch->has_more = false;
    memcpy(batch->next, from, sizeof batch->next);
    bool is_read = true;
    for (sink_log log = 0; is_read && log < LOG_COUNT; log++)
        is_read = !sink_reads_log(self->settings, log) || read_log(self, log, err);
    item_reader_rest(&self->items);
    return is_read ? batch : NULL;
}
