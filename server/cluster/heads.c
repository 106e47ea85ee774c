#include "server/cluster/heads.h"

#include "common/base/log.h"
#include "common/base/memory.h"
#include "common/base/wait.h"
#include "server/ticker.h"

#include <stdatomic.h>
#include <unistd.h>

#define POLL_US (50 * MILLISECOND_US)

enum { SETTLING_POLLS = 5 };

struct heads {
    pthread_mutex_t asking; /* around the next, which is its own so that it never queues for one */
    sql *db;
    ticker *watcher;
    int64_t unsettled[SETTLING_POLLS]; /* a ring; the watcher's own, like the next */
    size_t polls;
    _Atomic int64_t settled;
    pthread_mutex_t lock; /* held to move any of them */
    struct {
        _Atomic int64_t position, trimmed;
        pthread_cond_t moved;
    } logs[HEAD_COUNT];
};

static void move(heads *self, head_name log, log_head seen)
{
    if (seen.position <= self->logs[log].position && seen.trimmed <= self->logs[log].trimmed)
        return;
    pthread_mutex_lock(&self->lock);
    self->logs[log].position = MAX(self->logs[log].position, seen.position);
    self->logs[log].trimmed = MAX(self->logs[log].trimmed, seen.trimmed);
    pthread_mutex_unlock(&self->lock);
    pthread_cond_broadcast(&self->logs[log].moved);
}

bool heads_refresh(heads *self, error *err)
{
    int64_t known = self->logs[HEAD_JOURNAL].position;
    log_head seen[HEAD_COUNT] = {0};
    pthread_mutex_lock(&self->asking);
    cluster_db_read_heads(self->db, seen);
    bool is_read = sql_check(self->db, err);
    pthread_mutex_unlock(&self->asking);
    if (!is_read)
        return false;
    if (seen[HEAD_JOURNAL].position < known) { /* marks and pipelines in memory are now wrong */
        log_error("PostgreSQL has lost commits, as after a restore; stopping, to start afresh");
        _exit(EXIT_FAILED);
    }
    for (head_name log = 0; log < HEAD_COUNT; log++)
        move(self, log, seen[log]);
    return true;
}

static bool watch(void *context, error *err)
{
    heads *self = context;
    int64_t *oldest = &self->unsettled[self->polls++ % SETTLING_POLLS];
    self->settled = MAX(self->settled, *oldest);
    *oldest = self->logs[HEAD_JOURNAL].position;
    return heads_refresh(self, err);
}

heads *heads_start(const char *url, error *err)
{
    heads *self = memory_new(1, sizeof *self);
    pthread_mutex_init(&self->asking, NULL);
    pthread_mutex_init(&self->lock, NULL);
    for (head_name log = 0; log < HEAD_COUNT; log++)
        pthread_cond_init(&self->logs[log].moved, NULL);
    if (!(self->db = cluster_db_open(url, err)) || !heads_refresh(self, err)) {
        heads_stop(self);
        return NULL;
    }
    self->settled = self->logs[HEAD_JOURNAL].position;
    self->watcher = ticker_start("heads", POLL_US, watch, self);
    return self;
}

void heads_stop(heads *self)
{
    if (!self)
        return;
    ticker_stop(self->watcher);
    for (head_name log = 0; log < HEAD_COUNT; log++)
        pthread_cond_destroy(&self->logs[log].moved);
    pthread_mutex_destroy(&self->lock);
    pthread_mutex_destroy(&self->asking);
    sql_close(self->db);
    free(self);
}

log_head heads_get(heads *self, head_name log)
{
    int64_t trimmed = self->logs[log].trimmed; /* first, as it never passes the position */
    return (log_head){self->logs[log].position, trimmed};
}

int64_t heads_settled(heads *self)
{
    return self->settled;
}

void heads_advance(heads *self, head_name log, int64_t position)
{
    move(self, log, (log_head){position});
}

void heads_await(heads *self, head_name log, int64_t position, int64_t wait_us)
{
    pthread_mutex_lock(&self->lock);
    if (self->logs[log].position <= position)
        wait_on(&self->logs[log].moved, &self->lock, wait_us);
    pthread_mutex_unlock(&self->lock);
}
