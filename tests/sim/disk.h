/* A disk in memory, behind a page cache. Reads see the cache; only a sync reaches the medium.
 *
 * A power cut keeps, drops or tears each unsynced write on its own, so in any order. A failed sync
 * does the same and, as on Linux, never tries those writes again, while reads still see them.
 * Creating and deleting a file are durable at once.
 */
#pragma once

#include "tests/sim/world.h"

typedef struct {
    size_t offset, size; /* a size of 0 truncates at the offset */
} unsynced_write;

typedef struct {
    char *path;
    bool exists;
    buffer cached, durable;
    ARRAY(unsynced_write) unsynced;
    struct file_sharing *sharing; /* vfs.c's; it ends with the process */
} disk_file;

typedef struct {
    side side;
    ARRAY(disk_file *) files;
    struct {
        int64_t until_us;
        double chance; /* for each operation */
    } troubles[FAULT_COUNT];
    uint64_t refusals; /* operations that failed */
} disk;

/* A file that does not exist has an entry too. */
disk_file *disk_find(disk *self, const char *path);
void disk_delete(disk_file *file);

/* Whether that trouble strikes the operation at hand. */
bool disk_refuses(disk *self, fault trouble);

void disk_write(disk_file *file, size_t offset, bytes data);
void disk_truncate(disk_file *file, size_t size);
void disk_sync(disk_file *file);
void disk_fail_sync(disk *self, disk_file *file);
/* With nothing unsynced. */
void disk_drop_cache(disk_file *file);
void disk_cut_power(disk *self);

/* What is on the medium replaces all that `to` holds, and lies in `folder` there. */
void disk_copy(const disk *from, disk *to, const char *folder);
