/* Hands committed groups to JetStream. A thread gathers each partition's slices for a twentieth of
 * a second, since a message costs far more than its bytes. Nothing waits for it and nothing is sent
 * twice: what is lost here, workers read from PostgreSQL. Safe from any thread.
 */
#pragma once

#include "server/cluster/engines.h"
#include "server/cluster/journal/slices.h"

#include <stdatomic.h>

/* ROW(name, help) */
/* clang-format off */
#define BUS_COUNTERS(ROW) \
    ROW(messages_published, "Messages that this node has had for JetStream") \
    ROW(messages_stored, "Of those, the ones that JetStream has acknowledged") \
    ROW(messages_received, "Messages that its workers have read from JetStream") \
    ROW(groups_fetched, "Groups that they have read from PostgreSQL instead, replays included")
/* clang-format on */

#define BUS_COUNTER_FIELD(name, help) _Atomic uint64_t name;

typedef struct {
    BUS_COUNTERS(BUS_COUNTER_FIELD)
} bus_counters;

typedef struct publisher publisher;

/* Borrows both. */
publisher *publisher_start(const engines *links, bus_counters *counters);
/* Sends what is left. */
void publisher_stop(publisher *self);

void publisher_add(publisher *self, journal_position position, const sliced_group *group);
