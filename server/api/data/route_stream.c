/* The live feed as server-sent events. A subscriber is only a place in the feed and a connection
 * that reads from there, so however slow it is, nothing waits for it.
 *
 * A cursor is the feed's name, an entry's offset, and how many of that entry's items were passed.
 */
#include "server/api/routes.h"

#include "common/config/quantity.h"
#include "server/api/data/audience.h"
#include "server/people/footprint.h"
#include "server/stream/duty.h"
#include "server/text/items.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define WAIT_US (500 * MILLISECOND_US)
#define KEEP_ALIVE_US (10 * SECOND_US)
#define CURSOR_FORMAT "%016" PRIx64 "-%" PRIx64 "-%" PRIx64

enum { PART_BYTES = 256 << 10 };

typedef struct {
    stream *stream;
    audience vehicles;
    text_list patterns;
    unsigned kinds; /* a bit for each feed_kind */
    char *driver;   /* whose alerts alone are wanted, or NULL */

    feed_place place;
    uint64_t passed; /* items of the entry at `place` */
    buffer fetched;
    bytes unread; /* of that, from `place` on */
    int64_t spoke_us;

    item_reader items;
    buffer *out;
    const char *vehicle_name;
} subscriber;

static void close_subscriber(void *context)
{
    subscriber *self = context;
    item_reader_free(&self->items);
    buffer_free(&self->fetched);
    text_list_free(&self->patterns);
    audience_free(&self->vehicles);
    free(self->driver);
    free(self);
}

static void put_cursor(const subscriber *self)
{
    buffer_printf(self->out, CURSOR_FORMAT, self->place.log, self->place.offset, self->passed);
}

static void open_item(const subscriber *self)
{
    put_text(self->out, "id: ");
    put_cursor(self);
    put_text(self->out, "\ndata: {");
}

static void close_item(const subscriber *self)
{
    put_text(self->out, ",\"cursor\":\"");
    put_cursor(self);
    put_text(self->out, "\"}\n\n");
}

static void put_item(void *context, const stream_item *item)
{
    subscriber *self = context;
    if (item->count <= self->passed)
        return;
    self->passed = item->count;
    open_item(self);
    put_item_members(self->out, &self->items, item, self->vehicle_name);
    close_item(self);
}

/* An event that names no driver is of whoever had the vehicle. */
static bool is_drivers_alert(subscriber *self, const feed_entry *entry)
{
    static const char *const FOR_OPERATORS[] = {"data_gap", "clock_*", "quality_*", "software_*"};
    feed_note note;
    Wire__Event *event = feed_take_note(entry->payload, &note)
                             ? wire__event__unpack(NULL, note.body.size, note.body.data)
                             : NULL;
    bool is_theirs = false;
    if (event && !is_business_event(event->type) &&
        !name_is_chosen((name_patterns){FOR_OPERATORS, COUNT_OF(FOR_OPERATORS)}, event->type)) {
        const char *named = event_field_text(event, "driver");
        is_theirs = *named ? strcasecmp(named, self->driver) == 0
                           : driver_had_vehicle(self->vehicles.registry, self->items.store,
                                                self->driver, entry->vehicle, note.time_us);
    }
    wire__event__free_unpacked(event, NULL);
    return is_theirs;
}

static bool put_entry(subscriber *self, const feed_entry *entry, error *err)
{
    if (!(self->kinds & 1u << entry->kind))
        return true;
    if (self->driver && !item_reader_store(&self->items, err))
        return false;
    if (self->driver && !is_drivers_alert(self, entry))
        return true;
    if (!(self->vehicle_name = audience_name(&self->vehicles, entry->vehicle, err)))
        return false;
    return !*self->vehicle_name || item_reader_read(&self->items, *entry, put_item, self, err);
}

static void fetch(subscriber *self)
{
    uint64_t offset = self->place.offset;
    bool exists = feed_read(stream_feed(self->stream), &self->place, WAIT_US, &self->fetched);
    if (!exists || self->place.offset != offset)
        self->passed = 0;
    self->unread = buffer_bytes(&self->fetched);
    audience_refresh(&self->vehicles);
    if (exists)
        return;
    stream_count_expired_cursor(self->stream);
    open_item(self);
    put_text(
        self->out,
        "\"kind\":\"gap\",\"message\":\"the cursor has expired; what was missed is in history\"");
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
    item_reader_rest(&self->items);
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
        if (!parse_choice(name, ITEM_KIND_NAMES, &index, &err))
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
    self->items = (item_reader){self->stream, {patterns_of(&self->patterns)}};
    reply_stream(call, "text/event-stream", (body_source){read_items, close_subscriber, self});
}

void route_alerts(request *call)
{
    const token_info *token = request_token(call);
    const char *driver = token->role == ROLE_DRIVER ? token->person : request_query(call, "driver");
    if (!driver || !*driver) {
        reply_error(call, HTTP_BAD_REQUEST, "driver: is needed, unless the token is a driver's");
        return;
    }
    subscriber *self = memory_new(1, sizeof *self);
    self->stream = request_services(call)->stream;
    self->vehicles = (audience){request_services(call)->registry, .token = token};
    self->kinds = 1u << FEED_EVENT;
    self->driver = text_copy(driver);
    self->items = (item_reader){self->stream};
    if (read_cursor(self, call))
        reply_stream(call, "text/event-stream", (body_source){read_items, close_subscriber, self});
    else
        close_subscriber(self);
}
