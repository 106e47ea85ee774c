/* Turns chains that can no longer grow into segments.
 *
 * It only codes the same samples anew: epochs stay apart, and duplicates are left to the reader, so
 * no answer depends on what has been compacted. Late data is merged with the segments that it
 * overlaps, and small segments of one day with each other.
 */
#pragma once

#include "server/stream/shelf.h"

typedef enum { COMPACT_WORKED, COMPACT_IDLE, COMPACT_FAILED } compact_result;

/* One bounded step, for the partitions' lanes that were queued first, if no later than
 * `queued_before_us`. Adds the samples that it moved to `archived`. Safe beside pipelines, readers
 * and deletions. */
compact_result compact_step(history *store, shelf *catalogs, partition_set partitions,
                            int64_t queued_before_us, uint64_t *archived, error *err);
