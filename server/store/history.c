/* DIR/history.db: its schema and transactions, catalogs and checkpoints. */
#include "server/store/history_db.h"
#include "server/store/learned.h"
#include "server/store/results_schema.h"

#include <sys/stat.h>

/* Free pages are soon used again, so some stay: so many, or that share of the file. */
enum { SPARE_PAGES = 16, SPARE_SHARE = 16 };

static const char SCHEMA[] =
    "CREATE TABLE progress(part INTEGER PRIMARY KEY, covered INTEGER NOT NULL);"
    "WITH RECURSIVE parts(part) AS (SELECT 0 UNION ALL SELECT part + 1 FROM parts WHERE part < 63)"
    "  INSERT INTO progress SELECT part, 0 FROM parts;"
    "CREATE TABLE catalogs(hash BLOB NOT NULL UNIQUE, item BLOB NOT NULL);"
    "CREATE TABLE vehicles(vehicle INTEGER PRIMARY KEY, position INTEGER NOT NULL,"
    "  state BLOB NOT NULL);"

    "CREATE TABLE lanes(vehicle INTEGER, epoch INTEGER, lane INTEGER, source INTEGER NOT NULL,"
    "  received_us INTEGER NOT NULL, queued_us INTEGER, state BLOB NOT NULL,"
    "  PRIMARY KEY(vehicle, epoch, lane)) WITHOUT ROWID;"
    "CREATE INDEX lanes_queued ON lanes(queued_us) WHERE queued_us IS NOT NULL;"
    "CREATE INDEX lanes_resting ON lanes(received_us) WHERE queued_us IS NULL;"
    "CREATE TABLE clocks(vehicle INTEGER, boot INTEGER, offset_us INTEGER NOT NULL,"
    "  received_us INTEGER NOT NULL, PRIMARY KEY(vehicle, boot)) WITHOUT ROWID;"
    "CREATE INDEX clocks_by_receipt ON clocks(received_us);"

    "CREATE TABLE chains(vehicle INTEGER, epoch INTEGER, lane INTEGER, first INTEGER,"
    "  source INTEGER, kind INTEGER, count INTEGER, readable INTEGER, broken INTEGER,"
    "  samples INTEGER, boot INTEGER, offset_us INTEGER, from_us INTEGER, to_us INTEGER,"
    "  received_us INTEGER, records BLOB NOT NULL, UNIQUE(vehicle, epoch, lane, first));"
    "CREATE INDEX chains_by_time ON chains(vehicle, kind, from_us, epoch, lane, first);"
    "CREATE INDEX chains_by_receipt ON chains(kind, received_us);"
    "CREATE INDEX chains_waiting ON chains(vehicle, from_us) WHERE count > readable AND NOT broken;"

    /* Contents have a table of their own, so that listing segments reads few pages. */
    "CREATE TABLE segments(vehicle INTEGER, from_us INTEGER, id INTEGER, to_us INTEGER,"
    "  epoch INTEGER, source INTEGER, catalog BLOB, samples INTEGER, received_us INTEGER,"
    "  PRIMARY KEY(vehicle, from_us, id)) WITHOUT ROWID;"
    "CREATE UNIQUE INDEX segments_by_id ON segments(id);"
    "CREATE INDEX segments_by_receipt ON segments(received_us);"
    "CREATE TABLE contents(id INTEGER PRIMARY KEY AUTOINCREMENT, content BLOB NOT NULL);"
    "CREATE TRIGGER segment_deleted AFTER DELETE ON segments"
    "  BEGIN DELETE FROM contents WHERE id = old.id; END;"

    "CREATE TABLE events(vehicle INTEGER, time_us INTEGER, id INTEGER, source INTEGER,"
    "  received_us INTEGER, body BLOB NOT NULL, UNIQUE(vehicle, time_us, id, source));"
    "CREATE INDEX events_by_receipt ON events(received_us);"
    "CREATE TABLE retractions(vehicle INTEGER, time_us INTEGER, id INTEGER, count INTEGER,"
    "  received_us INTEGER, UNIQUE(vehicle, time_us, id));"
    "CREATE INDEX retractions_by_receipt ON retractions(received_us);"

    "CREATE TABLE quality_labels(kind INTEGER, key INTEGER, name TEXT NOT NULL,"
    "  version TEXT NOT NULL, PRIMARY KEY(kind, key)) WITHOUT ROWID;"
    "CREATE TABLE quality_sheets(minute INTEGER, vehicle INTEGER, received_us INTEGER,"
    "  content BLOB NOT NULL, UNIQUE(minute, vehicle));"
    "CREATE INDEX quality_sheets_by_vehicle ON quality_sheets(vehicle, minute);"
    "CREATE INDEX quality_sheets_by_receipt ON quality_sheets(received_us);"
    "CREATE TABLE quality_rollups(span INTEGER, cohort INTEGER, minute INTEGER,"
    "  received_us INTEGER, content BLOB NOT NULL, UNIQUE(span, cohort, minute));"
    "CREATE INDEX quality_rollups_by_receipt ON quality_rollups(span, received_us);"
    "CREATE TABLE quality_alerts(signal TEXT, version TEXT, first_minute INTEGER,"
    "  last_minute INTEGER, model TEXT, version_before TEXT, invalid_share REAL, usual_share REAL,"
    "  received_us INTEGER, UNIQUE(signal, version, first_minute));"
    "CREATE TABLE versions(vehicle INTEGER, kind INTEGER, time_us INTEGER, version TEXT,"
    "  received_us INTEGER, UNIQUE(vehicle, kind, time_us, version));"
    "CREATE INDEX versions_by_receipt ON versions(received_us);"

    /* clang-format off */
    RESULTS_SCHEMA LEARNED_SCHEMA
    /* clang-format on */

    "CREATE TABLE duty(vehicle INTEGER, time_us INTEGER, event_id INTEGER, is_on INTEGER NOT NULL,"
    "  driver TEXT NOT NULL COLLATE NOCASE, PRIMARY KEY(vehicle, time_us, event_id)) WITHOUT ROWID;"
    "CREATE INDEX duty_by_driver ON duty(driver);"
    "CREATE TRIGGER duty_deleted AFTER DELETE ON events BEGIN DELETE FROM duty"
    "  WHERE vehicle = old.vehicle AND time_us = old.time_us AND event_id = old.id; END;"
    "CREATE TABLE withholding(vehicle INTEGER PRIMARY KEY);"
    "CREATE TABLE unknown(vehicle INTEGER, epoch INTEGER, source INTEGER, kind INTEGER,"
    "  received_us INTEGER, payload BLOB NOT NULL);"
    "CREATE INDEX unknown_by_receipt ON unknown(received_us);";

#define PRAGMAS                                                                                    \
    "PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 33554432;"                             \
    "PRAGMA wal_autocheckpoint = 16384"

history *history_open(const char *folder, error *err)
{
    history *self = memory_new(1, sizeof *self);
    self->path = text_format("%s/history.db", folder);
    struct stat status;
    bool is_new = stat(self->path, &status) != 0 || status.st_size == 0;
    const sql_format format = {
        .name = "history",
        .application_id = 0x43764869, /* "CvHi" */
        .version = 1,
        .schema = SCHEMA,
        .pragmas = is_new ? "PRAGMA auto_vacuum = INCREMENTAL;" PRAGMAS : PRAGMAS,
    };
    self->db = sql_open(self->path, &format, NULL, err);
    if (self->db)
        return self;
    history_close(self);
    return NULL;
}

void history_close(history *self)
{
    if (!self)
        return;
    sql_close(self->db);
    free(self->path);
    free(self);
}

bool history_has_failed(history *self)
{
    error latest;
    if (!sql_check(self->db, &latest) && !self->failed) {
        self->failed = true;
        self->failure = latest;
    }
    return self->failed;
}

void history_report_damage(history *self, const char *what)
{
    if (!history_has_failed(self))
        error_format(&self->failure, "%s: %s is damaged", self->path, what);
    self->failed = true;
}

bool history_check(history *self, error *err)
{
    if (!history_has_failed(self))
        return true;
    *err = self->failure;
    self->failed = false;
    return false;
}

void history_begin(history *self)
{
    sql_begin(self->db);
}

void history_begin_read(history *self)
{
    sql_begin_read(self->db);
}

bool history_in_transaction(history *self)
{
    return !sqlite3_get_autocommit(sql_handle(self->db));
}

bool history_commit(history *self, error *err)
{
    if (history_check(self, err))
        return sql_commit(self->db, err);
    sql_rollback(self->db);
    return false;
}

void history_rollback(history *self)
{
    sql_rollback(self->db);
    self->failed = false;
}

bool history_take_blob(history *self, sql_row *row, buffer *blob)
{
    buffer_clear(blob);
    if (!sql_next(self->db, row))
        return false;
    bytes content = sql_column_bytes(row, 0);
    buffer_append(blob, content.data, content.size);
    sql_end(row);
    return true;
}

size_t history_changes(history *self)
{
    return history_has_failed(self) ? 0 : (size_t)sqlite3_changes(sql_handle(self->db));
}

void history_put_catalog(history *self, const content_hash *hash, bytes item)
{
    sql_run(self->db, "INSERT OR IGNORE INTO catalogs VALUES(?, ?)", sql_blob(hash_view(hash)),
            sql_blob(item));
}

bool history_get_catalog(history *self, const content_hash *hash, buffer *item)
{
    return history_take_blob(
        self,
        sql_query(self->db, "SELECT item FROM catalogs WHERE hash = ?", sql_blob(hash_view(hash))),
        item);
}

void history_list_catalogs(history *self, hash_list *hashes)
{
    content_hash hash;
    for (sql_row *row = sql_query(self->db, "SELECT hash FROM catalogs"); sql_next(self->db, row);)
        if (hash_from(sql_column_bytes(row, 0), &hash))
            array_push(hashes, hash);
}

int64_t history_covered(history *self, partition_set partitions)
{
    return sql_run(self->db, "SELECT min(covered) FROM progress WHERE (? >> part) & 1 = 1",
                   sql_uint(partitions));
}

void history_set_covered(history *self, partition_set partitions, int64_t position)
{
    sql_run(self->db,
            "UPDATE progress SET covered = ?1 WHERE (?2 >> part) & 1 = 1 AND covered < ?1",
            sql_int(position), sql_uint(partitions));
}

int64_t history_highest_position(history *self)
{
    return sql_run(self->db, "SELECT max(position) FROM vehicles");
}

void history_put_vehicle(history *self, uint32_t vehicle, int64_t position, bytes state)
{
    sql_run(self->db, "INSERT OR REPLACE INTO vehicles VALUES(?, ?, ?)", sql_int(vehicle),
            sql_int(position), sql_blob(state));
}

int64_t history_get_vehicle(history *self, uint32_t vehicle, buffer *state)
{
    sql_row *row =
        sql_query(self->db, "SELECT state FROM vehicles WHERE vehicle = ?", sql_int(vehicle));
    if (!history_take_blob(self, row, state))
        return 0;
    return sql_run(self->db, "SELECT position FROM vehicles WHERE vehicle = ?", sql_int(vehicle));
}

void history_put_lane(history *self, const lane_name *name, int64_t received_us, bytes state)
{
    sql_run(self->db,
            "INSERT INTO lanes VALUES(?1, ?2, ?3, ?4, ?5, ?5, ?6) ON CONFLICT DO UPDATE"
            " SET received_us = ?5, queued_us = ifnull(queued_us, ?5), state = ?6",
            LANE_KEY(name), sql_uint(name->source), sql_int(received_us), sql_blob(state));
}

bool history_get_lane(history *self, const lane_name *name, buffer *state)
{
    sql_row *row =
        sql_query(self->db, "SELECT state FROM lanes WHERE vehicle = ? AND epoch = ? AND lane = ?",
                  LANE_KEY(name));
    return history_take_blob(self, row, state);
}

void history_put_clock(history *self, const boot_clock *clock, int64_t received_us)
{
    sql_run(self->db, "INSERT OR IGNORE INTO clocks VALUES(?, ?, ?, ?)", sql_int(clock->vehicle),
            sql_uint(clock->boot), sql_int(clock->offset_us), sql_int(received_us));
}

bool history_get_clock(history *self, boot_clock *clock)
{
    sql_row *row =
        sql_query(self->db, "SELECT offset_us FROM clocks WHERE vehicle = ? AND boot = ?",
                  sql_int(clock->vehicle), sql_uint(clock->boot));
    if (!sql_next(self->db, row))
        return false;
    clock->offset_us = sql_column_int(row, 0);
    sql_end(row);
    return true;
}

void history_put_unknown(history *self, const lane_name *from, int kind, int64_t received_us,
                         bytes payload)
{
    sql_run(self->db, "INSERT INTO unknown VALUES(?, ?, ?, ?, ?, ?)", sql_int(from->vehicle),
            sql_uint(from->epoch), sql_uint(from->source), sql_int(kind), sql_int(received_us),
            sql_blob(payload));
}

void history_fold_log(history *self)
{
    sql_run(self->db, "PRAGMA wal_checkpoint(PASSIVE)");
}

bool history_shrink(history *self, bool fully)
{
    int64_t spare = sql_run(self->db, "PRAGMA freelist_count");
    int64_t kept = MAX(SPARE_PAGES, sql_run(self->db, "PRAGMA page_count") / SPARE_SHARE);
    if (spare <= (fully ? 0 : kept))
        return false;
    for (sql_row *row = sql_query(self->db, "PRAGMA incremental_vacuum(1024)");
         sql_next(self->db, row);)
        continue;
    /* The file gets shorter only at a checkpoint. */
    sql_run(self->db, "PRAGMA wal_checkpoint(TRUNCATE)");
    return sql_run(self->db, "PRAGMA freelist_count") < spare;
}

bool history_scrub(history *self, error *err)
{
    while (history_shrink(self, true))
        continue;
    bool is_busy = sql_run(self->db, "PRAGMA wal_checkpoint(TRUNCATE)");
    return history_check(self, err) && (!is_busy || error_set(err, "%s: it is busy", self->path));
}

int64_t history_size(history *self)
{
    return (sql_run(self->db, "PRAGMA page_count") - sql_run(self->db, "PRAGMA freelist_count")) *
           sql_run(self->db, "PRAGMA page_size");
}
