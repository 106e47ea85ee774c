/* Plays a stretch of one vehicle's repaired history, samples and events, to a runner. */
#pragma once

#include "server/apps/runner.h"
#include "server/stream/archive/scan.h"

typedef struct {
    history *store;
    shelf *catalogs;
    int64_t fill_limit_us;
    app_runner *runner;
    int64_t from_us, to_us; /* `to_us` is not included; both within END_OF_TIME_US */
} playback_order;

typedef struct playback playback;

/* Borrows all that the order points at. */
playback *playback_open(const playback_order *order);
void playback_close(playback *self);

/* Does a bounded amount of the work, and adds the samples that it read to `*count`. At the end, the
 * last second still waits in the runner. */
scan_result playback_step(playback *self, int64_t *count);
