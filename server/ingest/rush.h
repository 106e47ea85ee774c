/* Gives turns to vehicles that catch up, when many do so at once. Reads no clock.
 *
 * The throttle finds the few that send the most. In a rush all send alike, and it would let a long
 * queue build up before live data. So here bulk (a backlog, or a full datagram of live records)
 * goes on only while the queue is short. Who meets a longer one is paused until a turn of its own.
 * Events, and live records that keep step with the clock, are never touched.
 */
#pragma once

#include "server/ingest/throttle.h"

/* Starts zeroed. */
typedef struct {
    int64_t counting_since_us;
    uint32_t senders; /* of bulk, since then */
    int64_t ends_us, live_ends_us;
    int64_t last_turn_us;
    prng jitter;
} rush;

/* Of one connection. Starts zeroed. */
typedef struct {
    int64_t sent_us, turn_us;
} rush_place;

/* A bit for each lane that is bulk in an upload of `size` IP bytes. */
uint32_t rush_bulk_lanes(size_t size);

/* In these two, `queued` is what the pipelines had yet to take when this round began, plus its bulk
 * so far, in bytes. The first gives the lanes whose records are left to come again. */
uint32_t rush_judge(const rush *self, size_t size, uint64_t queued, int64_t now_us);
/* Counts an upload that had records in `bulk_lanes`, which is not 0. */
pause_order rush_count(rush *self, rush_place *from, uint32_t bulk_lanes, uint64_t queued,
                       int64_t now_us);

/* For a hello. The shortest of pauses makes a vehicle start with one datagram, not a window. */
pause_order rush_greet(const rush *self, int64_t now_us);
