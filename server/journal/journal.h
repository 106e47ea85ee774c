/* The journal: everything the server has accepted, in order, synced before it is acknowledged.
 *
 * Entries are committed in groups, one blob each. Pipelines read it at their own pace, live and
 * after a restart alike, so none can hold up ingest. A record is in it at most once, except in a
 * cluster, where pipelines drop what a second gateway has taken again.
 */
#pragma once

#include "common/base/buffer.h"
#include "server/journal/partition.h"

typedef struct journal journal;
typedef struct journal_reader journal_reader;

/* A group's place. Grows from 1, and is never used twice; 0 is before all. */
typedef int64_t journal_position;

/* On disk: never renumbered. A reader skips kinds that it does not know. */
typedef enum {
    ENTRY_RECORD = 1,  /* a Record from the vehicle, checked only for its name and size */
    ENTRY_IMPORT = 2,  /* what came over HTTP; see server/stream */
    ENTRY_POSTED = 3,  /* from a phone or a dispatch system; see server/stream/posted.h */
    ENTRY_PRIVACY = 4, /* see server/stream/privacy_order.h */
} entry_kind;

typedef struct {
    entry_kind kind;
    uint32_t vehicle;
    uint64_t epoch;
    int64_t received_us;
    bytes payload;
} journal_entry;

/* Opens FOLDER/journal.db. */
journal *journal_open(const char *folder, error *err);
/* Takes NULL. */
void journal_close(journal *self);

/* Commits the entries as one group, and returns once that is synced. From any thread. A failed
 * sync ends the process. Vehicles' records come through intake.h instead, which keeps their marks.
 */
bool journal_append(journal *self, const journal_entry *entries, size_t count, error *err);

/* The last group that is known to be synced. From any thread, like the next two. */
journal_position journal_end(journal *self);
/* The last group that a reader has by now if it keeps up: in a cluster, they take a while. */
journal_position journal_due(journal *self);
/* Covers all that any node has acknowledged, and so may have to ask. */
bool journal_find_end(journal *self, journal_position *end, error *err);

/* The bytes of vehicles' records in the groups after that one, as far as the last few seconds go.
 * From any thread. */
uint64_t journal_record_bytes_after(journal *self, journal_position after);

/* No pipeline needs the groups up to `through` any more. From any thread; the intake trims them
 * later. */
void journal_release(journal *self, journal_position through);

/* Trims all that is released before it returns, and leaves none of its bytes in the files. From
 * any thread but the intake's. */
bool journal_purge(journal *self, error *err);

/* For one thread. Starts with the first group after `after` that is still there. */
journal_reader *journal_reader_open(journal *self, journal_position after, error *err);
/* The same, but it may leave out other partitions' entries. */
journal_reader *journal_reader_open_for(journal *self, partition_set partitions,
                                        journal_position after, error *err);
void journal_reader_close(journal_reader *self);

typedef struct {
    journal_position position;
    const journal_entry *entries; /* valid until the next read */
    size_t count;
} journal_group;

typedef enum { JOURNAL_GROUP, JOURNAL_IDLE, JOURNAL_FAILED } journal_result;

/* The next group, waiting up to `wait_us` for one. */
journal_result journal_read(journal_reader *self, int64_t wait_us, journal_group *group,
                            error *err);
