/* What a back end provides to feed.h, for each of the feed's two logs: feed_file_log.c, or in a
 * cluster server/cluster/feed.c. Each call is that of feed.h, for one log.
 */
#pragma once

#include "server/stream/feed.h"

typedef struct {
    int64_t age_us, size;
} feed_limits;

typedef struct {
    void (*close)(void *log);
    void (*append)(void *log, const feed_entry *entry);
    void (*flush)(void *log, int64_t now_us);
    bool (*sync)(void *log, bool only_if_held, error *err);
    feed_place (*start)(void *log);
    feed_place (*end)(void *log);
    bool (*read)(void *log, feed_place *place, int64_t wait_us, buffer *entries);
    int64_t (*size_from)(void *log, feed_place place);
    void (*allow_holds)(void *log, feed_limits held);
    void (*hold)(void *log, uint64_t offset);
    bool (*erase)(void *log, uint32_t vehicle, error *err);
} feed_backend;

/* Takes both. */
feed *feed_of_logs(const feed_backend *backend, void *whole, void *notes);
