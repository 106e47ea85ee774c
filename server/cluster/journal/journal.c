#include "server/cluster/journal/state.h"

#include "server/store/cluster/groups.h"
#include "server/store/history.h"

static void close_journal(journal *base)
{
    publisher_stop(((shared_journal *)base)->publisher);
    pthread_mutex_destroy(&((shared_journal *)base)->delivering);
    free(base);
}

bool shared_journal_commit(shared_journal *self, sql *db, const journal_entry *entries,
                           size_t count, error *err)
{
    unsigned partitions = self->links->settings.partitions;
    sliced_group group = {0};
    sliced_group_fill(&group, entries, count, partitions);
    journal_position position =
        count > 0 ? groups_append(db, buffer_bytes(&group.slices), group.starts, partitions) : 0;
    bool is_committed = sql_in_transaction(db) ? sql_commit(db, err) : sql_check(db, err);
    if (is_committed && position > 0) {
        heads_advance(self->links->heads, HEAD_JOURNAL, position);
        publisher_add(self->publisher, position, &group);
    }
    sliced_group_free(&group);
    return is_committed;
}

static bool append(journal *base, const journal_entry *entries, size_t count, error *err)
{
    shared_journal *self = (shared_journal *)base;
    if (count == 0)
        return true;
    sql *db = cluster_db_open(self->links->url, err);
    bool is_committed = db && shared_journal_commit(self, db, entries, count, err);
    sql_close(db);
    return is_committed;
}

static bool deliver_on(shared_journal *self, sql *db, delivery *deliveries, size_t count,
                       const journal_entry *entries, int64_t now_us, error *err)
{
    sql_begin(db);
    receipts_lock(db);
    entry_list fresh = {0};
    bool has_worked = true;
    if (receipts_sift(db, deliveries, count, entries, now_us, &fresh))
        has_worked = shared_journal_commit(self, db, fresh.items, fresh.count, err);
    else
        sql_rollback(db);
    free(fresh.items);
    return has_worked;
}

static bool deliver(journal *base, delivery *deliveries, size_t count, const journal_entry *entries,
                    int64_t now_us, error *err)
{
    shared_journal *self = (shared_journal *)base;
    pthread_mutex_lock(&self->delivering);
    sql *db = cluster_db_open(self->links->url, err);
    bool has_worked = db && deliver_on(self, db, deliveries, count, entries, now_us, err);
    sql_close(db);
    pthread_mutex_unlock(&self->delivering);
    return has_worked;
}

static journal_position get_end(journal *base)
{
    return heads_get(((shared_journal *)base)->links->heads, HEAD_JOURNAL).position;
}

static journal_position get_due(journal *base)
{
    return heads_settled(((shared_journal *)base)->links->heads);
}

static bool find_end(journal *base, journal_position *end, error *err)
{
    bool is_current = heads_refresh(((shared_journal *)base)->links->heads, err);
    *end = get_end(base);
    return is_current;
}

/* No node sees all groups. Gateways reckon the queue from the workers' lag instead. */
static uint64_t record_bytes_after(journal *base, journal_position after)
{
    (void)base, (void)after;
    return 0;
}

/* The node on duty trims by what history says is covered. */
static void release(journal *base, journal_position through)
{
    (void)base, (void)through;
}

bool shared_journal_trim(const engines *links, error *err)
{
    history *store = history_open(links->url, err);
    journal_position covered = store ? history_covered(store, ALL_PARTITIONS) : 0;
    bool is_read = store && history_check(store, err);
    history_close(store);
    sql *db = is_read ? cluster_db_open(links->url, err) : NULL;
    while (db && groups_trim(db, covered))
        continue;
    return cluster_db_close(db, err);
}

static bool purge(journal *base, error *err)
{
    const engines *links = ((shared_journal *)base)->links;
    return shared_journal_trim(links, err) && jetstream_purge(links->stream, err);
}

static const journal_backend BACKEND = {
    .close = close_journal,
    .append = append,
    .deliver = deliver,
    .end = get_end,
    .due = get_due,
    .find_end = find_end,
    .record_bytes_after = record_bytes_after,
    .release = release,
    .purge = purge,
    .open_reader = shared_reader_open,
    .close_reader = shared_reader_close,
    .read = shared_reader_read,
    .open_intake = shared_intake_open,
    .close_intake = shared_intake_close,
    .commit_intake = shared_intake_commit,
};

journal *shared_journal_open(const engines *links, bus_counters *counters,
                             _Atomic int64_t *intake_bytes_per_s)
{
    shared_journal made = {{&BACKEND},
                           links,
                           counters,
                           intake_bytes_per_s,
                           publisher_start(links, counters),
                           PTHREAD_MUTEX_INITIALIZER};
    return memory_copy(&made, sizeof made);
}
