/* Records that were sent and that no mark covers yet, and the window that bounds them.
 *
 * The window follows delay, so that a backlog cannot queue up in front of live data. Loss alone
 * shrinks it only when heavy: on a radio link most loss is not congestion.
 */
#pragma once

#include "agent/uplink/exchange.h"
#include "common/base/memory.h"

/* Consecutive numbers of one stream, sent in one datagram. */
typedef struct {
    stream_id stream;
    uint64_t first, last;
    uint64_t datagram; /* counts from 1 */
    int64_t sent_us, asked_us;
    bool asked, lost;
} flight;

/* Something that is known to have reached the server. */
typedef struct {
    uint64_t datagram;
    int64_t sent_us;
} arrival;

typedef struct {
    ARRAY(flight) list;
    size_t window;
    bool is_live_restrained; /* since a pause, and until the window has grown again */
    int64_t round_trip_us, min_round_trip_us; /* 0 until measured */
} flights;

/* Also makes a zeroed one ready. */
void flights_reset(flights *self);
void flights_free(flights *self);

void flights_remove(flights *self, size_t index);
void flights_forget(flights *self, stream_id stream);

/* Events and live records may pass the window by a little. */
bool flights_have_room(const flights *self, Wire__Lane lane);
size_t flights_unasked(const flights *self);

/* Notes an ask about one epoch, and gives the bits of the lanes that it should name. */
uint32_t flights_ask(flights *self, uint64_t epoch, int64_t now_us);

/* Drops those that the mark covers. Of the rest, those sent well before something that arrived
 * (they themselves, or `ask`) are lost. */
void flights_settle(flights *self, stream_id stream, const Wire__Mark *mark, arrival ask);

void flights_measure(flights *self, int64_t round_trip_us);
void flights_timed_out(flights *self);
/* The server has no room just now, so the lanes that it paused start again with one datagram. */
void flights_pause(flights *self, bool is_for_live);
