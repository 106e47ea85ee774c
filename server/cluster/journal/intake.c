/* A gateway saves no marks. It starts from what the workers' checkpoints have seen, which may be a
 * minute old. The vehicle then sends the rest again, or says that it was delivered, and its
 * pipeline drops either as a repeat.
 */
#include "server/cluster/journal/state.h"

#include "server/store/history.h"
#include "server/stream/lane_state.h"

#define SWEEP_EVERY_US (200 * MILLISECOND_US)

enum { SWEEP_SLICES = 100 };

typedef struct {
    intake base;
    shared_journal *journal;
    sql *db; /* both are its own, so that ingest never waits for a connection */
    history *store;
    int64_t sweep_us;
    uint32_t next_vehicle;
    int64_t second_us, bytes; /* since when, and how many */
} shared_intake;

static bool load_marks(void *context, uint32_t vehicle, uint64_t epoch, buffer *saved)
{
    history *store = ((shared_intake *)context)->store;
    buffer states[LANE_LIMIT] = {0};
    history_get_lanes(store, vehicle, epoch, states);
    for (buffer *state = states; state < states + LANE_LIMIT; state++) {
        lane_mark seen = {0};
        if (state->size > 0)
            lane_state_read(buffer_bytes(state), &seen, NULL);
        mark_append(&seen, saved);
        mark_free(&seen);
        buffer_free(state);
    }
    return history_check(store, &(error){0}); /* else the record is deferred, and comes again */
}

static void drop_marks(void *context, uint32_t vehicle, uint64_t epoch, bytes saved, bool is_new)
{
    (void)context, (void)vehicle, (void)epoch, (void)saved, (void)is_new;
}

intake *shared_intake_open(journal *source, error *err)
{
    const char *url = ((shared_journal *)source)->links->url;
    sql *db = cluster_db_open(url, err);
    history *store = db ? history_open(url, err) : NULL;
    if (!store) {
        sql_close(db);
        return NULL;
    }
    shared_intake *self = memory_new(1, sizeof *self);
    self->db = db;
    self->store = store;
    self->base =
        (intake){source->backend, mark_table_new((mark_storage){self, load_marks, drop_marks})};
    self->journal = (shared_journal *)source;
    return &self->base;
}

void shared_intake_close(intake *opened)
{
    history_close(((shared_intake *)opened)->store);
    sql_close(((shared_intake *)opened)->db);
    mark_table_free(opened->marks);
    free(opened);
}

/* So that idle vehicles' marks leave memory. */
static void sweep_on(shared_intake *self, int64_t now_us)
{
    uint32_t span = mark_table_span(self->base.marks), from = self->next_vehicle;
    uint32_t to = from + span / SWEEP_SLICES + 1;
    mark_table_sweep(self->base.marks, from, to, now_us);
    self->next_vehicle = to < span ? to : 0;
    self->sweep_us = now_us + SWEEP_EVERY_US;
}

static void measure(shared_intake *self, const journal_entry *records, size_t count, int64_t now_us)
{
    for (size_t i = 0; i < count; i++)
        self->bytes += (int64_t)records[i].payload.size;
    if (now_us - self->second_us < SECOND_US)
        return;
    *self->journal->intake_bytes_per_s = self->bytes * SECOND_US / (now_us - self->second_us);
    self->second_us = now_us;
    self->bytes = 0;
}

bool shared_intake_commit(intake *opened, const journal_entry *records, size_t count,
                          int64_t now_us, error *err)
{
    shared_intake *self = (shared_intake *)opened;
    if (now_us >= self->sweep_us)
        sweep_on(self, now_us);
    measure(self, records, count, now_us);
    bool is_committed =
        count == 0 || shared_journal_commit(self->journal, self->db, records, count, err);
    if (is_committed)
        mark_table_commit(opened->marks);
    else
        mark_table_rollback(opened->marks);
    return is_committed;
}
