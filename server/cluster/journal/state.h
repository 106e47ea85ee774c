/* A cluster's journal, as its own files see it. */
#pragma once

#include "server/cluster/journal/journal.h"
#include "server/journal/backend.h"

#include <pthread.h>

typedef struct {
    journal base;
    const engines *links;
    bus_counters *counters;
    _Atomic int64_t *intake_bytes_per_s;
    publisher *publisher;
    pthread_mutex_t delivering; /* so that posts queue here, and not with a connection each */
} shared_journal;

/* Also commits the transaction that `db` is in, if any. */
bool shared_journal_commit(shared_journal *self, sql *db, const journal_entry *entries,
                           size_t count, error *err);

journal_reader *shared_reader_open(journal *source, partition_set partitions,
                                   journal_position after, error *err);
void shared_reader_close(journal_reader *reader);
journal_result shared_reader_read(journal_reader *reader, int64_t wait_us, journal_group *group,
                                  error *err);

intake *shared_intake_open(journal *source, error *err);
void shared_intake_close(intake *opened);
bool shared_intake_commit(intake *opened, const journal_entry *records, size_t count,
                          int64_t now_us, error *err);
