/* The journal on SQLite, as its own files see it. */
#pragma once

#include "common/sql/sqlite.h"
#include "server/journal/backend.h"

#include <pthread.h>
#include <stdatomic.h>

enum { RECENT_GROUPS = 256 };

typedef struct {
    journal base;
    char *path;

    pthread_mutex_t writing; /* held around any use of these six */
    sql *db;
    buffer encoded;
    journal_position written;
    uint64_t record_bytes; /* written since the start */
    int forced_checkpoint_frames, copied_frames;

    pthread_mutex_t waiting; /* held to move `end`; never during I/O */
    pthread_cond_t grown, purged;
    _Atomic journal_position end, released;
    _Atomic uint64_t record_bytes_through[RECENT_GROUPS]; /* by position, in a ring */

    /* Under `waiting` too. Only the intake can trim, since it must save its marks first. */
    bool has_intake;
    struct purge_request *purge;
} sqlite_journal;

extern const sql_format JOURNAL_FORMAT;

/* Another connection to the file. */
sql *journal_connect(const sqlite_journal *self, error *err);

/* A transaction, which holds `writing`. A failed sync ends the process. */
void journal_begin(sqlite_journal *self);
void journal_write_group(sqlite_journal *self, const journal_entry *entries, size_t count);
bool journal_commit(sqlite_journal *self, error *err);
void journal_abandon(sqlite_journal *self);

/* Copies the WAL into the file and empties it. */
bool journal_empty_wal(sqlite_journal *self, error *err);

/* Makes every later group's position higher than `position`. */
void journal_skip_to(sqlite_journal *self, journal_position position);

/* The back end's calls that other files hold. */
journal_reader *sqlite_reader_open(journal *source, partition_set partitions,
                                   journal_position after, error *err);
void sqlite_reader_close(journal_reader *reader);
journal_result sqlite_reader_read(journal_reader *reader, int64_t wait_us, journal_group *group,
                                  error *err);
intake *sqlite_intake_open(journal *source, error *err);
void sqlite_intake_close(intake *opened);
bool sqlite_intake_commit(intake *opened, const journal_entry *records, size_t count,
                          int64_t now_us, error *err);
bool sqlite_journal_purge(journal *source, error *err);
