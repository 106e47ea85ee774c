/* One vehicle's history, as users see it: by time, then sender, then signal; each sample once;
 * cleaned; and short gaps filled. It streams in bounded memory, and holds no snapshot between
 * calls.
 */
#pragma once

#include "common/record/limits.h"
#include "server/stream/archive/selection.h"

/* No stored time is as far from 1970 as this. */
#define END_OF_TIME_US (4 * TIME_LIMIT_US)

typedef struct {
    uint32_t vehicle;
    int64_t from_us, to_us; /* `to_us` is not included; both within END_OF_TIME_US */
    name_patterns signals;
    int64_t fill_limit_us; /* 0 fills nothing */
    bool cleans;           /* else, and with no filling, it gives just what was sent */
    bool stops_at_end;     /* it repairs as if nothing came after the stretch */
} scan_query;

typedef struct scan scan;

/* Borrows the store, the shelf and the query's patterns. */
scan *scan_open(history *store, shelf *catalogs, const scan_query *query);
void scan_close(scan *self);

typedef struct {
    const sample *items; /* valid until the next call */
    size_t count;
} sample_span;

typedef enum { SCAN_MORE, SCAN_DONE, SCAN_FAILED } scan_result;

/* Gives up to `most` samples, and perhaps none: each call does a bounded amount of work. */
scan_result scan_next(scan *self, size_t most, sample_span *samples, error *err);

/* What the samples' signal numbers mean. It grows as the scan goes on, and may hold signals that
 * only repair reads. */
const selection *scan_signals(const scan *self);
