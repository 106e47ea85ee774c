#include "tests/sim/vfs.h"

#include "tests/sim/machine.h"
#include "tests/sim/sabotage.h"

#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

/* What one process's connections to a file share. */
struct file_sharing {
    int readers, mappers;
    const void *writer;
    ARRAY(void *) regions;
    int holders[SQLITE_SHM_NLOCK]; /* -1 for an exclusive one */
};

typedef struct {
    sqlite3_file base;
    disk_file *file;
    bool is_database, is_temporary, is_mapped;
    int lock;
    bool holds[SQLITE_SHM_NLOCK];
} handle;

static disk_file *file_of(sqlite3_file *opened)
{
    return ((handle *)opened)->file;
}

static int read_file(sqlite3_file *opened, void *data, int size, sqlite3_int64 offset)
{
    if (disk_refuses(&running->disk, FAILED_READ))
        return SQLITE_IOERR_READ;
    const buffer *content = &file_of(opened)->cached;
    size_t found = (size_t)CLAMP((int64_t)content->size - offset, 0, size);
    if (found > 0)
        memcpy(data, content->data + offset, found);
    memset((uint8_t *)data + found, 0, (size_t)size - found);
    return found == (size_t)size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int write_file(sqlite3_file *opened, const void *data, int size, sqlite3_int64 offset)
{
    disk_file *file = file_of(opened);
    machine_step(AT_WRITE);
    int64_t room = (int64_t)file->cached.size - offset, written = size;
    int status = SQLITE_OK;
    if (size > room && disk_refuses(&running->disk, FULL_DISK)) {
        status = SQLITE_FULL;
        written = MAX(room, 0);
    } else if (disk_refuses(&running->disk, FAILED_WRITE)) {
        status = SQLITE_IOERR_WRITE;
        written = chance(0.5) ? 0 : between(0, size - 1);
    }
    /* See mirror_sizes in machine.c. */
    if (((handle *)opened)->is_database && file->cached.size == 0 && written > 0 &&
        truncate(file->path, 1) != 0)
        violate("set-up", "cannot resize %s", file->path);
    disk_write(file, (size_t)offset, (bytes){data, (size_t)written});
    return status;
}

static int truncate_file(sqlite3_file *opened, sqlite3_int64 size)
{
    machine_step(AT_WRITE);
    if (disk_refuses(&running->disk, FAILED_WRITE))
        return SQLITE_IOERR_TRUNCATE;
    disk_truncate(file_of(opened), (size_t)size);
    return SQLITE_OK;
}

static int sync_file(sqlite3_file *opened, int flags)
{
    (void)flags;
    disk_file *file = file_of(opened);
    machine_step(file->unsynced.count > 1 ? BEFORE_COMMIT_IS_SYNCED : AT_SYNC);
    if (disk_refuses(&running->disk, FAILED_SYNC)) {
        trace("  of %s", strrchr(file->path, '/'));
        disk_fail_sync(&running->disk, file);
        return SQLITE_IOERR_FSYNC;
    }
    if (!sabotage_puts_off_sync(file))
        disk_sync(file);
    machine_step(AT_SYNC);
    return SQLITE_OK;
}

static int measure_file(sqlite3_file *opened, sqlite3_int64 *size)
{
    *size = (sqlite3_int64)file_of(opened)->cached.size;
    return SQLITE_OK;
}

static int lock_file(sqlite3_file *opened, int level)
{
    handle *self = (handle *)opened;
    struct file_sharing *sharing = self->file->sharing;
    if (level <= self->lock)
        return SQLITE_OK;
    if ((level > SQLITE_LOCK_SHARED && sharing->writer && sharing->writer != self) ||
        (level == SQLITE_LOCK_EXCLUSIVE && sharing->readers > 1))
        return SQLITE_BUSY;
    sharing->readers += self->lock == SQLITE_LOCK_NONE;
    if (level > SQLITE_LOCK_SHARED)
        sharing->writer = self;
    self->lock = level;
    return SQLITE_OK;
}

static int unlock_file(sqlite3_file *opened, int level)
{
    handle *self = (handle *)opened;
    struct file_sharing *sharing = self->file->sharing;
    if (level >= self->lock)
        return SQLITE_OK;
    if (sharing->writer == self)
        sharing->writer = NULL;
    sharing->readers -= level == SQLITE_LOCK_NONE;
    self->lock = level;
    return SQLITE_OK;
}

static int check_reserved(sqlite3_file *opened, int *is_reserved)
{
    *is_reserved = file_of(opened)->sharing->writer != NULL;
    return SQLITE_OK;
}

static int close_file(sqlite3_file *opened)
{
    if (((handle *)opened)->is_temporary)
        disk_delete(file_of(opened));
    return unlock_file(opened, SQLITE_LOCK_NONE);
}

static int control_file(sqlite3_file *opened, int operation, void *argument)
{
    (void)opened, (void)operation, (void)argument;
    return SQLITE_NOTFOUND;
}

/* These two answer as SQLite's own VFS does on Linux. */
static int sector_size(sqlite3_file *opened)
{
    (void)opened;
    return 4096;
}

static int characteristics(sqlite3_file *opened)
{
    (void)opened;
    return SQLITE_IOCAP_POWERSAFE_OVERWRITE;
}

static int map_region(sqlite3_file *opened, int index, int size, int extend, void volatile **region)
{
    handle *self = (handle *)opened;
    struct file_sharing *sharing = self->file->sharing;
    sharing->mappers += !self->is_mapped;
    self->is_mapped = true;
    while (extend && sharing->regions.count <= (size_t)index)
        array_push(&sharing->regions, memory_new(1, (size_t)size));
    *region = (size_t)index < sharing->regions.count ? sharing->regions.items[index] : NULL;
    return SQLITE_OK;
}

static int lock_regions(sqlite3_file *opened, int first, int count, int flags)
{
    handle *self = (handle *)opened;
    int *holders = self->file->sharing->holders;
    bool takes = flags & SQLITE_SHM_LOCK, is_exclusive = flags & SQLITE_SHM_EXCLUSIVE;
    for (int i = first; takes && i < first + count; i++)
        if (!self->holds[i] && (is_exclusive ? holders[i] != 0 : holders[i] < 0))
            return SQLITE_BUSY;
    for (int i = first; i < first + count; i++) {
        if (takes && !self->holds[i])
            holders[i] = is_exclusive ? -1 : holders[i] + 1;
        else if (!takes && self->holds[i])
            holders[i] = MAX(holders[i] - 1, 0);
        self->holds[i] = takes;
    }
    return SQLITE_OK;
}

static void order_memory(sqlite3_file *opened)
{
    (void)opened;
}

static int unmap_regions(sqlite3_file *opened, int deletes)
{
    (void)deletes;
    handle *self = (handle *)opened;
    struct file_sharing *sharing = self->file->sharing;
    lock_regions(opened, 0, SQLITE_SHM_NLOCK, SQLITE_SHM_UNLOCK);
    sharing->mappers -= self->is_mapped;
    self->is_mapped = false;
    while (sharing->mappers == 0 && sharing->regions.count > 0)
        free(sharing->regions.items[--sharing->regions.count]);
    return SQLITE_OK;
}

static const sqlite3_io_methods METHODS = {
    .iVersion = 2,
    .xClose = close_file,
    .xRead = read_file,
    .xWrite = write_file,
    .xTruncate = truncate_file,
    .xSync = sync_file,
    .xFileSize = measure_file,
    .xLock = lock_file,
    .xUnlock = unlock_file,
    .xCheckReservedLock = check_reserved,
    .xFileControl = control_file,
    .xSectorSize = sector_size,
    .xDeviceCharacteristics = characteristics,
    .xShmMap = map_region,
    .xShmLock = lock_regions,
    .xShmBarrier = order_memory,
    .xShmUnmap = unmap_regions,
};

static disk_file *find_temporary(void)
{
    for (int number = 0;; number++) {
        char *path = text_format("%s/temporary-%d", running->folder, number);
        disk_file *file = disk_find(&running->disk, path);
        free(path);
        if (!file->exists)
            return file;
    }
}

static int open_file(sqlite3_vfs *vfs, const char *path, sqlite3_file *opened, int flags,
                     int *granted)
{
    (void)vfs;
    disk_file *file = path ? disk_find(&running->disk, path) : find_temporary();
    opened->pMethods = NULL;
    if (!file->exists && !(flags & SQLITE_OPEN_CREATE))
        return SQLITE_CANTOPEN;
    file->exists = true;
    if (!file->sharing)
        file->sharing = memory_new(1, sizeof *file->sharing);
    *(handle *)opened = (handle){{&METHODS}, file, flags & SQLITE_OPEN_MAIN_DB, !path};
    if (granted)
        *granted = flags;
    return SQLITE_OK;
}

static int delete_file(sqlite3_vfs *vfs, const char *path, int syncs_folder)
{
    (void)vfs, (void)syncs_folder;
    machine_step(AT_WRITE);
    disk_delete(disk_find(&running->disk, path));
    return SQLITE_OK;
}

static int access_file(sqlite3_vfs *vfs, const char *path, int flags, int *result)
{
    (void)vfs;
    const disk_file *file = disk_find(&running->disk, path);
    *result = file->exists && (flags != SQLITE_ACCESS_EXISTS || file->cached.size > 0);
    return SQLITE_OK;
}

static int copy_path(sqlite3_vfs *vfs, const char *path, int size, char *full)
{
    (void)vfs;
    sqlite3_snprintf(size, full, "%s", path);
    return SQLITE_OK;
}

static int give_random(sqlite3_vfs *vfs, int size, char *data)
{
    (void)vfs;
    random_secure(data, (size_t)size);
    return size;
}

static int refuse_to_sleep(sqlite3_vfs *vfs, int duration_us)
{
    (void)vfs, (void)duration_us;
    violate("progress", "%s waits for a lock that it holds itself", running->name);
}

static int tell_julian_day(sqlite3_vfs *vfs, double *day)
{
    (void)vfs;
    *day = 2440587.5 + (double)clock_utc_us() / (double)DAY_US;
    return SQLITE_OK;
}

void vfs_install(void)
{
    static sqlite3_vfs vfs = {
        .iVersion = 1,
        .szOsFile = sizeof(handle),
        .mxPathname = 512,
        .zName = "simulated",
        .xOpen = open_file,
        .xDelete = delete_file,
        .xAccess = access_file,
        .xFullPathname = copy_path,
        .xRandomness = give_random,
        .xSleep = refuse_to_sleep,
        .xCurrentTime = tell_julian_day,
    };
    sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3_vfs_register(&vfs, true);
}
