/* A responder without DTLS or a disk, for one test at a time. */
#pragma once

#include "common/record/arena.h"
#include "server/ingest/responder.h"
#include "tests/support/fake_fleet.h"

enum { RIG_EPOCH = 0xE90C };

typedef struct {
    fake_fleet fleet;
    ingest_counters counters;
    responder *responder;
    moment now;
    ARRAY(buffer) sent;             /* CoAP messages, since the last commit began */
    ARRAY(journal_entry) journaled; /* each payload is a copy */
    size_t hang_ups, farewells;
    arena memory; /* of the messages that it gives out */

    fleet_hooks hooks;
    mark_table *marks;
    uint64_t sequence;
} responder_rig;

extern responder_rig rig;

/* For cmocka, around each test. */
int rig_start(void **state);
int rig_stop(void **state);

session *rig_session(uint32_t vehicle, uint32_t generation);
/* Also says hello, with an empty Running. */
session *rig_connect(uint32_t vehicle, uint64_t epoch);

void rig_receive(session *from, bytes message);
/* As a non-confirmable POST, with no token for 0. */
void rig_post_bytes(session *from, uint8_t token, bytes payload);
void rig_post(session *from, const Wire__Upload *upload);
void rig_post_record(session *from, unsigned lane, uint64_t number, uint32_t ask);

void rig_commit(bool succeeds);
/* The Reply in one of the messages sent, and its token. */
Wire__Reply *rig_parse(size_t index, uint8_t *token);
/* Commits, and gives the one Reply, or NULL if none was sent. */
Wire__Reply *rig_reply(void);
Wire__Record *rig_journaled(size_t index);
