/* For a moment, every store but the journal is locked against writers. Meanwhile a read begins on
 * each, then on the journal, and the feed's files are opened. So history is not ahead of the
 * journal, and the journal has trimmed nothing that history lacks. Ingest never waits.
 */
#include "tools/caravan/backup/snapshot.h"

#include "common/base/clock.h"
#include "tools/caravan/backup/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A writer that holds one store may want another, so after this the locks are all let go. */
enum { LOCK_PATIENCE_MS = 200, READ_PATIENCE_MS = 30000 };
enum { SERVER_ROOM_BYTES = 512000000 }; /* twice its usual reserve */
#define PATIENCE_US (2 * MINUTE_US)

/* The journal is first: its log grows fastest while a read lasts. History, the busiest, is locked
 * last and copied last. */
static const char *const STORES[] = {"journal.db", "register.db", "sinks.db", "demand.db",
                                     "history.db"};
enum { JOURNAL = 0, STORE_COUNT = COUNT_OF(STORES) };
static const char *const PLAIN_FILES[] = {"admin.token", "monitor.bin", "feed/"};

typedef struct {
    char *name;
    int descriptor;
} open_file;

typedef struct {
    const char *data;
    sqlite3 *readers[STORE_COUNT], *lockers[STORE_COUNT];
    ARRAY(open_file) files;
} snapshot;

static bool refuse(sqlite3 *db, const char *folder, const char *name, error *err)
{
    return error_set(err, "%s/%s: %s", folder, name, sqlite3_errmsg(db));
}

static int run(sqlite3 *db, const char *script)
{
    return sqlite3_exec(db, script, NULL, NULL, NULL);
}

static bool connect_to(const char *folder, const char *name, sqlite3 **db, error *err)
{
    char *path = text_format("%s/%s", folder, name);
    bool ok = (access(path, R_OK | W_OK) == 0 || error_errno(err, "%s", path)) &&
              (sqlite3_open_v2(path, db, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK ||
               refuse(*db, folder, name, err));
    free(path);
    return ok;
}

/* Gives SQLite's status. */
static int begin_read(sqlite3 *db)
{
    sqlite3_busy_timeout(db, READ_PATIENCE_MS);
    return run(db, "BEGIN; PRAGMA user_version");
}

static int poll_for_lock(void *context, int tries)
{
    (void)context;
    return tries < LOCK_PATIENCE_MS && sqlite3_sleep(1) > 0;
}

static void unlock_stores(snapshot *self)
{
    for (size_t i = JOURNAL + 1; i < STORE_COUNT; i++)
        run(self->lockers[i], "ROLLBACK");
}

static bool lock_stores(snapshot *self, error *err)
{
    int64_t deadline_us = clock_boot_us() + PATIENCE_US;
    for (size_t i = JOURNAL + 1; i < STORE_COUNT; i++) {
        sqlite3_busy_handler(self->lockers[i], poll_for_lock, NULL);
        int status = run(self->lockers[i], "BEGIN IMMEDIATE");
        if (status == SQLITE_OK)
            continue;
        if (status != SQLITE_BUSY || clock_boot_us() > deadline_us)
            return refuse(self->lockers[i], self->data, STORES[i], err);
        unlock_stores(self);
        sqlite3_sleep(LOCK_PATIENCE_MS);
        i = JOURNAL;
    }
    return true;
}

static bool is_plain_file(const char *name)
{
    const char *ending = strrchr(name, '.');
    if (ending && strcmp(ending, ".new") == 0) /* a draft */
        return false;
    for (size_t i = 0; i < COUNT_OF(PLAIN_FILES); i++)
        if (strncmp(name, PLAIN_FILES[i], strlen(PLAIN_FILES[i])) == 0)
            return true;
    return false;
}

/* These only grow or are replaced whole, and one that is open outlasts its removal. */
static bool open_plain_files(snapshot *self, error *err)
{
    name_list names = {0};
    bool ok = folder_list(self->data, &names, err);
    for (size_t i = 0; ok && i < names.count; i++) {
        if (!is_plain_file(names.items[i]))
            continue;
        char *path = text_format("%s/%s", self->data, names.items[i]);
        int descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
        if (descriptor >= 0)
            array_push(&self->files, (open_file){text_copy(names.items[i]), descriptor});
        else
            ok = errno == ENOENT || error_errno(err, "%s", path);
        free(path);
    }
    name_list_free(&names);
    return ok;
}

static bool take(snapshot *self, error *err)
{
    for (size_t i = 0; i < STORE_COUNT; i++)
        if (!connect_to(self->data, STORES[i], &self->readers[i], err) ||
            (i != JOURNAL && !connect_to(self->data, STORES[i], &self->lockers[i], err)))
            return false;
    bool ok = lock_stores(self, err);
    for (size_t i = STORE_COUNT; ok && i-- > 0;)
        ok = begin_read(self->readers[i]) == SQLITE_OK ||
             refuse(self->readers[i], self->data, STORES[i], err);
    ok = ok && open_plain_files(self, err);
    unlock_stores(self);
    return ok;
}

static bool copy_pages(sqlite3 *source, sqlite3 *target, int descriptor, error *err)
{
    enum { USUAL_PAGE_SIZE = 4096 };
    run(target, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
    sqlite3_backup *job = sqlite3_backup_init(target, "main", source, "main");
    if (!job)
        return error_set(err, "%s", sqlite3_errmsg(target));
    int status = SQLITE_OK;
    bool is_synced = true;
    while (status == SQLITE_OK && is_synced) {
        status = sqlite3_backup_step(job, COPY_STEP_BYTES / USUAL_PAGE_SIZE);
        is_synced = copy_sync(descriptor) || error_errno(err, "the disk failed to sync");
    }
    sqlite3_backup_finish(job);
    return is_synced && (status == SQLITE_DONE || error_set(err, "%s", sqlite3_errstr(status)));
}

static bool copy_store(snapshot *self, size_t store, const char *to, error *err)
{
    const char *name = STORES[store];
    int descriptor = copy_create(to, name, err);
    if (descriptor < 0)
        return false;
    sqlite3 *target = NULL;
    bool ok = connect_to(to, name, &target, err) &&
              (copy_pages(self->readers[store], target, descriptor, err) ||
               error_prefix(err, "cannot copy %s to %s", name, to));
    sqlite3_close(target);
    close(descriptor);
    run(self->readers[store], "COMMIT");
    return ok;
}

static int64_t size_of(const char *folder, const char *name, const char *ending)
{
    char *path = text_format("%s/%s%s", folder, name, ending);
    struct stat status;
    int64_t size = stat(path, &status) == 0 ? status.st_size : 0;
    free(path);
    return size;
}

/* A server stores nothing while its disk is full, so a backup must not be what fills it. */
static bool check_room(const snapshot *self, const char *to, error *err)
{
    struct stat source, target;
    struct statvfs disk;
    if (stat(self->data, &source) != 0 || stat(to, &target) != 0 || statvfs(to, &disk) != 0)
        return error_errno(err, "%s", to);
    int64_t needed = source.st_dev == target.st_dev ? SERVER_ROOM_BYTES : 0;
    for (size_t i = 0; i < STORE_COUNT; i++)
        needed += size_of(self->data, STORES[i], "") + size_of(self->data, STORES[i], "-wal");
    for (size_t i = 0; i < self->files.count; i++)
        needed += size_of(self->data, self->files.items[i].name, "");
    int64_t room = (int64_t)(disk.f_bavail * disk.f_frsize);
    return needed <= room || disk.f_blocks == 0 || /* which some network file systems say */
           error_set(err, "%s: the backup needs %" PRId64 " MB free, and there are %" PRId64, to,
                     needed / 1000000 + 1, room / 1000000);
}

bool snapshot_copy(const char *data, const char *to, int64_t *copied_us, error *err)
{
    struct rlimit files; /* a sink's backlog may have more than the usual 1,024 */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    snapshot self = {data};
    *copied_us = clock_utc_us();
    bool ok = take(&self, err) && check_room(&self, to, err);
    for (size_t i = 0; i < STORE_COUNT; i++) {
        ok = ok && copy_store(&self, i, to, err);
        sqlite3_close(self.lockers[i]);
        sqlite3_close(self.readers[i]);
    }
    for (size_t i = 0; i < self.files.count; i++) {
        open_file *file = &self.files.items[i];
        ok = ok && copy_file(file->descriptor, to, file->name, err);
        close(file->descriptor);
        free(file->name);
    }
    free(self.files.items);
    return ok;
}
