/* Reads a vehicle's stored samples, hot and cold as one, a window of time after another.
 *
 * Each window is read in a short snapshot of its own, so compaction between two changes nothing,
 * and a slow client holds nothing open. Positions that are withheld off duty are left out.
 * Memory is bounded by the window, not by the stretch.
 */
#pragma once

#include "server/stream/archive/segment.h"
#include "server/stream/archive/selection.h"
#include "server/stream/chain_cursor.h"

/* Starts with the first five; the rest zeroed. */
typedef struct {
    history *store;
    shelf *catalogs;
    selection *signals;
    uint32_t vehicle;
    int64_t next_us, end_us; /* what is still to be read; `end_us` is not included */

    sample_list samples; /* the window: in order, each once, and all before `next_us` */

    sample_list epoch;
    chain_replay replay;
    segment_reader segments;
} window;

void window_free(window *self);

/* Call it while `next_us` is before `end_us`. The window may come out empty. Within a
 * transaction of the caller's, it reads in that, and leaves a failure in place. */
bool window_advance(window *self, error *err);
