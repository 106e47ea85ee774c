/* Each read copies one group out and ends its snapshot, so no reader holds up a checkpoint. */
#include "server/journal/database.h"

#include "common/base/log.h"
#include "common/base/wait.h"
#include "server/journal/group.h"

#include <inttypes.h>

struct journal_reader {
    journal *journal;
    sql *db;
    journal_position position;
    buffer encoded;
    entry_list entries;
};

journal_reader *journal_reader_open(journal *self, journal_position after, error *err)
{
    sql *db = journal_connect(self, err);
    if (!db)
        return NULL;
    if (after > self->end) {
        log_warning("%s is older than the rest of the data; going on from position %" PRId64,
                    self->path, after);
        journal_skip_to(self, after);
    }
    journal_reader *reader = memory_new(1, sizeof *reader);
    *reader = (journal_reader){.journal = self, .db = db, .position = after};
    return reader;
}

void journal_reader_close(journal_reader *self)
{
    if (!self)
        return;
    sql_close(self->db);
    buffer_free(&self->encoded);
    free(self->entries.items);
    free(self);
}

static void wait_for_group(const journal_reader *self, int64_t wait_us)
{
    journal *shared = self->journal;
    int64_t deadline_us = clock_boot_us() + wait_us;
    pthread_mutex_lock(&shared->waiting);
    for (; wait_us > 0 && shared->end <= self->position; wait_us = deadline_us - clock_boot_us())
        wait_on(&shared->grown, &shared->waiting, wait_us);
    pthread_mutex_unlock(&shared->waiting);
}

/* Gives the next group's position, or 0. */
static journal_position fetch_group(journal_reader *self, journal_position end)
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

journal_result journal_read(journal_reader *self, int64_t wait_us, journal_group *group, error *err)
{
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
        error_format(err, "%s: group %" PRId64 " is damaged", self->journal->path, position);
        return JOURNAL_FAILED;
    }
    self->position = position;
    *group = (journal_group){position, self->entries.items, self->entries.count};
    return JOURNAL_GROUP;
}
