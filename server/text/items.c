#include "server/text/items.h"

#include "server/stream/archive/segment.h"
#include "server/stream/duty.h"
#include "server/stream/value.h"
#include "server/text/health_json.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_SELECTED_SIGNALS = 1 << 17, MAX_SELECTED_CATALOGS = 256 };

const char *const ITEM_KIND_NAMES[] = {"sample", "event", "health", "revised", "result", NULL};

static void forget_signals(item_reader *self)
{
    spelling_list_free(&self->spellings);
    selection_free(&self->signals);
    self->signals = (selection){self->signals.patterns};
    while (self->renamed.count > 0)
        free(self->renamed.items[--self->renamed.count]);
}

void item_reader_free(item_reader *self)
{
    forget_signals(self);
    free(self->renamed.items);
    history_close(self->store);
}

static const uint32_t *select_signals(item_reader *self, const shelved *taken)
{
    size_t known = self->signals.signals.count;
    const uint32_t *numbers = selection_numbers(&self->signals, taken);
    for (; self->renames && known < self->signals.signals.count; known++) {
        selected_signal *added = &self->signals.signals.items[known];
        const char *name = json_string_value(json_object_get(self->renames, added->def->name));
        if (!name)
            continue;
        signal_def *renamed = memory_copy(added->def, sizeof *renamed);
        renamed->name = (char *)name;
        added->def = renamed;
        array_push(&self->renamed, renamed);
    }
    return numbers;
}

static void describe_sample(const item_reader *self, uint32_t vehicle, stream_item *item)
{
    const selected_signal *signal = &self->signals.signals.items[item->sample.signal];
    item->signal = signal->def;
    item->time_us = item->sample.time_us;
    item->is_retracted = item->standing == SAMPLE_RETRACTED;
    item->revision = item->is_retracted ? 2 : 1;
    if (item->is_retracted)
        item->sample.raw = double_bits(NAN); /* which is spelled null */
    item->id = sample_id(vehicle, signal->key, signal->def, &item->sample);
}

history *item_reader_store(item_reader *self, error *err)
{
    if (!self->store)
        self->store = stream_connect(self->stream, err);
    return self->store;
}

void item_reader_rest(item_reader *self)
{
    self->is_at_work = false;
    if (self->store && history_has_many_writers(self->store)) {
        history_close(self->store);
        self->store = NULL;
    }
}

static bool read_samples(item_reader *self, feed_entry entry, item_taker *take, void *context,
                         error *err)
{
    sample_run run;
    if (!feed_take_run(&entry.payload, &run))
        return true;
    if (!item_reader_store(self, err))
        return false;
    if (!self->is_at_work)
        self->is_any_withheld = history_withholds_any(self->store);
    self->is_at_work = true;
    if (self->signals.signals.count > MAX_SELECTED_SIGNALS ||
        self->signals.catalogs.count > MAX_SELECTED_CATALOGS)
        forget_signals(self);
    const shelved *taken = shelf_take(stream_catalogs(self->stream), self->store, &run.catalog);
    const uint32_t *numbers = taken ? select_signals(self, taken) : NULL;
    stream_item item = {.kind = FEED_SAMPLES};
    /* For a duty_off that came after them. */
    withholder guard = {self->store, entry.vehicle, .is_decided = !self->is_any_withheld};
    while (numbers && feed_take_sample(&entry.payload, &run, &item.sample, &item.standing)) {
        item.count++;
        if (item.sample.signal >= taken->signals->count ||
            numbers[item.sample.signal] == SIGNAL_UNWANTED)
            continue;
        item.sample.signal = numbers[item.sample.signal];
        describe_sample(self, entry.vehicle, &item);
        if (!withholder_hides(&guard, item.time_us) || !signal_tells_position(item.signal))
            take(context, &item);
    }
    shelf_return(taken);
    return history_check(self->store, err);
}

bool item_reader_read(item_reader *self, feed_entry entry, item_taker *take, void *context,
                      error *err)
{
    if (entry.kind == FEED_SAMPLES)
        return read_samples(self, entry, take, context, err);
    feed_note note;
    if (entry.kind > 0 && entry.kind < COUNT_OF(ITEM_KIND_NAMES) &&
        feed_take_note(entry.payload, &note))
        take(context, &(stream_item){entry.kind, note.id, note_revision(&note), note.is_retracted,
                                     note.time_us, .count = 1, .note = note});
    return true;
}

static void put_note_members(buffer *out, feed_kind kind, const feed_note *note)
{
    Wire__Event *event = kind == FEED_EVENT || kind == FEED_RESULT
                             ? wire__event__unpack(NULL, note->body.size, note->body.data)
                             : NULL;
    if (event) {
        put_event_members(out, event, note->time_us, false);
        if (kind == FEED_RESULT) {
            put_text(out, ",\"end\":");
            put_time(out, note->to_us, false);
        }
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

void put_item_members(buffer *out, item_reader *from, const stream_item *item, const char *vehicle)
{
    put_text(out, "\"kind\":\"");
    put_text(out, item_kind_name(item->kind));
    put_text(out, "\",\"vehicle\":");
    put_text(out, vehicle);
    put_text(out, ",");
    if (item->signal) {
        put_sample_members(out, &from->spellings, &from->signals, &item->sample, false);
        put_text(out, item->standing == SAMPLE_LATE     ? ",\"late\":true"
                      : item->standing == SAMPLE_FUTURE ? ",\"future\":true"
                                                        : "");
    } else {
        put_note_members(out, item->kind, &item->note);
    }
    buffer_printf(out, ",\"id\":\"%016" PRIx64 "\",\"revision\":%" PRIu32 ",\"retracted\":%s",
                  item->id, item->revision, item->is_retracted ? "true" : "false");
}
