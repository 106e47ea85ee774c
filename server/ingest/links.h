/* Each vehicle's sessions (its connections, once their handshake is complete), what it runs, and
 * what it should. Does no I/O and reads no clock.
 *
 * A vehicle may have a few sessions at once, so that two units with one key lose nothing, and are
 * found out. A session ends when the same unit opens another, when its key is withdrawn, when it
 * has been silent for a while beside a newer one, or for over a day alone.
 */
#pragma once

#include "proto/exchange.pb-c.h"
#include "server/ingest/counters.h"
#include "server/ingest/link_status.h"
#include "server/ingest/rush.h"

enum { MAX_SESSIONS = 4 }; /* of one vehicle */
#define SUPERSEDED_AFTER_US (10 * MINUTE_US)
#define EXPIRED_AFTER_US (25 * HOUR_US)
/* An old session's datagrams may be this late without being another unit's. */
#define STRAGGLER_US (3 * SECOND_US)

typedef struct session {
    struct session *older; /* of the same vehicle */
    void *connection;
    uint32_t vehicle, generation;
    uint64_t epoch; /* of its first hello; 0 before */
    int64_t opened_us, heard_us;
    bool is_reported;      /* as sharing its key */
    uint64_t running_turn; /* 1 more than the sequence of the latest Running; 0 before */
    link_running *running; /* NULL where all is zero */

    /* The responder's. */
    int64_t unasked_reply_us;
    traffic sent;
    rush_place turn;
    uint32_t replies_due;
    uint16_t next_message_id;
} session;

typedef struct {
    /* Called just before a session is freed, unless by links_drop. */
    void (*hang_up)(void *context, session *ended, bool tell_peer);
    void *context;
} session_ender;

typedef struct links links;

links *links_new(const fleet_hooks *fleet, session_ender ender, ingest_counters *counters);
/* Ends every session, and tells its peer. */
void links_free(links *self);

/* NULL where the key is no longer valid. */
session *links_open(links *self, void *connection, uint32_t vehicle, uint32_t generation,
                    const peer_address *peer, moment now);
/* Its connection is gone. */
void links_drop(links *self, session *gone);

void links_prefetch(const links *self, const session *from);
void links_heard(links *self, session *from, const peer_address *peer, size_t ip_size, moment now);
void links_sent(links *self, const session *to, size_t ip_size);
/* Fails where the session has another epoch already. */
bool links_take_hello(links *self, session *from, const Wire__Hello *hello);
/* One that was sent before the last one taken is ignored. */
void links_take_running(links *self, session *from, const Wire__Running *running,
                        uint64_t sequence);

/* The orders that the session's Running does not show as carried out; false for none. */
bool links_orders(links *self, const session *to, link_orders *orders);
/* Whether they may have changed since they were last asked for. */
bool links_have_news(const links *self, const session *to);

/* Ends the sessions whose key is no longer valid, and forgets the orders. With 0, it forgets every
 * vehicle's orders, and looks at no key. */
void links_refresh(links *self, uint32_t vehicle);
/* Ends silent sessions among the next `count` vehicles. */
void links_sweep(links *self, size_t count, int64_t now_us);

size_t links_session_count(const links *self);
bool links_status(const links *self, uint32_t vehicle, link_status *status);
