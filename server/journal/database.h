/* The journal on SQLite, as its own files see it. */
#pragma once

#include "common/sql/sqlite.h"
#include "server/journal/journal.h"

#include <pthread.h>
#include <stdatomic.h>

enum { RECENT_GROUPS = 256 };

struct journal {
    char *path;

    pthread_mutex_t writing; /* held around any use of these five */
    sql *db;
    buffer encoded;
    journal_position written;
    uint64_t record_bytes; /* written since the start */
    int forced_checkpoint_frames;

    pthread_mutex_t waiting; /* held to move `end`; never during I/O */
    pthread_cond_t grown, purged;
    _Atomic journal_position end, released;
    _Atomic uint64_t record_bytes_through[RECENT_GROUPS]; /* by position, in a ring */

    /* Under `waiting` too. Only the intake can trim, since it must save its marks first. */
    bool has_intake;
    struct purge_request *purge;
};

/* Another connection to the file. */
sql *journal_connect(const journal *self, error *err);

/* A transaction, which holds `writing`. A failed sync ends the process. */
void journal_begin(journal *self);
void journal_write_group(journal *self, const journal_entry *entries, size_t count);
bool journal_commit(journal *self, error *err);
void journal_abandon(journal *self);

/* Copies the WAL into the file and empties it. */
bool journal_empty_wal(journal *self, error *err);

/* Makes every later group's position higher than `position`. */
void journal_skip_to(journal *self, journal_position position);
