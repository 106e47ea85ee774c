/* Events, health reports, clocks, notices of absent records, and what this server cannot read. */
#include "server/stream/pipeline/state.h"

#include "common/record/message.h"
#include "common/signal/event.h"
#include "common/signal/text.h"
#include "server/stream/feed_items.h"
#include "server/stream/lane_state.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

uint64_t note_id(const pipeline *self, int64_t time_us, bytes body)
{
    buffer *named = &self->host->payload;
    buffer_clear(named);
    buffer_append_varint(named, self->vehicle);
    buffer_append_varint(named, zigzag(time_us));
    buffer_append(named, body.data, body.size);
    content_hash hash = hash_bytes(buffer_bytes(named));
    uint64_t id;
    memcpy(&id, hash.data, sizeof id);
    return le64toh(id);
}

static feed_note note_of(const pipeline *self, const ProtobufCMessage *message, int64_t time_us)
{
    buffer *body = &self->host->encoded;
    buffer_clear(body);
    message_append(message, body);
    return (feed_note){note_id(self, time_us, buffer_bytes(body)), time_us, 0, buffer_bytes(body)};
}

void publish_note(pipeline *self, feed_kind kind, const feed_note *note)
{
    feed_write_note(note, &self->host->payload);
    feed_append(self->host->feed,
                &(feed_entry){(uint8_t)kind, self->vehicle, buffer_bytes(&self->host->payload)});
}

void publish_revision(pipeline *self)
{
    stretch_set *revised = &self->tracks.revised;
    for (const stretch *at = revised->items; at < revised->items + revised->count; at++) {
        int64_t parts[] = {at->to_us, self->saved_through};
        uint64_t id = note_id(self, at->from_us, (bytes){(const uint8_t *)parts, sizeof parts});
        publish_note(self, FEED_REVISED, &(feed_note){id, at->from_us, at->to_us});
    }
    revised->count = 0;
}

static void keep(pipeline *self, unsaved_item item, bytes content)
{
    item.event.received_us = self->now_us;
    item.event.body =
        (bytes){content.size ? memory_copy(content.data, content.size) : NULL, content.size};
    array_push(&self->items, item);
}

static bool is_known(const pipeline *self, const stored_event *event)
{
    for (size_t i = 0; i < self->items.count; i++)
        if (self->items.items[i].is_event && self->items.items[i].event.id == event->id)
            return true;
    return history_has_event(self->host->store, event);
}

uint64_t take_event(pipeline *self, const lane_name *from, const Wire__Event *event,
                    int64_t time_us)
{
    quality_take_event(self, event, time_us);
    feed_note note = note_of(self, &event->base, time_us);
    privacy_take_event(self, event, &note);
    stored_event stored = {self->vehicle, time_us, note.id, from->source};
    bool is_new = !is_known(self, &stored);
    if (is_new) {
        self->status.totals.events_stored++;
        self->host->counters.events++;
        note.retractions = history_count_retractions(self->host->store, &stored);
        publish_note(self, FEED_EVENT, &note);
    }
    keep(self, (unsaved_item){.is_event = true, .from = *from, .event = stored}, note.body);
    if (is_new)
        apps_take_event(self, event, time_us, from->source);
    return note.id;
}

uint64_t raise_event(pipeline *self, const lane_name *from, const vehicle_event *event)
{
    Wire__Event__Field fields[EVENT_MAX_FIELDS], *pointers[EVENT_MAX_FIELDS];
    Wire__Event message = WIRE__EVENT__INIT;
    message.type = (char *)event->type;
    message.fields = pointers;
    for (size_t i = 0; i < EVENT_MAX_FIELDS && event->fields[i].name; i++) {
        wire__event__field__init(&fields[i]);
        fields[i].name = (char *)event->fields[i].name;
        fields[i].value = (char *)event->fields[i].value;
        pointers[message.n_fields++] = &fields[i];
    }
    return take_event(self, from, &message, event->time_us);
}

void retract_event(pipeline *self, const event_key *key)
{
    history *store = self->host->store;
    buffer *body = &self->host->encoded;
    if (!history_retract_event(store, self->vehicle, key, self->now_us, body))
        return;
    uint32_t retractions =
        history_count_retractions(store, &(stored_event){self->vehicle, key->time_us, key->id});
    publish_note(self, FEED_EVENT,
                 &(feed_note){key->id, key->time_us, 0, buffer_bytes(body), retractions, true});
    self->status.totals.events_stored -= self->status.totals.events_stored > 0;
    self->host->counters.events_retracted++;
}

void pipeline_disown(pipeline *self, const feed_note *event)
{
    stored_event stored = {self->vehicle, event->time_us, event->id, .body = event->body};
    if (is_known(self, &stored))
        return;
    history_put_event(self->host->store, &stored);
    self->status.totals.events_stored++;
    retract_event(self, &(event_key){event->time_us, event->id});
}

static uint64_t *counter_at(const Wire__Counters *counters, unsigned field)
{
    return (uint64_t *)((char *)counters + wire__counters__descriptor.fields[field].offset);
}

/* An epoch's counters only grow, so the highest is the newest, whatever the order of arrival. */
static void add_counters(pipeline *self, lane *from, const Wire__Counters *counters)
{
    if (!from->reported)
        from->reported = memory_copy(&(Wire__Counters)WIRE__COUNTERS__INIT, sizeof *counters);
    for (unsigned field = 0; field < wire__counters__descriptor.n_fields; field++) {
        uint64_t *known = counter_at(from->reported, field);
        uint64_t highest = MAX(*known, *counter_at(counters, field));
        *counter_at(&self->status.reported, field) += highest - *known;
        *known = highest;
    }
    from->is_unsaved = true;
}

static void take_health(pipeline *self, lane *from, const Wire__Health *health, int64_t time_us)
{
    if (health->counters)
        add_counters(self, from, health->counters);
    /* One that is dated in the future must not hide all that follow it. */
    int64_t dated_us = time_us > self->now_us + FUTURE_TOLERANCE_US ? self->now_us : time_us;
    if (!self->status.health || dated_us >= self->status.health_us) {
        vehicle_status_free(&self->status);
        self->status.health = health_copy(health);
        self->status.health_us = dated_us;
    }
    quality_take_health(self, from->name.epoch, dated_us, health->version);
    feed_note note = note_of(self, &health->base, time_us);
    publish_note(self, FEED_HEALTH, &note);
}

void take_note(pipeline *self, lane *from, const Wire__Record *record, int64_t offset_us)
{
    if (record->body_case == WIRE__RECORD__BODY_EVENT)
        take_event(self, &from->name, record->event, record->time_us + offset_us);
    else
        take_health(self, from, record->health, record->time_us + offset_us);
}

bool find_clock(pipeline *self, uint64_t boot, int64_t *offset_us)
{
    for (size_t i = 0; i < self->clocks.count; i++) {
        if (self->clocks.items[i].boot == boot) {
            *offset_us = self->clocks.items[i].offset_us;
            return true;
        }
    }
    boot_clock stored = {self->vehicle, boot};
    bool found = history_get_clock(self->host->store, &stored);
    *offset_us = stored.offset_us;
    return found;
}

/* `estimator` is NULL where the time is known. */
static void map_boot(pipeline *self, uint64_t boot, int64_t offset_us, const char *estimator)
{
    int64_t known_us;
    if (find_clock(self, boot, &known_us))
        return;
    array_push(&self->clocks, (boot_clock){self->vehicle, boot, offset_us});
    self->must_wake |= self->status.totals.records_waiting > 0;
    if (!estimator)
        return;
    char name[NUMBER_TEXT_SIZE];
    snprintf(name, sizeof name, "%016" PRIx64, boot);
    raise_event(
        self, &(lane_name){.vehicle = self->vehicle},
        &(vehicle_event){offset_us, "clock_estimated", {{"boot", name}, {"by", estimator}}});
}

void take_clock(pipeline *self, const Wire__Clock *clock)
{
    if (is_valid_time(clock->offset_us))
        map_boot(self, clock->boot, clock->offset_us, clock->estimated ? "vehicle" : NULL);
    else
        self->host->counters.records_malformed++;
}

void pipeline_estimate_clock(pipeline *self, const boot_clock *estimate, int64_t now_us)
{
    self->now_us = now_us;
    self->is_unsaved = true;
    map_boot(self, estimate->boot, CLAMP(estimate->offset_us, -TIME_LIMIT_US, TIME_LIMIT_US),
             "server");
}

void take_absent(pipeline *self, const lane *from, const Wire__Record *record)
{
    static const char *const REASONS[] = {"shed", "delivered", "damaged"};
    const Wire__Absent *absent = record->absent;
    vehicle_totals *totals = &self->status.totals;
    bool of_events = record->lane == WIRE__LANE__EVENTS,
         of_frames = record->lane == WIRE__LANE__RAW;
    *(of_events   ? &totals->events_shed
      : of_frames ? &totals->frames_shed
                  : &totals->samples_shed) += absent->items;
    totals->gaps++;
    totals->records_absent += absent->count;
    self->must_wake |= totals->records_waiting > 0;

    char items[NUMBER_TEXT_SIZE], records[NUMBER_TEXT_SIZE], first[2 * NUMBER_TEXT_SIZE];
    snprintf(items, sizeof items, "%" PRIu64, absent->items);
    snprintf(records, sizeof records, "%" PRIu64, absent->count);
    snprintf(first, sizeof first, "%016" PRIx64 "/%" PRIu32 "/%" PRIu64, from->name.epoch,
             from->name.lane, record->number);
    const char *reason =
        (size_t)absent->reason < COUNT_OF(REASONS) ? REASONS[absent->reason] : "other";
    const char *held = of_events ? "events" : of_frames ? "frames" : "samples";
    raise_event(self, &from->name,
                &(vehicle_event){self->now_us,
                                 "data_gap",
                                 {{"reason", reason},
                                  {"records", records},
                                  {"first", first},
                                  {absent->items ? held : NULL, items}}});
}

void take_unknown(pipeline *self, const lane_name *from, const journal_entry *entry)
{
    self->status.totals.records_unknown++;
    self->host->counters.records_unknown++;
    keep(self, (unsaved_item){.from = *from, .kind = entry->kind}, entry->payload);
}
