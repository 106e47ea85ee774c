/* The server's end of the uplink, on a thread of its own: DTLS, CoAP, a group commit to the
 * journal, and only then the replies. docs/protocol.md gives the rules.
 *
 * Between start and stop, every call is safe from any thread but ingest's own (so not from a hook).
 * Each may wait for that thread: hold no lock that a hook takes.
 */
#pragma once

#include "common/base/pulse.h"
#include "common/config/quantity.h"
#include "server/ingest/counters.h"
#include "server/ingest/link_status.h"
#include "server/journal/journal.h"

typedef struct ingest ingest;

typedef struct {
    endpoint listen; /* "::" takes IPv4 too; port 0 picks a free one */
    journal *journal;
    fleet_hooks fleet; /* all of them; they may be called before ingest_start returns */
} ingest_settings;

/* Recovers the marks, binds the port and starts the thread. */
ingest *ingest_start(const ingest_settings *settings, error *err);
/* Commits and answers what has been read, closes the connections and frees. Takes NULL. */
void ingest_stop(ingest *self);

/* As bound, in numbers. */
endpoint ingest_address(const ingest *self);

enum { EVERY_VEHICLE = 0 };

/* Call it after a change to a vehicle's keys or orders. Once it returns, no key that is no longer
 * valid gets anything in. EVERY_VEHICLE is for orders alone. */
void ingest_refresh(ingest *self, uint32_t vehicle);

typedef struct {
    ingest_counters counters;
    uint64_t connections, pending_handshakes;
    bool holding; /* records are not being stored, for want of room or after a failed write */
} ingest_totals;

ingest_totals ingest_count(ingest *self);

typedef struct {
    pulse receiving, committing;
    _Atomic uint64_t overflowed, connections;
    _Atomic bool is_holding;
} ingest_pulses;

/* For the monitor: waits for nothing. */
const ingest_pulses *ingest_get_pulses(const ingest *self);

/* False, with `status` zeroed, for a vehicle that has not connected since the start. */
bool ingest_link_status(ingest *self, uint32_t vehicle, link_status *status);
