/* Offsets run on from one file to the next, except after a start: a reader may have seen entries
 * that a power cut then took, so new ones begin a seam further on, and no offset is ever used
 * twice.
 */
#include "server/stream/feed.h"

#include "common/base/random.h"
#include "common/base/wait.h"
#include "server/stream/feed_files.h"
#include "server/stream/feed_items.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    FILES_PER_LIMIT = 8,
    MAX_FILE_BYTES = 16 << 20,
    MAX_UNWRITTEN_BYTES = 256 << 10,
};

#define SEAM_BYTES (UINT64_C(1) << 32)

typedef struct {
    int64_t age_us, size;
} limits;

struct feed {
    char *folder;
    feed *notes; /* NULL in that log itself */
    limits kept, held;
    pthread_mutex_t erasing;

    pthread_mutex_t lock;
    pthread_cond_t grown;
    feed_file_list files; /* never empty */
    int descriptor;       /* of the last */
    int64_t begun_us;     /* when that got its first entry */
    int64_t size, now_us;
    buffer unwritten;
    uint64_t hold, announced;
    bool is_unsynced, is_erasing, has_failed;
    error failure;
};

static feed_file *last_file(const feed *self)
{
    return &self->files.items[self->files.count - 1];
}

static uint64_t end_of(const feed_file *file)
{
    return file->start + file->size;
}

static void fail(feed *self)
{
    self->has_failed = true;
    error_format_errno(&self->failure, "cannot write to %s", self->folder);
}

/* What a failure drops is published again, since the next sync fails. */
static void write_out(feed *self)
{
    feed_file *last = last_file(self);
    size_t size = self->unwritten.size;
    if (size == 0)
        return;
    errno = ENOSPC; /* the cause of a short write */
    if (pwrite(self->descriptor, self->unwritten.data, size, (off_t)last->size) == (ssize_t)size) {
        self->begun_us = last->size == 0 ? self->now_us : self->begun_us;
        last->size += size;
        last->written_us = self->now_us;
        self->size += (int64_t)size;
        self->is_unsynced = true;
    } else {
        fail(self);
    }
    buffer_clear(&self->unwritten);
}

static void sync_last(feed *self)
{
    write_out(self);
    if (self->is_unsynced && fdatasync(self->descriptor) != 0)
        fail(self);
    self->is_unsynced = false;
}

static bool begin_file(feed *self, feed_file next, error *err)
{
    int descriptor = feed_file_create(self->folder, &next, err);
    if (descriptor < 0)
        return false;
    if (self->descriptor >= 0)
        close(self->descriptor);
    self->descriptor = descriptor;
    array_push(&self->files, next);
    return true;
}

static bool roll(feed *self, error *err)
{
    sync_last(self);
    const feed_file *last = last_file(self);
    return last->size == 0 || begin_file(self, (feed_file){last->log, end_of(last)}, err);
}

static bool is_past(const feed *self, const feed_file *oldest, limits limit)
{
    /* The newest entries stay for their size, so that a feed of any size passes on what is new. */
    return self->now_us - oldest->written_us > limit.age_us ||
           (self->size > limit.size && self->size > (int64_t)oldest->size);
}

static void drop_expired(feed *self)
{
    while (self->files.count > 1 && !self->is_erasing) {
        feed_file *oldest = self->files.items;
        bool is_held = self->hold < oldest[1].start;
        if (!is_past(self, oldest, self->kept) || (is_held && !is_past(self, oldest, self->held)))
            return;
        feed_file_remove(self->folder, oldest);
        self->size -= (int64_t)oldest->size;
        memmove(oldest, oldest + 1, --self->files.count * sizeof *oldest);
    }
}

static void write_and_trim(feed *self)
{
    write_out(self);
    int64_t size = (int64_t)last_file(self)->size;
    /* A long backlog gets larger files, so that they stay few. */
    int64_t max_size = MIN(MAX(self->kept.size, self->size) / FILES_PER_LIMIT, MAX_FILE_BYTES);
    bool is_old = self->now_us - self->begun_us > self->kept.age_us / FILES_PER_LIMIT;
    if (size > 0 && (size >= max_size || is_old))
        roll(self, &(error){0}); /* else the last file grows on */
    drop_expired(self);
}

static feed *open_log(const char *folder, limits kept, error *err)
{
    feed *self = memory_new(1, sizeof *self);
    *self =
        (feed){.folder = text_copy(folder), .kept = kept, .descriptor = -1, .hold = FEED_NO_HOLD};
    pthread_mutex_init(&self->erasing, NULL);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->grown, NULL);
    bool ok = feed_files_list(folder, &self->files, err);
    feed_file next = {0};
    if (self->files.count > 0)
        next = (feed_file){last_file(self)->log, last_file(self)->start + SEAM_BYTES};
    else
        random_secure(&next.log, sizeof next.log);
    for (size_t i = 0; i < self->files.count; i++)
        self->size += (int64_t)self->files.items[i].size;
    if (ok && begin_file(self, next, err))
        return self;
    feed_close(self);
    return NULL;
}

feed *feed_open(const char *folder, int64_t max_age_us, int64_t max_size, error *err)
{
    feed *self = open_log(folder, (limits){max_age_us, max_size}, err);
    if (!self)
        return NULL;
    char *notes_folder = text_format("%s/notes", folder);
    self->notes = open_log(notes_folder, self->kept, err);
    free(notes_folder);
    if (self->notes)
        return self;
    feed_close(self);
    return NULL;
}

static void close_log(feed *self)
{
    if (self->descriptor >= 0) {
        sync_last(self);
        close(self->descriptor);
    }
    pthread_cond_destroy(&self->grown);
    pthread_mutex_destroy(&self->lock);
    pthread_mutex_destroy(&self->erasing);
    buffer_free(&self->unwritten);
    free(self->files.items);
    free(self->folder);
    free(self);
}

void feed_close(feed *self)
{
    if (self && self->notes)
        close_log(self->notes);
    if (self)
        close_log(self);
}

feed *feed_notes(feed *self)
{
    return self->notes;
}

void feed_append(feed *self, const feed_entry *entry)
{
    feed_entry dated = *entry;
    for (feed *log = self; log; log = entry->kind == FEED_SAMPLES ? NULL : log->notes) {
        pthread_mutex_lock(&log->lock);
        dated.published_us = log->now_us;
        feed_put_entry(&log->unwritten, end_of(last_file(log)) + log->unwritten.size, &dated);
        if (log->unwritten.size >= MAX_UNWRITTEN_BYTES)
            write_and_trim(log);
        pthread_mutex_unlock(&log->lock);
    }
}

void feed_flush(feed *self, int64_t now_us)
{
    for (feed *log = self; log; log = log->notes) {
        pthread_mutex_lock(&log->lock);
        log->now_us = now_us;
        write_and_trim(log);
        bool has_grown = log->announced != end_of(last_file(log));
        log->announced = end_of(last_file(log));
        pthread_mutex_unlock(&log->lock);
        if (has_grown)
            pthread_cond_broadcast(&log->grown);
    }
}

bool feed_sync(feed *self, error *err)
{
    bool ok = true;
    for (feed *log = self; log; log = log->notes) {
        pthread_mutex_lock(&log->lock);
        /* Only those who hold the notes read them. */
        if (log == self || log->hold != FEED_NO_HOLD)
            sync_last(log);
        if (log->has_failed)
            *err = log->failure;
        ok &= !log->has_failed;
        log->has_failed = false;
        pthread_mutex_unlock(&log->lock);
    }
    return ok;
}

feed_place feed_start(feed *self)
{
    pthread_mutex_lock(&self->lock);
    feed_place place = {self->files.items[0].log, self->files.items[0].start};
    pthread_mutex_unlock(&self->lock);
    return place;
}

feed_place feed_end(feed *self)
{
    pthread_mutex_lock(&self->lock);
    write_out(self);
    feed_place place = {last_file(self)->log, end_of(last_file(self))};
    pthread_mutex_unlock(&self->lock);
    return place;
}

int64_t feed_size_from(feed *self, feed_place place)
{
    pthread_mutex_lock(&self->lock);
    uint64_t size = 0, from = place.log == last_file(self)->log ? place.offset : 0;
    for (const feed_file *file = self->files.items; file <= last_file(self); file++)
        size += end_of(file) - CLAMP(from, file->start, end_of(file));
    pthread_mutex_unlock(&self->lock);
    return (int64_t)size;
}

int64_t feed_size(feed *self)
{
    return feed_size_from(self, (feed_place){0});
}

/* The file of the entry at `place`, or the last one at its end. NULL if there is no such place. */
static const feed_file *locate(const feed *self, feed_place *place)
{
    const feed_file *file = last_file(self);
    if (place->log != file->log || place->offset < self->files.items[0].start ||
        place->offset > end_of(file))
        return NULL;
    while (file->start > place->offset)
        file--;
    for (; place->offset >= end_of(file) && file < last_file(self); file++) {
        bool is_seam = file[1].start - file->start == SEAM_BYTES;
        if (!is_seam && file[1].start != end_of(file))
            return NULL; /* a file was removed or cut short */
        place->offset = file[1].start;
    }
    return file;
}

static feed_place place_after_gap(const feed *self, feed_place lost)
{
    const feed_file *last = last_file(self);
    bool is_foreign = lost.log != last->log || lost.offset > end_of(last);
    for (const feed_file *file = self->files.items; file <= last; file++)
        if (is_foreign || file->start > lost.offset)
            return (feed_place){file->log, file->start};
    return (feed_place){last->log, end_of(last)};
}

bool feed_read(feed *self, feed_place *place, int64_t wait_us, buffer *entries)
{
    buffer_clear(entries);
    pthread_mutex_lock(&self->lock);
    const feed_file *found = locate(self, place);
    if (found && place->offset == end_of(found)) {
        if (wait_us > 0)
            wait_on(&self->grown, &self->lock, wait_us);
        else
            write_out(self);
        found = locate(self, place);
    }
    feed_file file = found ? *found : (feed_file){0};
    pthread_mutex_unlock(&self->lock);
    if (found && (place->offset == end_of(&file) ||
                  feed_file_read(self->folder, &file, place->offset, entries)))
        return true;
    pthread_mutex_lock(&self->lock);
    *place = place_after_gap(self, *place);
    pthread_mutex_unlock(&self->lock);
    return false;
}

void feed_allow_holds(feed *self, int64_t max_age_us, int64_t max_size)
{
    for (feed *log = self; log; log = log->notes) {
        log->held = (limits){max_age_us, max_size};
        log->hold = 0;
    }
}

void feed_hold(feed *self, uint64_t offset)
{
    pthread_mutex_lock(&self->lock);
    self->hold = offset;
    pthread_mutex_unlock(&self->lock);
}

/* Meanwhile no file is dropped, so each keeps its index, and none that is gone comes back. */
static bool erase_log(feed *self, uint32_t vehicle, error *err)
{
    pthread_mutex_lock(&self->erasing);
    pthread_mutex_lock(&self->lock);
    self->is_erasing = true;
    bool ok = roll(self, err);
    for (size_t i = 0, count = self->files.count - 1; ok && i < count; i++) {
        feed_file file = self->files.items[i];
        pthread_mutex_unlock(&self->lock);
        ok = feed_file_erase(self->folder, &file, vehicle, err);
        pthread_mutex_lock(&self->lock);
    }
    self->is_erasing = false;
    pthread_mutex_unlock(&self->lock);
    pthread_mutex_unlock(&self->erasing);
    return ok;
}

bool feed_erase(feed *self, uint32_t vehicle, error *err)
{
    return erase_log(self->notes, vehicle, err) && erase_log(self, vehicle, err);
}
