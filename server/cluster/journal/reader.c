/* Follows one partition on JetStream, and reads from PostgreSQL what that lacks: all from before
 * the start, and whatever is known to be committed and yet stays away.
 */
#include "server/cluster/journal/state.h"

#include "server/cluster/bus/follower.h"
#include "server/store/cluster/groups.h"

#include <inttypes.h>

#define GRACE_US (300 * MILLISECOND_US)

enum { MAX_WAITING_BYTES = 8 << 20 };

typedef struct {
    journal_reader base;
    shared_journal *journal;
    unsigned partition;
    follower *follower;
    slice_queue queue;
    buffer content;
    entry_list entries;
} shared_reader;

journal_reader *shared_reader_open(journal *source, partition_set partitions,
                                   journal_position after, error *err)
{
    shared_journal *shared = (shared_journal *)source;
    if (!heads_refresh(shared->links->heads, err))
        return NULL;
    unsigned partition = (unsigned)__builtin_ctzll(partitions);
    shared_reader made = {{source->backend},
                          shared,
                          partition,
                          follower_open(shared->links->stream, partition),
                          {.passed = after, .overdue = journal_end(source)}};
    return memory_copy(&made, sizeof made);
}

void shared_reader_close(journal_reader *reader)
{
    shared_reader *self = (shared_reader *)reader;
    follower_close(self->follower);
    slice_queue_free(&self->queue);
    buffer_free(&self->content);
    free(self->entries.items);
    free(self);
}

static void take_fetched(void *context, int64_t position, bytes slice)
{
    shared_reader *self = context;
    slice_queue_add(&self->queue, position, slice);
    self->journal->counters->groups_fetched++;
}

/* Only the hole up to what waits. */
static bool fetch(shared_reader *self, error *err)
{
    slice_queue *queue = &self->queue;
    journal_position through = queue->overdue;
    if (queue->waiting.count > 0)
        through = MIN(through, queue->waiting.items[queue->waiting.count - 1].position - 1);
    sql *db = cluster_db_open(self->journal->links->url, err);
    if (db)
        through = groups_read(db, self->partition, queue->passed, through, take_fetched, self);
    if (!cluster_db_close(db, err))
        return false;
    queue->whole = through;
    return true;
}

static void listen_for(shared_reader *self, int64_t wait_us)
{
    bytes message;
    if (!follower_next(self->follower, wait_us, &message))
        return;
    heads_advance(self->journal->links->heads, HEAD_JOURNAL,
                  slice_queue_add_message(&self->queue, message));
    self->journal->counters->messages_received++;
}

journal_result shared_reader_read(journal_reader *reader, int64_t wait_us, journal_group *group,
                                  error *err)
{
    shared_reader *self = (shared_reader *)reader;
    slice_queue *queue = &self->queue;
    journal_position end = journal_end(&self->journal->base);
    bool is_due = end > queue->passed;
    int64_t until_us = clock_boot_us() + (is_due ? GRACE_US : wait_us);
    while (!slice_queue_pop(queue, &self->content)) {
        int64_t left_us = until_us - clock_boot_us();
        if (is_due && (left_us <= 0 || queue->waiting_bytes > MAX_WAITING_BYTES))
            queue->overdue = MAX(queue->overdue, end);
        if (queue->overdue > queue->passed) {
            if (!fetch(self, err))
                return JOURNAL_FAILED;
        } else if (left_us > 0) {
            listen_for(self, left_us);
        } else {
            return JOURNAL_IDLE;
        }
    }
    self->entries.count = 0;
    if (self->content.size > 0 && !group_decode(buffer_bytes(&self->content), &self->entries)) {
        error_format(err, "the journal's group %" PRId64 " is damaged", queue->passed);
        return JOURNAL_FAILED;
    }
    *group = (journal_group){queue->passed, self->entries.items, self->entries.count};
    return JOURNAL_GROUP;
}
