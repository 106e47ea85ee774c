/* Limits the vehicles that send the most, while the pipelines have a queue. Reads no clock.
 *
 * The longer the queue, the less a connection may have sent of late, down to a floor that ordinary
 * live traffic stays under. Near that limit it is asked to pause; past it, its records are left to
 * come again. Backlog meets the limit first, then live samples, and events last.
 */
#pragma once

#include "common/base/random.h"

#include <stdbool.h>

typedef enum { TRAFFIC_EVENTS, TRAFFIC_LIVE, TRAFFIC_BACKLOG, TRAFFIC_KINDS } traffic_kind;

/* The IP bytes of one connection, in about the last ten seconds. Starts zeroed. */
typedef struct {
    int64_t time_us;
    float bytes[TRAFFIC_KINDS];
} traffic;

/* Starts zeroed. */
typedef struct {
    int64_t pause_us, adjusted_us;
    uint64_t paused, refused; /* uploads since the pause was adjusted */
    prng jitter;
} throttle;

/* Each has a bit for each lane. */
typedef struct {
    uint32_t paused, refused;
} lane_limits;

/* For an upload of `size` bytes, with `queued` bytes waiting for the pipelines. */
lane_limits throttle_judge(traffic *from, size_t size, uint64_t queued, int64_t now_us);

typedef struct {
    uint32_t ms; /* 0 for none */
    bool is_for_live;
} pause_order;

/* Counts that upload, which had records in `lanes`. */
pause_order throttle_count(throttle *self, traffic *from, size_t size, uint32_t lanes,
                           lane_limits limits, int64_t now_us);
