/* The server's side of docs/protocol.md, above DTLS: takes requests, gathers their new records,
 * and answers once those are committed. Does no I/O and reads no clock.
 *
 *     responder_receive(r, session, message, now);    for each message that has come
 *     records = responder_records(r);                 commit these, and so the marks
 *     responder_answer(r, committed, now);
 */
#pragma once

#include "server/ingest/dtls_server.h"
#include "server/ingest/links.h"
#include "server/ingest/pacing.h"
#include "server/journal/group.h"
#include "server/journal/mark_table.h"

/* A session gets a reply that it did not ask for at most this often. */
#define UNASKED_REPLY_EVERY_US (500 * MILLISECOND_US)

typedef struct responder responder;

typedef struct {
    /* Gives the IP bytes that it took. */
    size_t (*send)(void *context, void *connection, bytes message);
    void (*close)(void *context, void *connection, bool tell_peer);
    void *context;
} message_channel;

/* Borrows all three. */
responder *responder_new(const fleet_hooks *fleet, mark_table *marks, message_channel channel,
                         ingest_counters *counters);
/* Closes every connection. */
void responder_free(responder *self);

/* Sessions are opened, refreshed and swept there. */
links *responder_links(responder *self);
/* The session's connection is gone. Its records still count. */
void responder_drop(responder *self, session *gone);

/* Holds until the next call. With hold_all, no record is taken. `queued_bytes` is the throttle's.
 */
void responder_pace(responder *self, pacing pace, uint64_t queued_bytes);

void responder_receive(responder *self, session *from, const dtls_message *message, moment now);
const entry_list *responder_records(const responder *self);
void responder_answer(responder *self, bool committed, moment now);
