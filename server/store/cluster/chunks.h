/* The feed's two logs, as chunks of entries. Their heads count bytes, so offsets hold everywhere.
 */
#pragma once

#include "server/store/cluster/leases.h"

/* How cursors name the log. */
static inline uint64_t chunks_log_id(int64_t cluster_id, head_name log)
{
    return (uint64_t)cluster_id + log;
}

/* Gives the offset after it. */
int64_t chunks_append(sql *db, head_name log, bytes entries, int64_t now_us);
/* The same for a node; but it gives 0, and writes nothing, once that life is over. */
int64_t chunks_publish(sql *db, node_life writer, head_name log, bytes entries, int64_t now_us);

/* Replaces `entries` with the first chunk that ends after `offset`, and a few that follow. Gives
 * where they start, which is after `offset` if that was trimmed. */
int64_t chunks_read(sql *db, head_name log, int64_t offset, buffer *entries);

/* A chunk is past these if it was written before the time, or ends by the offset. */
typedef struct {
    int64_t written_us, offset;
} chunk_limits;

/* Deletes the oldest, as far as they are past both. */
void chunks_trim(sql *db, head_name log, chunk_limits kept, chunk_limits held);

/* In a transaction. Offers a few chunks that end after `offset`, and stores those for which `edit`
 * gives true; it must keep their size. Gives where to go on, or 0 at the end. */
int64_t chunks_edit(sql *db, head_name log, int64_t offset,
                    bool (*edit)(void *context, buffer *entries), void *context);
