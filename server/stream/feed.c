#include "server/stream/feed_log.h"

#include "server/stream/feed_items.h"

struct feed {
    const feed_backend *backend;
    void *log;
    feed *notes; /* NULL in that log itself */
};

feed *feed_of_logs(const feed_backend *backend, void *whole, void *notes)
{
    feed made = {backend, whole, memory_copy(&(feed){backend, notes}, sizeof made)};
    return memory_copy(&made, sizeof made);
}

void feed_close(feed *self)
{
    if (!self)
        return;
    self->backend->close(self->notes->log);
    self->backend->close(self->log);
    free(self->notes);
    free(self);
}

feed *feed_notes(feed *self)
{
    return self->notes;
}

void feed_append(feed *self, const feed_entry *entry)
{
    for (feed *each = self; each; each = entry->kind == FEED_SAMPLES ? NULL : each->notes)
        each->backend->append(each->log, entry);
}

void feed_flush(feed *self, int64_t now_us)
{
    for (feed *each = self; each; each = each->notes)
        each->backend->flush(each->log, now_us);
}

/* Only those who hold the notes read them. */
bool feed_sync(feed *self, error *err)
{
    bool ok = true;
    for (feed *each = self; each; each = each->notes)
        ok &= each->backend->sync(each->log, each != self, err);
    return ok;
}

feed_place feed_start(feed *self)
{
    return self->backend->start(self->log);
}

feed_place feed_end(feed *self)
{
    return self->backend->end(self->log);
}

bool feed_read(feed *self, feed_place *place, int64_t wait_us, buffer *entries)
{
    return self->backend->read(self->log, place, wait_us, entries);
}

int64_t feed_size_from(feed *self, feed_place place)
{
    return self->backend->size_from(self->log, place);
}

int64_t feed_size(feed *self)
{
    return feed_size_from(self, (feed_place){0});
}

void feed_allow_holds(feed *self, int64_t max_age_us, int64_t max_size)
{
    for (feed *each = self; each; each = each->notes)
        each->backend->allow_holds(each->log, (feed_limits){max_age_us, max_size});
}

void feed_hold(feed *self, uint64_t offset)
{
    self->backend->hold(self->log, offset);
}

bool feed_erase(feed *self, uint32_t vehicle, error *err)
{
    return self->backend->erase(self->notes->log, vehicle, err) &&
           self->backend->erase(self->log, vehicle, err);
}
