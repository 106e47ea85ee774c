/* Shared by exchange.c, which takes what comes in, and exchange_send.c, which decides what goes. */
#pragma once

#include "agent/uplink/flights.h"
#include "common/base/clock.h"

enum { REMEMBERED_ASKS = 32 };

typedef struct {
    stream_id id;
    uint64_t mark, last;
    uint64_t cursor;   /* the first number not yet sent on this connection */
    bool mark_is_new;  /* from this connection, so a lower one is only an older reply */
    int64_t retry_us;  /* after a load that failed */
    int64_t repair_us; /* nothing is sent again before this, after a refusal */
} stream;

typedef struct {
    arrival sent;
    uint32_t running_version; /* 0 where it carried none */
    uint8_t token;
    stream_id records; /* zeroed where it carried none */
} pending_ask;

struct exchange {
    uint64_t epoch;
    record_store store;
    ARRAY(stream) streams;
    flights flights;
    uint64_t datagrams, resent;

    bool connected, welcomed;
    buffer running;
    uint32_t running_version, answered_version;

    pending_ask asks[REMEMBERED_ASKS];
    uint8_t last_token;
    int64_t last_ask_us, last_live_us;
    int64_t control_due_us; /* of the hello, Running or Fetch */
    int64_t quiet_until_us; /* for those and bare asks, after a refusal of one */
    bool waiting;           /* for any reply, since waiting_since_us */
    int64_t waiting_since_us;
    unsigned failed_tries;

    bool ask_with_next, doubts, hurry, want_time, fetching;
    content_hash fetch_item;
    uint32_t fetch_offset;

    uint64_t events_first;
    exchange_limits limits, pacing;
    bool hold_all;
    int64_t backlog_pause_ends_us, live_pause_ends_us;
};

stream *exchange_find_stream(const exchange *self, stream_id id);
int64_t exchange_reply_timeout_us(const exchange *self);
