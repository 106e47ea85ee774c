/* A roll-up: each signal's counts and sketches, over a cohort's vehicles and a span of time. A
 * cohort is a model with a software version.
 *
 * Stored as a varint version, 1, and then for each signal its key, its counts, and its sketches of
 * values and of delays.
 */
#pragma once

#include "server/stream/quality/counts.h"
#include "server/stream/quality/sketch.h"

typedef struct {
    uint64_t key;
    quality_counts counts;
    sketch values, delays_s;
} rollup_row;

/* By key. Starts zeroed. */
typedef ARRAY(rollup_row) rollup;

void rollup_free(rollup *self);

/* Adds it if need be. Valid until the next is added. */
rollup_row *rollup_row_of(rollup *self, uint64_t key);
void rollup_row_merge(rollup_row *self, const rollup_row *other);
void rollup_merge(rollup *self, const rollup *other);

/* Merges in what was written. */
bool rollup_read(rollup *self, bytes content);
/* The counts of one signal alone; zeroed where it has none. */
bool rollup_peek(bytes content, uint64_t key, quality_counts *counts);
/* Replaces what `out` holds; with nothing, for an empty roll-up. Sketches go with their last count.
 */
void rollup_write(const rollup *self, buffer *out);
