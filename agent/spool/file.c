/* The spool's file: its format, and what happens to one that is damaged, newer, or not ours. */
#include "agent/spool/spool_state.h"

#include "common/base/log.h"
#include "common/sql/settle.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>
#include <zlib.h>

/* Small pages, because each commit writes whole ones to flash. */
static const sql_format FORMAT = {
    .name = "spool",
    .application_id = 0x43565350,
    .version = 1,
    .pragmas = "PRAGMA page_size = 1024; PRAGMA cache_size = -256; PRAGMA locking_mode = EXCLUSIVE",
    .schema = "CREATE TABLE streams (key INTEGER PRIMARY KEY, epoch, lane, mark, released);"
              "CREATE TABLE records (id INTEGER PRIMARY KEY, count, back, items, kind, crc, body);"
              "CREATE TABLE catalogs (hash BLOB PRIMARY KEY, item);"
              "CREATE TABLE uses (epoch, hash, PRIMARY KEY (epoch, hash)) WITHOUT ROWID;"
              "CREATE TABLE delivered (id INTEGER PRIMARY KEY, epoch, lane, last, before_us);"
              "CREATE TABLE notes (name TEXT PRIMARY KEY, value) WITHOUT ROWID;",
};

uint32_t spool_checksum(int64_t id, bytes body)
{
    return (uint32_t)crc32((uint32_t)id, body.data ? body.data : (const uint8_t *)"",
                           (uInt)body.size);
}

static uint64_t log_pages(const spool *self)
{
    return (uint64_t)CLAMP(self->settings.max_size / 8 / SPOOL_PAGE_SIZE, 8, 1024);
}

uint64_t spool_limit(const spool *self)
{
    uint64_t limit = (uint64_t)self->settings.max_size - 2 * log_pages(self) * SPOOL_PAGE_SIZE;
    if (self->disk_limit)
        limit = MIN(limit, self->disk_limit);
    /* Catalogs cannot be shed, and must not crowd out every record. */
    return MAX(limit, self->catalog_bytes + UINT64_C(48) * SPOOL_PAGE_SIZE);
}

void spool_measure(spool *self)
{
    int64_t pages =
        sql_run(self->db, "PRAGMA page_count") - sql_run(self->db, "PRAGMA freelist_count");
    self->used_bytes = (uint64_t)pages * SPOOL_PAGE_SIZE;
}

/* Moves the file and its log to PATH.suffix, in place of any that is there. */
static bool set_aside(spool *self, const char *suffix, const char *type, const char *why,
                      error *err)
{
    const char *path = self->settings.path;
    sql_close(self->db);
    self->db = NULL;
    char *aside = text_format("%s.%s", path, suffix);
    char *log = text_format("%s-wal", path), *log_aside = text_format("%s-wal", aside);
    unlink(log_aside);
    rename(log, log_aside);
    bool ok = rename(path, aside) == 0 || error_errno(err, "%s: cannot set it aside", path);
    if (ok) {
        char *detail = text_format("%s; set aside as %s", why, aside);
        spool_report(self, type, detail);
        free(detail);
    }
    free(aside);
    free(log);
    free(log_aside);
    return ok;
}

static bool is_damage(int status)
{
    return status == SQLITE_CORRUPT || status == SQLITE_NOTADB;
}

static bool open_database(spool *self, int *status, error *err)
{
    *status = SQLITE_IOERR;
    if (sql_settle(self->settings.path, err))
        self->db = sql_open(self->settings.path, &FORMAT, status, err);
    if (!self->db)
        return false;
    sqlite3_wal_autocheckpoint(sql_handle(self->db), (int)log_pages(self));
    char *cap =
        text_format("PRAGMA journal_size_limit = %d", (int)log_pages(self) * 2 * SPOOL_PAGE_SIZE);
    sqlite3_exec(sql_handle(self->db), cap, NULL, NULL, NULL);
    free(cap);
    /* The small tables only: damage among the records shows when they are read. */
    self->catalog_bytes = (uint64_t)sql_run(self->db, "SELECT total(length(item)) FROM catalogs");
    sql_run(self->db, "SELECT (SELECT total(mark) FROM streams), (SELECT total(epoch) FROM uses),"
                      " (SELECT max(id) FROM records)");
    spool_load_notes(self);
    spool_measure(self);
    if (sql_check(self->db, err))
        return true;
    *status = sql_last_status(self->db);
    sql_close(self->db);
    self->db = NULL;
    return false;
}

/* A gateway that was moved must not give one vehicle's drives to another. */
static bool claim_for_vehicle(spool *self, error *err)
{
    buffer owner = {0};
    spool_read_note(self, "vehicle", &owner);
    bool ok = true, same = strcmp(buffer_text(&owner), self->settings.vehicle) == 0;
    if (!same && owner.size && sql_run(self->db, "SELECT EXISTS (SELECT 1 FROM records)")) {
        content_hash hash = hash_bytes(buffer_bytes(&owner));
        char suffix[HASH_TEXT_SIZE];
        hex_format((bytes){hash.data, 4}, suffix);
        char *why = text_format("the spool holds records of vehicle %s", buffer_text(&owner));
        int status = 0;
        ok =
            set_aside(self, suffix, "spool_foreign", why, err) && open_database(self, &status, err);
        free(why);
    }
    if (ok && !sql_check(self->db, err)) { /* it may be another's all the same */
        sql_close(self->db);
        self->db = NULL;
        self->disk_refuses = true;
        ok = false;
    }
    if (ok && !same)
        spool_set_note(self, "vehicle", bytes_of_text(self->settings.vehicle));
    buffer_free(&owner);
    return ok;
}

/* A newer one is what a rollback of the agent finds, and it must not keep the vehicle silent. */
static bool set_aside_unreadable(spool *self, int status, error *err)
{
    error why = *err;
    if (status == SQLITE_FORMAT)
        return set_aside(self, "newer", "spool_newer", why.text, err);
    return is_damage(status) && set_aside(self, "damaged", "spool_damaged", why.text, err);
}

/* Opens the file, or a new one in place of one that cannot be read. */
static bool open_file(spool *self, error *err)
{
    int status = 0;
    if (!open_database(self, &status, err)) {
        if (!set_aside_unreadable(self, status, err) || !open_database(self, &status, err)) {
            self->disk_refuses = status == SQLITE_FULL || status == SQLITE_IOERR;
            return false;
        }
    }
    return claim_for_vehicle(self, err);
}

static void read_streams(spool *self)
{
    sql_row *row = sql_query(
        self->db,
        "SELECT key, epoch, lane, mark, released,"
        " (SELECT min(id) FROM records WHERE id > key << 40 AND id < (key + 1) << 40),"
        " (SELECT id + count - 1 FROM records WHERE id > key << 40 AND id < (key + 1) << 40"
        "  ORDER BY id DESC LIMIT 1) FROM streams ORDER BY key");
    while (sql_next(self->db, row)) {
        spool_stream stream = {
            .key = sql_column_int(row, 0),
            .id = {sql_column_uint(row, 1), (Wire__Lane)sql_column_int32(row, 2)},
            .mark = sql_column_uint(row, 3),
            .sent = sql_column_uint(row, 4),
        };
        uint64_t first = row_number(sql_column_int(row, 5));
        stream.released = stream.sent;
        stream.deleted = first ? MIN(first - 1, stream.mark) : stream.mark;
        stream.last = MAX(row_number(sql_column_int(row, 6)), stream.mark);
        stream.changed = stream.mark == stream.last;
        array_push(&self->streams, stream);
    }
}

void spool_recover(spool *self, const error *failure)
{
    self->errors++;
    error err;
    if (!self->db || !is_damage(sql_last_status(self->db)) ||
        !set_aside(self, "damaged", "spool_damaged", failure->text, &err))
        return;
    /* The new file starts with what is known here, so that the server is told what is gone. */
    self->saved_catalogs = 0;
    for (size_t i = 0; i < self->streams.count; i++)
        self->streams.items[i].changed = self->streams.items[i].cut = true;
    if (!open_file(self, &err))
        log_error("%s", err.text);
}

/* A file of its own, since the spool's may be set aside. */
static bool take_lock(spool *self, error *err)
{
    char *path = text_format("%s.lock", self->settings.path);
    if (self->lock < 0)
        self->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    /* A worn card turns read-only. A missing folder or permission is for the user to mend. */
    self->disk_refuses =
        self->lock < 0 && (errno == EROFS || errno == ENOSPC || errno == EDQUOT || errno == EIO);
    free(path);
    if (self->lock < 0)
        return error_errno(err, "%s: cannot create the spool", self->settings.path);
    return flock(self->lock, LOCK_EX | LOCK_NB) == 0 ||
           error_set(err, "%s: another agent is using this spool", self->settings.path);
}

/* Puts the file's streams before this epoch's, whose keys move up past them. Nothing may be written
 * until all are known, or it would take the place of their records. */
static bool join_streams(spool *self, error *err)
{
    spool_stream own[OWN_LANES];
    memcpy(own, self->streams.items, sizeof own);
    self->streams.count = 0;
    read_streams(self);
    bool is_whole = sql_check(self->db, err);
    self->knows_streams = is_whole || is_damage(sql_last_status(self->db));
    if (!self->knows_streams)
        self->streams.count = 0;
    int64_t shift = self->streams.count ? self->streams.items[self->streams.count - 1].key : 0;
    for (size_t i = 0; i < self->rows.count; i++)
        self->rows.items[i].key += shift;
    for (size_t lane = 0; lane < OWN_LANES; lane++) {
        own[lane].key += shift;
        array_push(&self->streams, own[lane]);
    }
    if (!is_whole)
        spool_recover(self, err);
    self->disk_refuses = !self->knows_streams || !self->db;
    return !self->disk_refuses;
}

bool spool_attach(spool *self, error *err)
{
    if (!self->db && !(take_lock(self, err) && open_file(self, err)))
        return false;
    if (self->knows_streams || join_streams(self, err))
        return true;
    sql_close(self->db);
    self->db = NULL;
    return false;
}
