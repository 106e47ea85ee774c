/* The journal of a cluster. A group is committed to PostgreSQL, which gives it its position and
 * alone decides what is acknowledged. JetStream then carries it to the workers.
 */
#pragma once

#include "server/cluster/journal/publisher.h"

/* Borrows them all, and keeps the last current with what its intake takes. End it with
 * journal_close. */
journal *shared_journal_open(const engines *links, bus_counters *counters,
                             _Atomic int64_t *intake_bytes_per_s);

/* Deletes the groups that every partition's checkpoints cover. */
bool shared_journal_trim(const engines *links, error *err);
