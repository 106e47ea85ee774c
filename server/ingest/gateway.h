/* All of ingest but its socket, thread and clock: datagrams in, records to the journal, datagrams
 * out. A simulation can drive it as ingest.c does:
 *
 *     gateway_receive(g, path, datagram, now);    for each that has come
 *     gateway_commit(g, now);                     the only call that waits for the disk
 *     gateway_answer(g, now);
 *     gateway_tend(g, received, lost, now);       a few times a second
 */
#pragma once

#include "server/ingest/links.h"
#include "server/journal/journal.h"

typedef struct gateway gateway;

gateway *gateway_open(journal *target, const fleet_hooks *fleet, datagram_sink sink, error *err);
/* Tells every vehicle that its connection has ended. Takes NULL. */
void gateway_close(gateway *self);

void gateway_receive(gateway *self, const datagram_path *path, bytes datagram, moment now);
/* Changes nothing that the last four calls read, so those may run meanwhile. */
void gateway_commit(gateway *self, moment now);
void gateway_answer(gateway *self, moment now);
/* Expires what is idle, and sets the pacing by the totals of datagrams received and lost. */
void gateway_tend(gateway *self, uint64_t received, uint64_t lost, moment now);

links *gateway_links(gateway *self);
/* Without those that only a socket can count. */
ingest_counters gateway_counters(const gateway *self);
size_t gateway_pending_handshakes(const gateway *self);
bool gateway_is_holding(const gateway *self);
