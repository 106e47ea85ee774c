/* Each read copies one group out and ends its snapshot, so no reader holds up a checkpoint. */
#include "server/journal/sqlite/database.h"

#include "common/base/log.h"
#include "common/base/wait.h"
#include "server/journal/group.h"

#include <inttypes.h>

typedef struct {
    journal_reader base;
    sqlite_journal *journal;
    sql *db;
    journal_position position;
    buffer encoded;
    entry_list entries;
} sqlite_reader;

journal_reader *sqlite_reader_open(journal *source, partition_set partitions,
                                   journal_position after, error *err)
{
    (void)partitions;
    sqlite_journal *self = (sqlite_journal *)source;
    sql *db = journal_connect(self, err);
    if (!db)
        return NULL;
    if (after > self->end) {
        log_warning("%s is older than the rest of the data; going on from position %" PRId64,
                    self->path, after);
        journal_skip_to(self, after);
    }
    return memory_copy(&(sqlite_reader){{source->backend}, self, db, after}, sizeof(sqlite_reader));
}

void sqlite_reader_close(journal_reader *reader)
{
    sqlite_reader *self = (sqlite_reader *)reader;
    sql_close(self->db);
    buffer_free(&self->encoded);
    free(self->entries.items);
    free(self);
}

static void wait_for_group(const sqlite_reader *self, int64_t wait_us)
{
    sqlite_journal *shared = self->journal;
    int64_t deadline_us = clock_boot_us() + wait_us;
    pthread_mutex_lock(&shared->waiting);
    for (; wait_us > 0 && shared->end <= self->position; wait_us = deadline_us - clock_boot_us())
        wait_on(&shared->grown, &shared->waiting, wait_us);
    pthread_mutex_unlock(&shared->waiting);
}

/* Gives the next group's position, or 0. */
static journal_position fetch_group(sqlite_reader *self, journal_position end)
{
    sql_row *row = sql_query(self->db,
                             "SELECT position, entries FROM groups WHERE position > ?"
                             " AND position <= ? ORDER BY position LIMIT 1",
                             sql_int(self->position), sql_int(end));
    if (!sql_next(self->db, row))
        return 0;
    journal_position position = sql_column_int(row, 0);
    bytes encoded = sql_column_bytes(row, 1);
    buffer_clear(&self->encoded);
    buffer_append(&self->encoded, encoded.data, encoded.size);
    sql_end(row);
    return position;
}

journal_result sqlite_reader_read(journal_reader *reader, int64_t wait_us, journal_group *group,
                                  error *err)
{
    sqlite_reader *self = (sqlite_reader *)reader;
    if (wait_us > 0 && self->journal->end <= self->position)
        wait_for_group(self, wait_us);
    journal_position end = self->journal->end;
    if (end <= self->position)
        return JOURNAL_IDLE;
    journal_position position = fetch_group(self, end);
    if (!sql_check(self->db, err))
        return JOURNAL_FAILED;
    if (position == 0) {
        self->position = end;
        return JOURNAL_IDLE;
    }
    if (!group_decode(buffer_bytes(&self->encoded), &self->entries)) {
        error_format(err, "%s: group %" PRId64 " is damaged, or of a newer format",
                     self->journal->path, position);
        return JOURNAL_FAILED;
    }
    self->position = position;
    *group = (journal_group){position, self->entries.items, self->entries.count};
    return JOURNAL_GROUP;
}
