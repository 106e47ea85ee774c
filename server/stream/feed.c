/* The log is a row of pages. An entry is a byte of kind, varint vehicle, varint size, payload.
 *
 * The file is varints: the version (1), the log's name, its first offset, then for each page its
 * time, its size and its bytes.
 */
#include "server/stream/feed.h"

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/log.h"
#include "common/base/memory.h"
#include "common/base/random.h"
#include "common/base/wait.h"

#include <pthread.h>
#include <string.h>

#include <unistd.h>

enum { FILE_VERSION = 1, PAGE_BYTES = 60 << 10 };

#define PAGE_SPAN_US SECOND_US

typedef struct {
    uint64_t offset;
    int64_t opened_us;
    buffer entries;
} page;

struct feed {
    char *path;
    int64_t max_age_us, max_size;

    pthread_mutex_t lock;
    pthread_cond_t grown;
    uint64_t log, end, flushed;
    int64_t now_us;
    bool has_cursors; /* else nobody could resume, and the log need not be saved */
    ARRAY(page) pages;
};

static uint64_t first_offset(const feed *self)
{
    return self->pages.count ? self->pages.items[0].offset : self->end;
}

static void drop_pages(feed *self, size_t count)
{
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++)
        buffer_free(&self->pages.items[i].entries);
    self->pages.count -= count;
    memmove(self->pages.items, self->pages.items + count, self->pages.count * sizeof(page));
}

static bool take_pages(feed *self, bytes rest)
{
    uint64_t version, opened_us, size;
    if (!bytes_take_varint(&rest, &version) || version != FILE_VERSION ||
        !bytes_take_varint(&rest, &self->log) || !bytes_take_varint(&rest, &self->end))
        return false;
    while (rest.size > 0) {
        bytes entries;
        if (!bytes_take_varint(&rest, &opened_us) || !bytes_take_varint(&rest, &size) ||
            !bytes_take(&rest, size, &entries))
            return false;
        page next = {.offset = self->end, .opened_us = (int64_t)opened_us};
        buffer_append(&next.entries, entries.data, entries.size);
        array_push(&self->pages, next);
        self->end += size;
    }
    return true;
}

feed *feed_open(const char *path, int64_t max_age_us, int64_t max_size)
{
    feed *self = memory_new(1, sizeof *self);
    *self = (feed){.path = text_copy(path), .max_age_us = max_age_us, .max_size = max_size};
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->grown, NULL);
    buffer saved = {0};
    error ignored; /* subscribers get a gap notice */
    /* The file goes, or a crash would bring back a log that lacks what was published since. */
    if (!file_read(path, SIZE_MAX / 2, &saved, &ignored) || unlink(path) != 0 ||
        !take_pages(self, buffer_bytes(&saved))) {
        drop_pages(self, self->pages.count);
        random_secure(&self->log, sizeof self->log);
    }
    self->has_cursors = self->pages.count > 0;
    buffer_free(&saved);
    return self;
}

void feed_close(feed *self)
{
    if (!self)
        return;
    if (!self->has_cursors)
        drop_pages(self, self->pages.count);
    buffer saved = {0};
    buffer_append_varint(&saved, FILE_VERSION);
    buffer_append_varint(&saved, self->log);
    buffer_append_varint(&saved, first_offset(self));
    for (size_t i = 0; i < self->pages.count; i++) {
        page *next = &self->pages.items[i];
        buffer_append_varint(&saved, (uint64_t)next->opened_us);
        buffer_append_varint(&saved, next->entries.size);
        buffer_append(&saved, next->entries.data, next->entries.size);
        buffer_free(&next->entries);
    }
    error err;
    if (!file_replace(self->path, buffer_bytes(&saved), &err))
        log_warning("%s; subscribers will get a gap notice", err.text);
    buffer_free(&saved);
    pthread_cond_destroy(&self->grown);
    pthread_mutex_destroy(&self->lock);
    free(self->pages.items);
    free(self->path);
    free(self);
}

/* The last page stays for its size, so that a feed of any size passes on what is new. */
static void drop_expired(feed *self)
{
    size_t count = 0;
    for (; count < self->pages.count; count++) {
        const page *oldest = &self->pages.items[count];
        bool is_over_size =
            count + 1 < self->pages.count && self->end - oldest->offset > (uint64_t)self->max_size;
        if (!is_over_size && self->now_us - oldest->opened_us <= self->max_age_us + PAGE_SPAN_US)
            break;
    }
    drop_pages(self, count);
}

static buffer *open_page(feed *self)
{
    page *last = self->pages.count ? &self->pages.items[self->pages.count - 1] : NULL;
    if (!last || last->entries.size >= PAGE_BYTES ||
        self->now_us - last->opened_us >= PAGE_SPAN_US) {
        array_push(&self->pages, (page){.offset = self->end, .opened_us = self->now_us});
        drop_expired(self);
    }
    return &self->pages.items[self->pages.count - 1].entries;
}

void feed_append(feed *self, const feed_entry *entry)
{
    pthread_mutex_lock(&self->lock);
    buffer *entries = open_page(self);
    size_t before = entries->size;
    buffer_append(entries, &entry->kind, 1);
    buffer_append_varint(entries, entry->vehicle);
    buffer_append_varint(entries, entry->payload.size);
    buffer_append(entries, entry->payload.data, entry->payload.size);
    self->end += entries->size - before;
    pthread_mutex_unlock(&self->lock);
}

void feed_flush(feed *self, int64_t now_us)
{
    pthread_mutex_lock(&self->lock);
    self->now_us = now_us;
    drop_expired(self);
    bool has_grown = self->flushed != self->end;
    self->flushed = self->end;
    pthread_mutex_unlock(&self->lock);
    if (has_grown)
        pthread_cond_broadcast(&self->grown);
}

bool feed_take_entry(bytes *entries, feed_entry *entry)
{
    bytes kind;
    uint64_t vehicle, size;
    if (!bytes_take(entries, 1, &kind) || !bytes_take_varint(entries, &vehicle) ||
        !bytes_take_varint(entries, &size) || !bytes_take(entries, size, &entry->payload))
        return false;
    entry->kind = kind.data[0];
    entry->vehicle = (uint32_t)vehicle;
    return true;
}

void feed_erase(feed *self, uint32_t vehicle)
{
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < self->pages.count; i++) {
        bytes rest = buffer_bytes(&self->pages.items[i].entries);
        feed_entry entry;
        for (const uint8_t *kind = rest.data; feed_take_entry(&rest, &entry); kind = rest.data) {
            if (entry.vehicle == vehicle) {
                *(uint8_t *)kind = 0;
                memset((void *)entry.payload.data, 0, entry.payload.size);
            }
        }
    }
    pthread_mutex_unlock(&self->lock);
}

feed_place feed_start(feed *self)
{
    pthread_mutex_lock(&self->lock);
    feed_place place = {self->log, first_offset(self)};
    pthread_mutex_unlock(&self->lock);
    return place;
}

feed_place feed_end(feed *self)
{
    pthread_mutex_lock(&self->lock);
    feed_place place = {self->log, self->end};
    pthread_mutex_unlock(&self->lock);
    return place;
}

int64_t feed_size(feed *self)
{
    uint64_t start = feed_start(self).offset;
    return (int64_t)(feed_end(self).offset - start);
}

static int compare_offset(const void *key, const void *item)
{
    uint64_t offset = *(const uint64_t *)key;
    const page *within = item;
    return offset < within->offset ? -1 : offset - within->offset >= within->entries.size;
}

/* Walks the page, since a cursor from outside may point anywhere. */
static bool copy_rest_of_page(const feed *self, uint64_t offset, buffer *entries)
{
    const page *found =
        self->pages.count == 0
            ? NULL
            : bsearch(&offset, self->pages.items, self->pages.count, sizeof *found, compare_offset);
    if (!found)
        return false;
    bytes rest = buffer_bytes(&found->entries);
    size_t wanted = rest.size - (size_t)(offset - found->offset);
    for (feed_entry skipped; rest.size > wanted && feed_take_entry(&rest, &skipped);)
        continue;
    if (rest.size == wanted)
        buffer_append(entries, rest.data, rest.size);
    return rest.size == wanted;
}

bool feed_read(feed *self, feed_place place, int64_t wait_us, buffer *entries)
{
    buffer_clear(entries);
    pthread_mutex_lock(&self->lock);
    self->has_cursors = true;
    bool exists = place.log == self->log;
    if (exists && place.offset == self->end && wait_us > 0)
        wait_on(&self->grown, &self->lock, wait_us);
    exists =
        exists && (place.offset == self->end || copy_rest_of_page(self, place.offset, entries));
    pthread_mutex_unlock(&self->lock);
    return exists;
}
