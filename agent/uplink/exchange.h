/* The vehicle's side of docs/protocol.md: what to send next, when to ask, and what a reply means.
 *
 * It keeps no records. It is told how far each stream goes, loads a record when it is to be sent,
 * and says when a mark has moved. Does no I/O and reads no clock.
 *
 *     exchange_connect(x);                          after each handshake
 *     exchange_offer(x, stream, mark, last);        after each commit
 *     while (exchange_next(x, now, &post)) send     and again at exchange_due_us
 *     exchange_receive(x, now, token, reply);       for each 2.04
 *     exchange_refused(x, now, token);              for each error
 *     if (exchange_is_dead(x, now)) hang up, exchange_disconnect(x), and back off
 */
#pragma once

#include "common/base/buffer.h"
#include "common/base/hash.h"
#include "common/base/hot_set.h"
#include "proto/exchange.pb-c.h"

typedef struct exchange exchange;

/* One lane of one epoch. */
typedef struct {
    uint64_t epoch;
    Wire__Lane lane;
} stream_id;

static inline bool stream_equal(stream_id a, stream_id b)
{
    return a.epoch == b.epoch && a.lane == b.lane;
}

typedef struct {
    /* Appends the Record that stands for `number` (an Absent where it is gone), and gives the last
     * number that it stands for; or 0 where it cannot be read just now. */
    uint64_t (*load)(void *context, stream_id stream, uint64_t number, buffer *record);
    /* The server's mark is now `through`. It falls after a restore. */
    void (*marked)(void *context, stream_id stream, uint64_t through);
    void *context;
} record_store;

/* A non-confirmable POST. */
typedef struct {
    uint8_t token; /* one byte; 0 for an empty token */
    bytes payload; /* valid until the next call, in this thread, on any exchange */
} exchange_post;

exchange *exchange_new(uint64_t epoch, record_store store);
void exchange_free(exchange *self);
void exchange_note_hot(const exchange *self, hot_set *hot);

void exchange_connect(exchange *self);
void exchange_disconnect(exchange *self);

/* The stream has records up to `last`. `mark` counts only when it is first offered. Offer older
 * epochs first. */
void exchange_offer(exchange *self, stream_id stream, uint64_t mark, uint64_t last);

/* The server may have lost what it had marked: the stream goes again from its first number. */
void exchange_rewind(exchange *self, stream_id stream, uint64_t last);

/* Copied, and sent on each connection. No record goes until it is answered. */
void exchange_set_running(exchange *self, const Wire__Running *running);

bool exchange_next(exchange *self, int64_t now_us, exchange_post *post);
/* INT64_MAX where only an offer or a reply can give it something to send. */
int64_t exchange_due_us(const exchange *self);

typedef struct {
    bool running_answered;
    bool progressed;       /* a mark moved on */
    int64_t round_trip_us; /* negative where the reply answers no ask */
} exchange_outcome;

/* Takes the marks and the pacing. The time and the orders are the caller's. */
exchange_outcome exchange_receive(exchange *self, int64_t now_us, uint8_t token,
                                  const Wire__Reply *reply);

/* The server is there, but will not take that request. Nothing is dropped for it: it goes again in
 * a minute, and meanwhile all else does. */
void exchange_refused(exchange *self, int64_t now_us, uint8_t token);

/* Too many asks in a row went unanswered. */
bool exchange_is_dead(const exchange *self, int64_t now_us);
/* Marks cover everything that was offered. */
bool exchange_is_drained(const exchange *self);
/* Welcomed, and the server is storing what is sent. */
bool exchange_is_flowing(const exchange *self);
uint64_t exchange_resent(const exchange *self);

/* The next record asks for a reply, whatever the clock says. */
void exchange_ask_with_next(exchange *self);
/* The server may have lost the connection: ask about what is under way, once, without delay. */
void exchange_doubt(exchange *self);
/* Nothing more is coming, or someone waits: ask at once about whatever is sent. */
void exchange_set_hurry(exchange *self, bool hurry);
void exchange_want_time(exchange *self);
/* Asks for this piece until it comes; NULL stops. */
void exchange_fetch(exchange *self, const content_hash *item, uint32_t offset);
/* Only events go until this epoch's events are durable through `number`. */
void exchange_events_first(exchange *self, uint64_t number);

/* The vehicle's own limits, on top of the server's pacing. */
typedef struct {
    bool hold_backlog, hold_live;
    int64_t min_interval_us; /* between live datagrams */
} exchange_limits;

void exchange_limit(exchange *self, exchange_limits limits);
