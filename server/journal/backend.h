/* What a back end provides to journal.h, intake.h and receipts.h: sqlite/, or in a cluster
 * server/cluster/journal. Its journal, its reader and its intake start with these structs.
 */
#pragma once

#include "server/journal/group.h"
#include "server/journal/intake.h"
#include "server/journal/receipts.h"

typedef struct {
    void (*close)(journal *self);
    bool (*append)(journal *self, const journal_entry *entries, size_t count, error *err);
    bool (*deliver)(journal *self, delivery *deliveries, size_t count, const journal_entry *entries,
                    int64_t now_us, error *err);
    journal_position (*end)(journal *self);
    journal_position (*due)(journal *self);
    bool (*find_end)(journal *self, journal_position *end, error *err);
    uint64_t (*record_bytes_after)(journal *self, journal_position after);
    void (*release)(journal *self, journal_position through);
    bool (*purge)(journal *self, error *err);

    journal_reader *(*open_reader)(journal *self, partition_set partitions, journal_position after,
                                   error *err);
    void (*close_reader)(journal_reader *self);
    journal_result (*read)(journal_reader *self, int64_t wait_us, journal_group *group, error *err);

    intake *(*open_intake)(journal *self, error *err);
    void (*close_intake)(intake *self);
    bool (*commit_intake)(intake *self, const journal_entry *records, size_t count, int64_t now_us,
                          error *err);
} journal_backend;

struct journal {
    const journal_backend *backend;
};

struct journal_reader {
    const journal_backend *backend;
};

struct intake {
    const journal_backend *backend;
    mark_table *marks;
};

struct sql;

/* In a transaction on a database with the table `receipts`. Sets each outcome, and appends the
 * entries of the new deliveries. False if one has a conflict: then roll back. */
bool receipts_sift(struct sql *db, delivery *deliveries, size_t count, const journal_entry *entries,
                   int64_t now_us, entry_list *fresh);
