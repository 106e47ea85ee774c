#include "agent/uplink/exchange_state.h"

#include "common/record/message.h"

#include <string.h>

/* With a fifth of datagrams lost each way, 8 asks in a row fail once in 3,500 times. */
enum { MAX_FAILED_TRIES = 8 };
#define MIN_SILENCE_US (8 * SECOND_US)
#define REFUSED_RETRY_US MINUTE_US

exchange *exchange_new(uint64_t epoch, record_store store)
{
    exchange *self = memory_new(1, sizeof *self);
    self->epoch = epoch;
    self->store = store;
    self->running_version = 1;
    exchange_disconnect(self);
    return self;
}

void exchange_free(exchange *self)
{
    if (!self)
        return;
    flights_free(&self->flights);
    buffer_free(&self->running);
    free(self->streams.items);
    free(self);
}

void exchange_note_hot(const exchange *self, hot_set *hot)
{
    hot_set_add(hot, self, sizeof *self);
    hot_set_add_array(hot, &self->streams);
    hot_set_add(hot, self->flights.list.items, (self->flights.list.count + 1) * sizeof(flight));
}

void exchange_connect(exchange *self)
{
    exchange_disconnect(self);
    self->connected = true;
}

void exchange_disconnect(exchange *self)
{
    self->connected = self->welcomed = self->waiting = self->hold_all = false;
    self->answered_version = self->failed_tries = 0;
    self->control_due_us = self->quiet_until_us = 0;
    self->pacing = (exchange_limits){0};
    memset(self->asks, 0, sizeof self->asks);
    flights_reset(&self->flights);
    for (size_t i = 0; i < self->streams.count; i++) {
        stream *item = &self->streams.items[i];
        item->cursor = item->mark + 1;
        item->mark_is_new = false;
    }
}

stream *exchange_find_stream(const exchange *self, stream_id id)
{
    for (size_t i = self->streams.count; i-- > 0;)
        if (stream_equal(self->streams.items[i].id, id))
            return &self->streams.items[i];
    return NULL;
}

void exchange_offer(exchange *self, stream_id id, uint64_t mark, uint64_t last)
{
    stream *known = exchange_find_stream(self, id);
    if (known)
        known->last = last;
    else if (last > mark)
        array_push(&self->streams,
                   (stream){.id = id, .mark = mark, .last = last, .cursor = mark + 1});
}

void exchange_rewind(exchange *self, stream_id id, uint64_t last)
{
    stream *known = exchange_find_stream(self, id);
    if (!known) {
        exchange_offer(self, id, 0, last);
        return;
    }
    flights_forget(&self->flights, id);
    known->mark = 0;
    known->cursor = 1;
}

void exchange_set_running(exchange *self, const Wire__Running *running)
{
    buffer_clear(&self->running);
    message_append(&running->base, &self->running);
    self->running_version++;
    self->control_due_us = 0;
}

static void forget_stream(exchange *self, stream *item)
{
    flights_forget(&self->flights, item->id);
    size_t after = --self->streams.count - (size_t)(item - self->streams.items);
    memmove(item, item + 1, after * sizeof *item);
}

/* Gives whether the mark moved on. */
static bool take_mark(exchange *self, stream *item, const Wire__Mark *mark, arrival ask)
{
    uint64_t through = MIN(mark->through, item->last);
    bool rose = through > item->mark, fell = through < item->mark && !item->mark_is_new;
    item->mark_is_new = true;
    if (fell) {
        flights_forget(&self->flights, item->id);
        item->cursor = through + 1;
    }
    if (rose || fell) {
        item->mark = through;
        item->cursor = MAX(item->cursor, through + 1);
        self->store.marked(self->store.context, item->id, through);
    }
    flights_settle(&self->flights, item->id, mark, ask);
    if (item->mark == item->last && item->id.epoch != self->epoch)
        forget_stream(self, item);
    return rose;
}

static void take_pacing(exchange *self, const Wire__Pacing *pacing, int64_t now_us)
{
    if (pacing && pacing->pause_ms) {
        self->backlog_pause_ends_us = now_us + MIN(pacing->pause_ms * MILLISECOND_US, MINUTE_US);
        if (pacing->pause_live)
            self->live_pause_ends_us = self->backlog_pause_ends_us;
        flights_pause(&self->flights, pacing->pause_live);
    }
    self->hold_all = pacing && pacing->hold_all;
    self->pacing.hold_backlog = pacing && pacing->hold_backlog;
    self->pacing.min_interval_us = pacing ? pacing->min_flush_ms * MILLISECOND_US : 0;
}

exchange_outcome exchange_receive(exchange *self, int64_t now_us, uint8_t token,
                                  const Wire__Reply *reply)
{
    exchange_outcome outcome = {.round_trip_us = -1};
    pending_ask *slot = &self->asks[token % REMEMBERED_ASKS], ask = {0};
    if (token && slot->token == token) {
        ask = *slot;
        *slot = (pending_ask){0};
        outcome.round_trip_us = now_us - ask.sent.sent_us;
        flights_measure(&self->flights, outcome.round_trip_us);
    }
    self->waiting = false;
    self->failed_tries = 0;
    self->welcomed |= self->connected && reply->welcome;
    self->want_time &= !reply->time_us;
    if (ask.running_version == self->running_version &&
        self->answered_version != ask.running_version) {
        self->answered_version = ask.running_version;
        self->control_due_us = 0;
        outcome.running_answered = true;
    }

    uint64_t epoch = reply->epoch ? reply->epoch : self->epoch;
    for (size_t i = 0; i < reply->n_marks; i++) {
        stream *item = exchange_find_stream(self, (stream_id){epoch, reply->marks[i]->lane});
        if (item)
            outcome.progressed |= take_mark(self, item, reply->marks[i], ask.sent);
    }
    take_pacing(self, reply->pacing, now_us);
    return outcome;
}

void exchange_refused(exchange *self, int64_t now_us, uint8_t token)
{
    pending_ask *ask = &self->asks[token % REMEMBERED_ASKS];
    if (!token || ask->token != token)
        return;
    self->waiting = false;
    self->failed_tries = 0;
    stream *item = exchange_find_stream(self, ask->records);
    if (item)
        item->repair_us = now_us + REFUSED_RETRY_US;
    else if (!ask->records.epoch)
        self->quiet_until_us = now_us + REFUSED_RETRY_US;
    *ask = (pending_ask){0};
}

bool exchange_is_dead(const exchange *self, int64_t now_us)
{
    return self->failed_tries >= MAX_FAILED_TRIES &&
           now_us - self->waiting_since_us >= MIN_SILENCE_US;
}

bool exchange_is_drained(const exchange *self)
{
    for (size_t i = 0; i < self->streams.count; i++)
        if (self->streams.items[i].mark < self->streams.items[i].last)
            return false;
    return true;
}

bool exchange_is_flowing(const exchange *self)
{
    return self->welcomed && !self->hold_all && !self->limits.hold_live;
}

uint64_t exchange_resent(const exchange *self)
{
    return self->resent;
}

void exchange_ask_with_next(exchange *self)
{
    self->ask_with_next = true;
}

void exchange_doubt(exchange *self)
{
    self->doubts = !self->waiting;
}

void exchange_set_hurry(exchange *self, bool hurry)
{
    self->hurry = hurry;
}

void exchange_want_time(exchange *self)
{
    self->want_time = true;
}

void exchange_fetch(exchange *self, const content_hash *item, uint32_t offset)
{
    bool same = item && self->fetching && hash_equal(item, &self->fetch_item) &&
                offset == self->fetch_offset;
    self->fetching = item != NULL;
    if (item && !same) {
        self->fetch_item = *item;
        self->fetch_offset = offset;
        self->control_due_us = 0;
    }
}

void exchange_events_first(exchange *self, uint64_t number)
{
    self->events_first = number;
}

void exchange_limit(exchange *self, exchange_limits limits)
{
    self->limits = limits;
}
