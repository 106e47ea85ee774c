/* DIR/journal.db. A group is written to the WAL and synced; only then does `end` move. */
#include "server/journal/sqlite/database.h"

#include "common/base/log.h"
#include "server/journal/group.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    CHECKPOINT_FRAMES = 1000,
    FORCED_CHECKPOINT_FRAMES = 4000,
    BUSY_TIMEOUT_MS = 250, /* how long a forced checkpoint waits for readers */
};

const sql_format JOURNAL_FORMAT = {
    .name = "journal",
    .application_id = 0x43764A6C, /* "CvJl" */
    .version = 1,
    .schema = "CREATE TABLE groups(position INTEGER PRIMARY KEY, entries BLOB NOT NULL);"
              "CREATE TABLE marks(vehicle INTEGER, epoch INTEGER, saved_at INTEGER NOT NULL,"
              "  lanes BLOB NOT NULL, PRIMARY KEY(vehicle, epoch)) WITHOUT ROWID;"
              "CREATE TABLE receipts(vehicle INTEGER, key BLOB, content BLOB NOT NULL,"
              "  received_us INTEGER NOT NULL, PRIMARY KEY(vehicle, key)) WITHOUT ROWID;"
              "CREATE INDEX receipts_by_age ON receipts(received_us);"
              /* The saved marks cover all groups up to `marked`, which is never trimmed past. */
              "CREATE TABLE progress(marked INTEGER NOT NULL);"
              "INSERT INTO progress VALUES(0);",
    .pragmas = "PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 8388608",
};

/* The kernel may have dropped the pages and cleared the error, so a retry would prove nothing. */
static void end_on_failed_sync(const sqlite_journal *self, int status)
{
    if (status == SQLITE_IOERR_FSYNC || status == SQLITE_IOERR_DIR_FSYNC) {
        log_error("%s: the disk failed to sync; stopping, so that nothing is acknowledged in error",
                  self->path);
        _exit(EXIT_FAILED);
    }
}

static int checkpoint(sqlite_journal *self, int mode)
{
    int status =
        sqlite3_wal_checkpoint_v2(sql_handle(self->db), NULL, mode, NULL, &self->copied_frames);
    end_on_failed_sync(self, status);
    return status;
}

/* SQLite's own checkpoints never wait, so a busy reader could let the WAL grow for ever. One that
 * has not moved since the commit before is a backup, and waiting for it would hold up ingest. */
static int limit_wal(void *context, sqlite3 *handle, const char *name, int frames)
{
    (void)handle, (void)name;
    sqlite_journal *self = context;
    if (frames < CHECKPOINT_FRAMES) {
        self->forced_checkpoint_frames = FORCED_CHECKPOINT_FRAMES;
        return SQLITE_OK;
    }
    int copied_before = self->copied_frames;
    checkpoint(self, SQLITE_CHECKPOINT_PASSIVE);
    if (frames >= self->forced_checkpoint_frames && self->copied_frames != copied_before) {
        checkpoint(self, SQLITE_CHECKPOINT_RESTART);
        self->forced_checkpoint_frames = frames + CHECKPOINT_FRAMES;
    }
    return SQLITE_OK;
}

sql *journal_connect(const sqlite_journal *self, error *err)
{
    return sql_open(self->path, &JOURNAL_FORMAT, NULL, err);
}

static bool open_file(sqlite_journal *self, error *err)
{
    sql_format format = JOURNAL_FORMAT;
    struct stat status;
    char *pragmas = text_format("PRAGMA auto_vacuum = INCREMENTAL; %s", format.pragmas);
    if (stat(self->path, &status) != 0 || status.st_size == 0)
        format.pragmas = pragmas; /* it writes, so only to a new file */
    self->db = sql_open(self->path, &format, NULL, err);
    free(pragmas);
    if (!self->db)
        return false;
    sqlite3 *handle = sql_handle(self->db);
    sqlite3_extended_result_codes(handle, true);
    sqlite3_busy_timeout(handle, BUSY_TIMEOUT_MS);
    sqlite3_wal_hook(handle, limit_wal, self);
    /* A process that was killed in a commit leaves a group that can be read but is not synced. */
    checkpoint(self, SQLITE_CHECKPOINT_RESTART);
    self->end =
        sql_run(self->db, "SELECT max(marked, ifnull((SELECT max(position) FROM groups), 0))"
                          " FROM progress");
    return sql_check(self->db, err);
}

static void close_journal(journal *base)
{
    sqlite_journal *self = (sqlite_journal *)base;
    sql_close(self->db);
    pthread_cond_destroy(&self->purged);
    pthread_cond_destroy(&self->grown);
    pthread_mutex_destroy(&self->waiting);
    pthread_mutex_destroy(&self->writing);
    buffer_free(&self->encoded);
    free(self->path);
    free(self);
}

static void move_end(sqlite_journal *self, journal_position position)
{
    pthread_mutex_lock(&self->waiting);
    self->end = MAX(self->end, position);
    pthread_mutex_unlock(&self->waiting);
    pthread_cond_broadcast(&self->grown);
}

void journal_begin(sqlite_journal *self)
{
    pthread_mutex_lock(&self->writing);
    self->written = self->end;
    sql_begin(self->db);
}

void journal_write_group(sqlite_journal *self, const journal_entry *entries, size_t count)
{
    if (count == 0)
        return;
    group_encode(entries, count, &self->encoded);
    sql_run(self->db, "INSERT INTO groups VALUES(?, ?)", sql_int(++self->written),
            sql_blob(buffer_bytes(&self->encoded)));
    for (size_t i = 0; i < count; i++)
        self->record_bytes += entries[i].kind == ENTRY_RECORD ? entries[i].payload.size : 0;
    self->record_bytes_through[self->written % RECENT_GROUPS] = self->record_bytes;
}

bool journal_commit(sqlite_journal *self, error *err)
{
    bool synced = sql_commit(self->db, err);
    if (!synced)
        end_on_failed_sync(self, sql_last_status(self->db));
    else if (self->written > self->end)
        move_end(self, self->written);
    pthread_mutex_unlock(&self->writing);
    return synced;
}

void journal_abandon(sqlite_journal *self)
{
    sql_rollback(self->db);
    pthread_mutex_unlock(&self->writing);
}

bool journal_empty_wal(sqlite_journal *self, error *err)
{
    pthread_mutex_lock(&self->writing);
    int status = checkpoint(self, SQLITE_CHECKPOINT_TRUNCATE);
    pthread_mutex_unlock(&self->writing);
    return status == SQLITE_OK || error_set(err, "%s: %s", self->path, sqlite3_errstr(status));
}

void journal_skip_to(sqlite_journal *self, journal_position position)
{
    pthread_mutex_lock(&self->writing);
    move_end(self, position);
    pthread_mutex_unlock(&self->writing);
}

static bool append(journal *base, const journal_entry *entries, size_t count, error *err)
{
    sqlite_journal *self = (sqlite_journal *)base;
    journal_begin(self);
    journal_write_group(self, entries, count);
    return journal_commit(self, err);
}

static bool deliver(journal *base, delivery *deliveries, size_t count, const journal_entry *entries,
                    int64_t now_us, error *err)
{
    sqlite_journal *self = (sqlite_journal *)base;
    journal_begin(self);
    entry_list fresh = {0};
    bool may_commit = receipts_sift(self->db, deliveries, count, entries, now_us, &fresh);
    if (may_commit)
        journal_write_group(self, fresh.items, fresh.count);
    free(fresh.items);
    if (may_commit)
        return journal_commit(self, err);
    journal_abandon(self);
    return true;
}

static journal_position get_end(journal *base)
{
    return ((sqlite_journal *)base)->end;
}

static bool find_end(journal *base, journal_position *end, error *err)
{
    (void)err;
    *end = get_end(base);
    return true;
}

static uint64_t record_bytes_after(journal *base, journal_position after)
{
    sqlite_journal *self = (sqlite_journal *)base;
    journal_position end = self->end;
    after = CLAMP(after, end - RECENT_GROUPS / 2, end); /* far from the places being written */
    uint64_t before = self->record_bytes_through[after % RECENT_GROUPS];
    uint64_t all = self->record_bytes_through[end % RECENT_GROUPS];
    return all - MIN(before, all);
}

static void release(journal *base, journal_position through)
{
    sqlite_journal *self = (sqlite_journal *)base;
    pthread_mutex_lock(&self->waiting);
    self->released = MAX(self->released, through);
    pthread_mutex_unlock(&self->waiting);
}

static const journal_backend BACKEND = {
    .close = close_journal,
    .append = append,
    .deliver = deliver,
    .end = get_end,
    .due = get_end,
    .find_end = find_end,
    .record_bytes_after = record_bytes_after,
    .release = release,
    .purge = sqlite_journal_purge,
    .open_reader = sqlite_reader_open,
    .close_reader = sqlite_reader_close,
    .read = sqlite_reader_read,
    .open_intake = sqlite_intake_open,
    .close_intake = sqlite_intake_close,
    .commit_intake = sqlite_intake_commit,
};

journal *journal_open(const char *folder, error *err)
{
    sqlite_journal *self = memory_new(1, sizeof *self);
    self->base.backend = &BACKEND;
    self->path = text_format("%s/journal.db", folder);
    self->forced_checkpoint_frames = FORCED_CHECKPOINT_FRAMES;
    pthread_mutex_init(&self->writing, NULL);
    pthread_mutex_init(&self->waiting, NULL);
    pthread_cond_init(&self->grown, NULL);
    pthread_cond_init(&self->purged, NULL);
    if (open_file(self, err))
        return &self->base;
    close_journal(&self->base);
    return NULL;
}
