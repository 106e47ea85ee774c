/* Entries are sealed as if their chunk began at offset 0, since its place is known only once it is
 * committed. A write whose outcome is unknown is repeated, so items may come twice.
 *
 * A node that has lost its leases may have read a journal with holes, so it must publish nothing.
 * Each write names the life in which its entries were made, and fails once that is over.
 */
#include "server/cluster/feed.h"

#include "server/store/cluster/chunks.h"
#include "server/stream/feed_log.h"
#include "server/ticker.h"

#include <pthread.h>
#include <stdatomic.h>

#define WRITE_EVERY_US (50 * MILLISECOND_US)
#define TRIM_EVERY_US SECOND_US
#define RECENT_US                                                                                  \
    (200 * MILLISECOND_US) /* for which readers share what one of them has fetched                 \
                            */

enum { MAX_UNWRITTEN_BYTES = 1 << 20 };

typedef struct {
    const engines *links;
    head_name head;
    const _Atomic bool *is_on_duty;
    feed_limits kept, held;
    _Atomic uint64_t hold;
    _Atomic int64_t now_us;
    ticker *writer;
    int64_t trimmed_us;

    pthread_mutex_t writing; /* around the next; taken before `lock` */
    buffer chunk;            /* until it is committed */
    int64_t chunk_life;

    pthread_mutex_t lock;
    buffer unwritten;
    int64_t unwritten_life;

    pthread_mutex_t reading; /* around the rest */
    buffer recent;
    int64_t recent_start, recent_us;
} shared_log;

static bool write_chunk(shared_log *self, error *err)
{
    if (self->chunk_life != self->links->life)
        buffer_clear(&self->chunk);
    if (self->chunk.size == 0)
        return true;
    node_life writer = {self->links->node, self->chunk_life};
    sql *db = cluster_db_open(self->links->url, err);
    int64_t end =
        db ? chunks_publish(db, writer, self->head, buffer_bytes(&self->chunk), clock_utc_us()) : 0;
    if (!cluster_db_close(db, err))
        return false;
    if (end == 0)
        return error_set(err, "this node's lease has run out");
    heads_advance(self->links->heads, self->head, end);
    buffer_clear(&self->chunk);
    return true;
}

static bool write_out(shared_log *self, error *err)
{
    pthread_mutex_lock(&self->writing);
    bool is_written = write_chunk(self, err);
    if (is_written) {
        pthread_mutex_lock(&self->lock);
        buffer empty = self->chunk;
        self->chunk = self->unwritten;
        self->chunk_life = self->unwritten_life;
        self->unwritten = empty;
        pthread_mutex_unlock(&self->lock);
        is_written = write_chunk(self, err);
    }
    pthread_mutex_unlock(&self->writing);
    return is_written;
}

/* While PostgreSQL is away the journal stands still too, so little piles up. */
static void append(void *log, const feed_entry *entry)
{
    shared_log *self = log;
    feed_entry dated = *entry;
    dated.published_us = self->now_us;
    pthread_mutex_lock(&self->lock);
    if (self->unwritten_life != self->links->life)
        buffer_clear(&self->unwritten);
    self->unwritten_life = self->links->life;
    size_t before = self->unwritten.size;
    feed_put_entry(&self->unwritten, before, &dated);
    bool is_full = before / MAX_UNWRITTEN_BYTES < self->unwritten.size / MAX_UNWRITTEN_BYTES;
    pthread_mutex_unlock(&self->lock);
    if (is_full)
        write_out(self, &(error){0});
}

static void flush(void *log, int64_t now_us)
{
    ((shared_log *)log)->now_us = now_us;
}

/* The sinks that hold the notes may run on another node. */
static bool sync_log(void *log, bool only_if_held, error *err)
{
    (void)only_if_held;
    return write_out(log, err);
}

static bool trim(shared_log *self, error *err)
{
    int64_t now_us = clock_utc_us(), end = heads_get(self->links->heads, self->head).position;
    int64_t unheld = (int64_t)MIN(self->hold, (uint64_t)end);
    sql *db = cluster_db_open(self->links->url, err);
    if (db)
        chunks_trim(db, self->head,
                    (chunk_limits){now_us - self->kept.age_us, end - self->kept.size},
                    (chunk_limits){now_us - self->held.age_us, MAX(unheld, end - self->held.size)});
    return cluster_db_close(db, err);
}

static bool take_turn(void *context, error *err)
{
    shared_log *self = context;
    if (!write_out(self, err))
        return false;
    if (!*self->is_on_duty || clock_boot_us() - self->trimmed_us < TRIM_EVERY_US)
        return true;
    self->trimmed_us = clock_boot_us();
    return trim(self, err);
}

static feed_place place_at(const shared_log *self, int64_t offset)
{
    return (feed_place){chunks_log_id(self->links->cluster_id, self->head), (uint64_t)offset};
}

static feed_place find_start(void *log)
{
    shared_log *self = log;
    return place_at(self, heads_get(self->links->heads, self->head).trimmed);
}

/* Without PostgreSQL it is the last end known, from which a reader misses nothing. */
static feed_place find_end(void *log)
{
    shared_log *self = log;
    if (write_out(self, &(error){0}))
        heads_refresh(self->links->heads, &(error){0});
    return place_at(self, heads_get(self->links->heads, self->head).position);
}

static int64_t size_from(void *log, feed_place place)
{
    shared_log *self = log;
    log_head head = heads_get(self->links->heads, self->head);
    uint64_t from = place.log == place_at(self, 0).log ? place.offset : 0;
    return head.position - (int64_t)CLAMP(from, (uint64_t)head.trimmed, (uint64_t)head.position);
}

/* Makes `recent` hold the offset, or else what follows it. */
static bool fetch(shared_log *self, int64_t offset)
{
    int64_t now_us = clock_boot_us();
    if (now_us - self->recent_us < RECENT_US && offset >= self->recent_start &&
        offset < self->recent_start + (int64_t)self->recent.size)
        return true;
    error ignored; /* the node logs that PostgreSQL is away, and the reader tries again */
    sql *db = cluster_db_open(self->links->url, &ignored);
    if (db)
        self->recent_start = chunks_read(db, self->head, offset, &self->recent);
    bool is_fetched = cluster_db_close(db, &ignored);
    self->recent_us = is_fetched ? now_us : 0;
    return is_fetched;
}

/* False unless an entry begins at the offset, which is then moved to where one does. */
static bool copy_recent(const shared_log *self, uint64_t *offset, buffer *entries)
{
    bytes rest = buffer_bytes(&self->recent);
    uint64_t end = (uint64_t)self->recent_start + rest.size;
    while (end - rest.size < *offset && feed_take_entry(&rest, &(feed_entry){0}))
        continue;
    bool begins_there = end - rest.size == *offset && rest.size > 0;
    if (begins_there)
        buffer_append(entries, rest.data, rest.size);
    else if (self->recent.size > 0)
        *offset = end - rest.size;
    else /* all is trimmed */
        *offset = (uint64_t)heads_get(self->links->heads, self->head).position;
    return begins_there;
}

static bool read_entries(void *log, feed_place *place, int64_t wait_us, buffer *entries)
{
    shared_log *self = log;
    heads *ends = self->links->heads;
    buffer_clear(entries);
    /* A cursor from another node may be ahead of what this one knows. */
    bool is_known = place->offset <= (uint64_t)heads_get(ends, self->head).position;
    if (!is_known && !heads_refresh(ends, &(error){0}))
        return clock_sleep_us(wait_us), true;
    if (place->log != place_at(self, 0).log ||
        place->offset > (uint64_t)heads_get(ends, self->head).position) {
        *place = find_start(self);
        return false;
    }
    if (wait_us > 0)
        heads_await(ends, self->head, (int64_t)place->offset, wait_us);
    if (place->offset == (uint64_t)heads_get(ends, self->head).position)
        return true;
    pthread_mutex_lock(&self->reading);
    bool is_fetched = fetch(self, (int64_t)place->offset);
    bool exists = !is_fetched || copy_recent(self, &place->offset, entries);
    pthread_mutex_unlock(&self->reading);
    if (!is_fetched)
        clock_sleep_us(wait_us);
    return exists;
}

static void allow_holds(void *log, feed_limits held)
{
    ((shared_log *)log)->held = held;
}

static void hold(void *log, uint64_t offset)
{
    ((shared_log *)log)->hold = offset;
}

static bool blank(void *vehicle, buffer *entries)
{
    return feed_blank_entries(entries, 0, *(uint32_t *)vehicle);
}

static bool erase(void *log, uint32_t vehicle, error *err)
{
    shared_log *self = log;
    int64_t end = (int64_t)find_end(self).offset, offset = 0;
    sql *db = cluster_db_open(self->links->url, err);
    bool is_erased = db != NULL;
    for (bool goes_on = is_erased; goes_on; goes_on = is_erased && offset > 0 && offset < end) {
        sql_begin(db);
        offset = chunks_edit(db, self->head, offset, blank, &vehicle);
        is_erased = sql_commit(db, err);
    }
    sql_close(db);
    clock_sleep_us(RECENT_US); /* until no node has a copy */
    return is_erased;
}

static void close_log(void *log)
{
    shared_log *self = log;
    ticker_stop(self->writer);
    write_out(self, &(error){0}); /* else a replay publishes it */
    buffer_free(&self->chunk);
    buffer_free(&self->unwritten);
    buffer_free(&self->recent);
    pthread_mutex_destroy(&self->writing);
    pthread_mutex_destroy(&self->lock);
    pthread_mutex_destroy(&self->reading);
    free(self);
}

static const feed_backend BACKEND = {
    .close = close_log,
    .append = append,
    .flush = flush,
    .sync = sync_log,
    .start = find_start,
    .end = find_end,
    .read = read_entries,
    .size_from = size_from,
    .allow_holds = allow_holds,
    .hold = hold,
    .erase = erase,
};

static shared_log *open_log(const engines *links, head_name head, feed_limits kept,
                            const _Atomic bool *is_on_duty)
{
    shared_log *self = memory_copy(&(shared_log){links, head, is_on_duty, kept}, sizeof *self);
    pthread_mutex_init(&self->writing, NULL);
    pthread_mutex_init(&self->lock, NULL);
    pthread_mutex_init(&self->reading, NULL);
    if (links->settings.roles & NODE_WORKER)
        self->writer = ticker_start("feed", WRITE_EVERY_US, take_turn, self);
    return self;
}

feed *shared_feed_open(const engines *links, int64_t max_age_us, int64_t max_size,
                       const _Atomic bool *is_on_duty)
{
    feed_limits kept = {max_age_us, max_size};
    return feed_of_logs(&BACKEND, open_log(links, HEAD_FEED, kept, is_on_duty),
                        open_log(links, HEAD_NOTES, kept, is_on_duty));
}
