/* Decides how much the whole fleet is told to hold back. Does no I/O and reads no clock.
 *
 * A burst that the socket's buffer and the throttle absorb changes nothing. Each second in which
 * the server loses over a twentieth of its datagrams, or its pipelines are behind, raises the
 * strain by one, and each other second lowers it. As it rises, vehicles hold their backlog, then
 * flush less often, and then the applications are deferred.
 */
#pragma once

#include "server/ingest/fleet.h"
#include "server/ingest/throttle.h"

typedef struct {
    bool hold_backlog, hold_all;
    uint32_t min_flush_ms;
    pause_order pause; /* the throttle's, for one vehicle */
} pacing;

/* Starts zeroed. */
typedef struct {
    int64_t second_ends_us, failing_until_us;
    uint64_t received, lost; /* the totals when this second began */
    int64_t lag_us;          /* and the lag */
    int strain;
    bool lacks_room, defers_applications;
} pacer;

/* `received` and `lost` are totals of datagrams. */
void pacer_observe(pacer *self, uint64_t received, uint64_t lost, server_load load, int64_t now_us);
/* Nothing is stored for a short while. */
void pacer_commit_failed(pacer *self, int64_t now_us);

pacing pacer_advice(const pacer *self, int64_t now_us);
