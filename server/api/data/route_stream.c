/* The live feed as server-sent events. A subscriber is only a place in the feed and a connection
 * that reads from there, so however slow it is, nothing waits for it.
 *
 * A cursor is the feed's name, an entry's offset, and how many of that entry's items were passed.
 */
#include "server/api/routes.h"

#include "common/config/quantity.h"
#include "server/api/data/audience.h"
#include "server/api/data/spelling.h"
#include "server/api/vehicle_json.h"
#include "server/stream/archive/segment.h"
#include "server/stream/feed_items.h"
#include "server/stream/value.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define WAIT_US (500 * MILLISECOND_US)
#define KEEP_ALIVE_US (10 * SECOND_US)
#define CURSOR_FORMAT "%016" PRIx64 "-%" PRIx64 "-%" PRIx64

enum { PART_BYTES = 256 << 10, MAX_SELECTED_SIGNALS = 1 << 17, MAX_SELECTED_CATALOGS = 256 };

/* In the order of feed_kind, from 1. */
static const char *const KIND_NAMES[] = {"sample", "event", "health", "revised", NULL};

typedef struct {
    stream *stream;
    history *store; /* opened when a catalog is first needed */
    audience vehicles;
    text_list patterns;
    unsigned kinds; /* a bit for each feed_kind */

    feed_place place;
    uint64_t passed; /* items of the entry at `place` */
    buffer fetched;
    bytes unread; /* of that, from `place` on */
    int64_t spoke_us;

    selection signals;
    spelling_list spellings;
    buffer *out;
    const char *vehicle_name;
} subscriber;

static void close_subscriber(void *context)
{
    subscriber *self = context;
    spelling_list_free(&self->spellings);
    selection_free(&self->signals);
    buffer_free(&self->fetched);
    text_list_free(&self->patterns);
    audience_free(&self->vehicles);
    history_close(self->store);
    free(self);
}

static void put_cursor(const subscriber *self)
{
    buffer_printf(self->out, CURSOR_FORMAT, self->place.log, self->place.offset, self->passed);
}

static void open_item(const subscriber *self, const char *kind)
{
    put_text(self->out, "id: ");
    put_cursor(self);
    buffer_printf(self->out, "\ndata: {\"kind\":\"%s\",", kind);
}

static void open_vehicle_item(const subscriber *self, uint8_t kind)
{
    open_item(self, KIND_NAMES[kind - 1]);
    buffer_printf(self->out, "\"vehicle\":%s,", self->vehicle_name);
}

static void close_item(const subscriber *self)
{
    put_text(self->out, ",\"cursor\":\"");
    put_cursor(self);
    put_text(self->out, "\"}\n\n");
}

static void close_vehicle_item(const subscriber *self, uint64_t id, uint32_t revision,
                               bool is_retracted)
{
    buffer_printf(self->out, ",\"id\":\"%016" PRIx64 "\",\"revision\":%" PRIu32 ",\"retracted\":%s",
                  id, revision, is_retracted ? "true" : "false");
    close_item(self);
}

static void put_sample(subscriber *self, uint32_t vehicle, sample item, sample_standing standing)
{
    const selected_signal *signal = &self->signals.signals.items[item.signal];
    if (standing == SAMPLE_RETRACTED)
        item.raw = double_bits(NAN); /* which is spelled null */
    open_vehicle_item(self, FEED_SAMPLES);
    put_sample_members(self->out, &self->spellings, &self->signals, &item, false);
    put_text(self->out, standing == SAMPLE_LATE     ? ",\"late\":true"
                        : standing == SAMPLE_FUTURE ? ",\"future\":true"
                                                    : "");
    close_vehicle_item(self, sample_id(vehicle, signal->key, signal->def, &item),
                       standing == SAMPLE_RETRACTED ? 2 : 1, standing == SAMPLE_RETRACTED);
}

static bool put_samples(subscriber *self, feed_entry entry, error *err)
{
    sample_run run;
    if (!feed_take_run(&entry.payload, &run))
        return true;
    if (!self->store && !(self->store = stream_connect(self->stream, err)))
        return false;
    if (self->signals.signals.count > MAX_SELECTED_SIGNALS ||
        self->signals.catalogs.count > MAX_SELECTED_CATALOGS) {
        spelling_list_free(&self->spellings);
        selection_free(&self->signals);
        self->signals = (selection){patterns_of(&self->patterns)};
    }
    const shelved *taken = shelf_take(stream_catalogs(self->stream), self->store, &run.catalog);
    const uint32_t *numbers = taken ? selection_numbers(&self->signals, taken) : NULL;
    sample item;
    sample_standing standing;
    for (uint64_t count = 1; numbers && feed_take_sample(&entry.payload, &run, &item, &standing);
         count++) {
        if (count <= self->passed || item.signal >= taken->signals->count)
            continue;
        self->passed = count;
        item.signal = numbers[item.signal];
        if (item.signal != SIGNAL_UNWANTED)
            put_sample(self, entry.vehicle, item, standing);
    }
    shelf_return(taken);
    return history_check(self->store, err);
}

static void put_note_members(buffer *out, uint8_t kind, const feed_note *note)
{
    Wire__Event *event =
        kind == FEED_EVENT ? wire__event__unpack(NULL, note->body.size, note->body.data) : NULL;
    if (event) {
        put_event_members(out, event, note->time_us, false);
        wire__event__free_unpacked(event, NULL);
        return;
    }
    put_text(out, kind == FEED_REVISED ? "\"from\":" : "\"time\":");
    put_time(out, note->time_us, false);
    Wire__Health *health =
        kind == FEED_HEALTH ? wire__health__unpack(NULL, note->body.size, note->body.data) : NULL;
    if (health) {
        put_text(out, ",\"health\":");
        put_json(out, health_json(health, note->time_us));
        wire__health__free_unpacked(health, NULL);
    } else if (kind == FEED_REVISED) {
        put_text(out, ",\"to\":");
        put_time(out, note->to_us, false);
    }
}

static bool put_entry(subscriber *self, const feed_entry *entry, error *err)
{
    if (entry->kind > FEED_REVISED || !(self->kinds & 1u << entry->kind))
        return true;
    if (!(self->vehicle_name = audience_name(&self->vehicles, entry->vehicle, err)))
        return false;
    if (!*self->vehicle_name)
        return true;
    if (entry->kind == FEED_SAMPLES)
        return put_samples(self, *entry, err);
    feed_note note;
    if (self->passed++ == 0 && feed_take_note(entry->payload, &note)) {
        open_vehicle_item(self, entry->kind);
        put_note_members(self->out, entry->kind, &note);
        close_vehicle_item(self, note.id, note_revision(&note), note.is_retracted);
    }
    return true;
}

static void fetch(subscriber *self)
{
    feed *live = stream_feed(self->stream);
    bool exists = feed_read(live, self->place, WAIT_US, &self->fetched);
    self->unread = buffer_bytes(&self->fetched);
    audience_refresh(&self->vehicles);
    if (exists)
        return;
    stream_count_expired_cursor(self->stream);
    self->place = feed_start(live);
    self->passed = 0;
    open_item(self, "gap");
    put_text(self->out, "\"message\":\"the cursor has expired; what was missed is in history\"");
    close_item(self);
}

static body_result read_items(void *context, buffer *part, error *err)
{
    subscriber *self = context;
    self->out = part;
    /* An id alone keeps the connection open, and moves a filtered subscriber's cursor on. */
    if (self->spoke_us == 0 || clock_boot_us() - self->spoke_us >= KEEP_ALIVE_US) {
        put_text(part, "id: ");
        put_cursor(self);
        put_text(part, "\n\n");
    } else if (self->unread.size == 0) {
        fetch(self);
    }
    feed_entry entry;
    for (size_t size = self->unread.size; part->size < PART_BYTES && size > 0;
         size = self->unread.size) {
        if (!feed_take_entry(&self->unread, &entry))
            return error_format(err, "the feed is damaged"), BODY_FAILED;
        if (!put_entry(self, &entry, err))
            return BODY_FAILED;
        self->place.offset += size - self->unread.size;
        self->passed = 0;
    }
    if (part->size > 0)
        self->spoke_us = clock_boot_us();
    return BODY_MORE;
}

static bool read_kinds(subscriber *self, request *call)
{
    const char *name;
    for (size_t i = 0; (name = request_query_at(call, "kind", i)); i++) {
        int index;
        error err;
        if (!parse_choice(name, KIND_NAMES, &index, &err))
            return reply_error(call, HTTP_BAD_REQUEST, "kind: %s", err.text);
        self->kinds |= 1u << (index + 1);
    }
    if (self->kinds == 0)
        self->kinds = self->patterns.count > 0 ? 1u << FEED_SAMPLES : ~1u;
    return true;
}

/* A browser that reconnects repeats the URL, so the header goes first. */
static bool read_cursor(subscriber *self, request *call)
{
    const char *cursor = request_header(call, "Last-Event-ID");
    cursor = cursor && *cursor ? cursor : request_query(call, "cursor");
    feed *live = stream_feed(self->stream);
    if (!cursor || strcmp(cursor, "oldest") == 0) {
        self->place = cursor ? feed_start(live) : feed_end(live);
        return true;
    }
    char rest;
    return sscanf(cursor, "%16" SCNx64 "-%16" SCNx64 "-%16" SCNx64 "%c", &self->place.log,
                  &self->place.offset, &self->passed, &rest) == 3 ||
           reply_error(call, HTTP_BAD_REQUEST,
                       "cursor: expected one that the stream gave, or \"oldest\"");
}

void route_stream(request *call)
{
    subscriber *self = memory_new(1, sizeof *self);
    self->stream = request_services(call)->stream;
    if (!audience_read(&self->vehicles, call) || !query_texts(call, "signal", &self->patterns) ||
        !read_kinds(self, call) || !read_cursor(self, call)) {
        close_subscriber(self);
        return;
    }
    self->signals.patterns = patterns_of(&self->patterns);
    reply_stream(call, "text/event-stream", (body_source){read_items, close_subscriber, self});
}
