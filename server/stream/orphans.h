/* Events are published before a checkpoint stores them. A replay nearly always makes them again,
 * but it may wait differently for stragglers. An event that it does not make is an orphan:
 * subscribers hold it, and history has nothing to correct.
 */
#pragma once

#include "server/stream/pipeline/pipeline.h"

typedef void orphan_taker(void *context, uint32_t vehicle, const feed_note *event);

/* Gives each event of those partitions that was published since about then, and that history
 * neither has nor has retracted. Some of these still wait in their pipeline. Reads all the feed's
 * notes. */
void orphans_find(const pipeline_host *host, partition_set partitions, int64_t since_us,
                  orphan_taker *take, void *context);
