/* The files of one feed. Each is a row of entries, named LOG-OFFSET.vVERSION by its log and its
 * first entry. Only the last one grows, and it is synced before another begins.
 */
#pragma once

#include "common/base/memory.h"
#include "server/stream/feed_entry.h"

typedef struct {
    uint64_t log, start, size;
    int64_t written_us; /* the last time */
} feed_file;

typedef ARRAY(feed_file) feed_file_list;

/* Oldest first, without the last one's torn end. Creates the folder, and refuses a newer version.
 */
bool feed_files_list(const char *folder, feed_file_list *files, error *err);
/* The same, but it changes nothing, and so the last one may have a torn end. */
bool feed_files_peek(const char *folder, feed_file_list *files, error *err);

/* Gives a descriptor, or -1. The name is synced. */
int feed_file_create(const char *folder, const feed_file *file, error *err);
void feed_file_remove(const char *folder, const feed_file *file);

/* Replaces `entries` with one or more from `offset` on. False if none begins there. */
bool feed_file_read(const char *folder, const feed_file *file, uint64_t offset, buffer *entries);

/* Replaces the file with one in which the vehicle's entries are blank. */
bool feed_file_erase(const char *folder, const feed_file *file, uint32_t vehicle, error *err);
