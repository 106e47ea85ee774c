#include "server/journal/sqlite/database.h"

#include "common/base/log.h"
#include "common/record/arena.h"

#define UPKEEP_EVERY_US (200 * MILLISECOND_US)
#define SWEEP_MIN_US (2 * SECOND_US)
#define SWEEP_MAX_US (40 * SECOND_US)
#define SWEEP_PER_VEHICLE_US (2 * MILLISECOND_US)

enum {
    TRIM_MAX_GROUPS = 2048, /* in one commit */
    TRIM_MAX_BYTES = 4 << 20,
    TRIM_BESIDE_RECORDS_BYTES = 128
                                << 10, /* more than they add, as vehicles wait for that commit */
    SPARE_PAGES = 1024,                /* free pages beyond these go back to the file system */
};

struct purge_request {
    bool finished, succeeded;
    error *err;
};

typedef struct {
    intake base;
    sqlite_journal *journal;
    journal_position marked, trimmed;
    bool has_spare_pages;
    int64_t upkeep_us;
    struct {
        int64_t started_us;
        journal_position covers; /* the end when it started */
        uint32_t next_vehicle;
    } sweep;
} sqlite_intake;

static bool load_marks(void *context, uint32_t vehicle, uint64_t epoch, buffer *saved)
{
    sqlite_journal *shared = ((sqlite_intake *)context)->journal;
    pthread_mutex_lock(&shared->writing);
    sql_row *row = sql_query(shared->db, "SELECT lanes FROM marks WHERE vehicle = ? AND epoch = ?",
                             sql_int(vehicle), sql_uint(epoch));
    while (sql_next(shared->db, row)) {
        bytes lanes = sql_column_bytes(row, 0);
        buffer_append(saved, lanes.data, lanes.size);
    }
    error ignored; /* the record is counted as deferred, and comes again */
    bool loaded = sql_check(shared->db, &ignored);
    pthread_mutex_unlock(&shared->writing);
    return loaded;
}

static void save_marks(void *context, uint32_t vehicle, uint64_t epoch, bytes saved, bool is_new)
{
    sqlite_journal *shared = ((sqlite_intake *)context)->journal;
    sql_run(shared->db, "INSERT OR REPLACE INTO marks VALUES(?, ?, ?, ?)", sql_int(vehicle),
            sql_uint(epoch), sql_int(shared->written), sql_blob(saved));
    if (is_new)
        sql_run(shared->db,
                "DELETE FROM marks WHERE vehicle = ?1 AND saved_at < (SELECT saved_at FROM marks"
                " WHERE vehicle = ?1 ORDER BY saved_at DESC LIMIT 1 OFFSET ?2)",
                sql_int(vehicle), sql_int(SAVED_EPOCHS - 1));
}

/* Gives the position that it trims through. */
static journal_position trim_groups(sqlite_intake *self, journal_position limit, size_t max_size)
{
    sql *db = self->journal->db;
    journal_position through = limit;
    size_t size = 0, count = 0;
    sql_row *row = sql_query(
        db, "SELECT position, length(entries) FROM groups WHERE position <= ? ORDER BY position",
        sql_int(limit));
    while (sql_next(db, row)) {
        size += (size_t)sql_column_int(row, 1);
        if (size >= max_size || ++count == TRIM_MAX_GROUPS) {
            through = sql_column_int(row, 0);
            sql_end(row);
            break;
        }
    }
    sql_run(db, "DELETE FROM groups WHERE position <= ?", sql_int(through));
    return through;
}

/* Only once the spare pages are most of the file, since it moves the pages at the end. */
static bool shrink_file(sql *db)
{
    int64_t spare = sql_run(db, "PRAGMA freelist_count");
    if (spare <= SPARE_PAGES || spare < sql_run(db, "PRAGMA page_count") / 4 * 3)
        return false;
    for (sql_row *row = sql_query(db, "PRAGMA incremental_vacuum(1024)"); sql_next(db, row);)
        continue;
    return sql_run(db, "PRAGMA freelist_count") < spare;
}

/* Commits the records and the marks that are due, with `marked` as what saved marks then cover. */
static bool commit(sqlite_intake *self, const journal_entry *records, size_t count,
                   journal_position marked, bool tidies, error *err)
{
    sqlite_journal *shared = self->journal;
    journal_position limit = MIN(shared->released, marked), trimmed = self->trimmed;
    bool shrinks = tidies && (limit > trimmed || self->has_spare_pages);
    bool trims = shrinks || (count > 0 && limit > trimmed);
    if (count == 0 && marked == self->marked && !trims && !mark_table_has_due(self->base.marks)) {
        mark_table_commit(self->base.marks);
        return true;
    }
    journal_begin(shared);
    journal_write_group(shared, records, count);
    mark_table_save_due(self->base.marks);
    if (marked != self->marked)
        sql_run(shared->db, "UPDATE progress SET marked = ?", sql_int(marked));
    if (trims)
        trimmed = trim_groups(self, limit,
                              count > 0 ? shared->encoded.size + TRIM_BESIDE_RECORDS_BYTES
                                        : TRIM_MAX_BYTES);
    if (shrinks)
        self->has_spare_pages = shrink_file(shared->db);
    else
        self->has_spare_pages |= trims; /* perhaps */
    if (!journal_commit(shared, err)) {
        mark_table_rollback(self->base.marks);
        return false;
    }
    mark_table_commit(self->base.marks);
    self->marked = marked;
    self->trimmed = trimmed;
    return true;
}

/* Makes the next slice of marks due. Gives what the saved marks cover once those are saved. */
static journal_position sweep_on(sqlite_intake *self, int64_t now_us)
{
    uint32_t span = mark_table_span(self->base.marks);
    int64_t period_us = CLAMP(span * SWEEP_PER_VEHICLE_US, SWEEP_MIN_US, SWEEP_MAX_US);
    int64_t elapsed_us = CLAMP(now_us - self->sweep.started_us, 0, period_us);
    uint32_t reached = MAX((uint32_t)(span * elapsed_us / period_us), self->sweep.next_vehicle);
    mark_table_sweep(self->base.marks, self->sweep.next_vehicle, reached, now_us);
    self->sweep.next_vehicle = reached;
    if (elapsed_us < period_us)
        return self->marked;
    journal_position covered = self->sweep.covers;
    self->sweep.started_us = now_us;
    self->sweep.covers = self->journal->end;
    self->sweep.next_vehicle = 0;
    return covered;
}

static bool save_all_marks(sqlite_intake *self, error *err)
{
    mark_table_sweep(self->base.marks, 0, UINT32_MAX, self->sweep.started_us);
    self->sweep.covers = self->journal->end;
    return commit(self, NULL, 0, self->sweep.covers, true, err);
}

static bool purge(sqlite_intake *self, error *err)
{
    journal_position through = MIN(self->journal->released, self->journal->end);
    bool trimmed = save_all_marks(self, err);
    while (trimmed && (self->trimmed < through || self->has_spare_pages))
        trimmed = commit(self, NULL, 0, self->marked, true, err);
    return trimmed && journal_empty_wal(self->journal, err);
}

static void serve_purge(sqlite_intake *self)
{
    sqlite_journal *shared = self->journal;
    pthread_mutex_lock(&shared->waiting);
    struct purge_request *request = shared->purge;
    pthread_mutex_unlock(&shared->waiting);
    if (!request)
        return;
    request->succeeded = purge(self, request->err);
    pthread_mutex_lock(&shared->waiting);
    request->finished = true;
    shared->purge = NULL;
    pthread_cond_broadcast(&shared->purged);
    pthread_mutex_unlock(&shared->waiting);
}

bool sqlite_intake_commit(intake *opened, const journal_entry *records, size_t count,
                          int64_t now_us, error *err)
{
    sqlite_intake *self = (sqlite_intake *)opened;
    if (now_us < self->upkeep_us)
        return commit(self, records, count, self->marked, false, err);
    if (self->upkeep_us == 0)
        self->sweep.started_us = now_us;
    self->upkeep_us = now_us + UPKEEP_EVERY_US;
    bool committed = commit(self, records, count, sweep_on(self, now_us), true, err);
    serve_purge(self);
    return committed;
}

static bool replay_record(sqlite_intake *self, const journal_entry *entry, arena *scratch,
                          error *err)
{
    arena_clear(scratch);
    ProtobufCAllocator allocator = arena_allocator(scratch);
    Wire__Record *record =
        wire__record__unpack(&allocator, entry->payload.size, entry->payload.data);
    number_run numbers;
    if (!record || !record_numbers(record, &numbers))
        return true;
    if (!mark_table_find(self->base.marks, entry->vehicle,
                         entry->epoch)) { /* too many unsaved epochs */
        mark_table_sweep(self->base.marks, entry->vehicle, entry->vehicle + 1, 0);
        if (!commit(self, NULL, 0, self->marked, false, err))
            return false;
        if (!mark_table_find(self->base.marks, entry->vehicle, entry->epoch))
            return error_set(err, "%s: cannot read the marks", self->journal->path);
    }
    mark_table_add(self->base.marks, entry->vehicle, entry->epoch, record->lane, numbers);
    mark_table_keep(self->base.marks);
    return true;
}

static bool replay_groups(sqlite_intake *self, error *err)
{
    journal_reader *reader = journal_reader_open(&self->journal->base, self->marked, err);
    if (!reader)
        return false;
    arena scratch = {0};
    journal_group group;
    journal_result result = JOURNAL_GROUP;
    bool replayed = true;
    while (replayed && (result = journal_read(reader, 0, &group, err)) == JOURNAL_GROUP)
        for (size_t i = 0; replayed && i < group.count; i++)
            if (group.entries[i].kind == ENTRY_RECORD)
                replayed = replay_record(self, &group.entries[i], &scratch, err);
    arena_free(&scratch);
    journal_reader_close(reader);
    return result == JOURNAL_IDLE;
}

/* Waits for its turn: a purge opens an intake of its own where there is none. */
static void claim_intake(sqlite_journal *shared)
{
    pthread_mutex_lock(&shared->waiting);
    while (shared->has_intake)
        pthread_cond_wait(&shared->purged, &shared->waiting);
    shared->has_intake = true;
    pthread_mutex_unlock(&shared->waiting);
}

static void free_intake(sqlite_intake *self)
{
    sqlite_journal *shared = self->journal;
    mark_table_free(self->base.marks);
    free(self);
    pthread_mutex_lock(&shared->waiting);
    shared->has_intake = false;
    pthread_cond_broadcast(&shared->purged);
    pthread_mutex_unlock(&shared->waiting);
}

static sqlite_intake *open_claimed(sqlite_journal *source, error *err)
{
    sqlite_intake *self = memory_new(1, sizeof *self);
    self->base.backend = source->base.backend;
    self->journal = source;
    self->base.marks = mark_table_new((mark_storage){self, load_marks, save_marks});
    pthread_mutex_lock(&source->writing);
    self->marked = sql_run(source->db, "SELECT marked FROM progress");
    bool has_read = sql_check(source->db, err);
    pthread_mutex_unlock(&source->writing);
    self->sweep.covers = source->end;
    if (has_read && replay_groups(self, err))
        return self;
    free_intake(self);
    return NULL;
}

intake *sqlite_intake_open(journal *source, error *err)
{
    claim_intake((sqlite_journal *)source);
    return (intake *)open_claimed((sqlite_journal *)source, err);
}

void sqlite_intake_close(intake *opened)
{
    sqlite_intake *self = (sqlite_intake *)opened;
    mark_table_rollback(self->base.marks);
    error err;
    if (!save_all_marks(self, &err))
        log_warning("%s; the next start rebuilds the marks", err.text);
    free_intake(self);
}

bool sqlite_journal_purge(journal *source, error *err)
{
    sqlite_journal *self = (sqlite_journal *)source;
    struct purge_request request = {.err = err};
    pthread_mutex_lock(&self->waiting);
    while (self->has_intake && !request.finished) {
        if (!self->purge)
            self->purge = &request;
        pthread_cond_wait(&self->purged, &self->waiting);
    }
    if (self->purge == &request)
        self->purge = NULL;
    if (!request.finished)
        self->has_intake = true;
    pthread_mutex_unlock(&self->waiting);
    if (request.finished)
        return request.succeeded;
    sqlite_intake *own = open_claimed(self, err);
    bool purged = own && purge(own, err);
    intake_close((intake *)own);
    return purged;
}
