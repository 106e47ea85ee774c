/* All of ingest but its socket, thread and clock: datagrams in, records to the journal, datagrams
 * out. A simulation can drive it as ingest.c does:
 *
 *     uplink_server_receive(s, path, datagram, now);    for each that has come
 *     uplink_server_commit(s, now);                     the only call that waits for the disk
 *     uplink_server_answer(s, now);
 *     uplink_server_tend(s, received, lost, now);       a few times a second
 */
#pragma once

#include "server/ingest/links.h"
#include "server/journal/journal.h"

typedef struct uplink_server uplink_server;

uplink_server *uplink_server_open(journal *target, const fleet_hooks *fleet, datagram_sink sink,
                                  error *err);
/* Tells every vehicle that its connection has ended. Takes NULL. */
void uplink_server_close(uplink_server *self);

/* Changes nothing, but makes it faster to receive these next. */
void uplink_server_foresee(uplink_server *self, const bytes *datagrams, size_t count);
void uplink_server_receive(uplink_server *self, const datagram_path *path, bytes datagram,
                           moment now);
/* Changes nothing that the last four calls read, so those may run meanwhile. Gives how many
 * records it stored. */
size_t uplink_server_commit(uplink_server *self, moment now);
void uplink_server_answer(uplink_server *self, moment now);
/* Expires what is idle, and sets the pacing by the totals of datagrams received and lost. */
void uplink_server_tend(uplink_server *self, uint64_t received, uint64_t lost, moment now);

links *uplink_server_links(uplink_server *self);
/* Without those that only a socket can count. */
ingest_counters uplink_server_counters(const uplink_server *self);
size_t uplink_server_pending_handshakes(const uplink_server *self);
bool uplink_server_is_holding(const uplink_server *self);
