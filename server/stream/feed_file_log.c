/* The feed's logs as files. Offsets run on from one file to the next, except after a start: a
 * reader may have seen entries that a power cut then took, so new ones begin a seam further on, and
 * no offset is ever used twice.
 */
#include "server/stream/feed_log.h"

#include "common/base/random.h"
#include "common/base/wait.h"
#include "server/stream/feed_files.h"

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
    char *folder;
    feed_limits kept, held;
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
} file_log;

static feed_file *last_file(const file_log *self)
{
    return &self->files.items[self->files.count - 1];
}

static uint64_t end_of(const feed_file *file)
{
    return file->start + file->size;
}

static void fail(file_log *self)
{
    self->has_failed = true;
    error_format_errno(&self->failure, "cannot write to %s", self->folder);
}

/* What a failure drops is published again, since the next sync fails. */
static void write_out(file_log *self)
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

static void sync_last(file_log *self)
{
    write_out(self);
    if (self->is_unsynced && fdatasync(self->descriptor) != 0)
        fail(self);
    self->is_unsynced = false;
}

static bool begin_file(file_log *self, feed_file next, error *err)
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

static bool roll(file_log *self, error *err)
{
    sync_last(self);
    const feed_file *last = last_file(self);
    return last->size == 0 || begin_file(self, (feed_file){last->log, end_of(last)}, err);
}

static bool is_past(const file_log *self, const feed_file *oldest, feed_limits limit)
{
    /* The newest entries stay for their size, so that a feed of any size passes on what is new. */
    return self->now_us - oldest->written_us > limit.age_us ||
           (self->size > limit.size && self->size > (int64_t)oldest->size);
}

static void drop_expired(file_log *self)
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

static void write_and_trim(file_log *self)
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

static void close_log(void *log)
{
    file_log *self = log;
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

static file_log *open_log(const char *folder, feed_limits kept, error *err)
{
    file_log *self = memory_new(1, sizeof *self);
    *self = (file_log){
        .folder = text_copy(folder), .kept = kept, .descriptor = -1, .hold = FEED_NO_HOLD};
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
    close_log(self);
    return NULL;
}

static void append(void *log, const feed_entry *entry)
{
    file_log *self = log;
    feed_entry dated = *entry;
    pthread_mutex_lock(&self->lock);
    dated.published_us = self->now_us;
    feed_put_entry(&self->unwritten, end_of(last_file(self)) + self->unwritten.size, &dated);
    if (self->unwritten.size >= MAX_UNWRITTEN_BYTES)
        write_and_trim(self);
    pthread_mutex_unlock(&self->lock);
}

static void flush(void *log, int64_t now_us)
{
    file_log *self = log;
    pthread_mutex_lock(&self->lock);
    self->now_us = now_us;
    write_and_trim(self);
    bool has_grown = self->announced != end_of(last_file(self));
    self->announced = end_of(last_file(self));
    pthread_mutex_unlock(&self->lock);
    if (has_grown)
        pthread_cond_broadcast(&self->grown);
}

static bool sync_log(void *log, bool only_if_held, error *err)
{
    file_log *self = log;
    pthread_mutex_lock(&self->lock);
    if (!only_if_held || self->hold != FEED_NO_HOLD)
        sync_last(self);
    bool is_whole = !self->has_failed;
    if (!is_whole)
        *err = self->failure;
    self->has_failed = false;
    pthread_mutex_unlock(&self->lock);
    return is_whole;
}

static feed_place find_start(void *log)
{
    file_log *self = log;
    pthread_mutex_lock(&self->lock);
    feed_place place = {self->files.items[0].log, self->files.items[0].start};
    pthread_mutex_unlock(&self->lock);
    return place;
}

static feed_place find_end(void *log)
{
    file_log *self = log;
    pthread_mutex_lock(&self->lock);
    write_out(self);
    feed_place place = {last_file(self)->log, end_of(last_file(self))};
    pthread_mutex_unlock(&self->lock);
    return place;
}

static int64_t size_from(void *log, feed_place place)
{
    file_log *self = log;
    pthread_mutex_lock(&self->lock);
    uint64_t size = 0, from = place.log == last_file(self)->log ? place.offset : 0;
    for (const feed_file *file = self->files.items; file <= last_file(self); file++)
        size += end_of(file) - CLAMP(from, file->start, end_of(file));
    pthread_mutex_unlock(&self->lock);
    return (int64_t)size;
}

/* The file of the entry at `place`, or the last one at its end. NULL if there is no such place. */
static const feed_file *locate(const file_log *self, feed_place *place)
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

static feed_place place_after_gap(const file_log *self, feed_place lost)
{
    const feed_file *last = last_file(self);
    bool is_foreign = lost.log != last->log || lost.offset > end_of(last);
    for (const feed_file *file = self->files.items; file <= last; file++)
        if (is_foreign || file->start > lost.offset)
            return (feed_place){file->log, file->start};
    return (feed_place){last->log, end_of(last)};
}

static bool read_entries(void *log, feed_place *place, int64_t wait_us, buffer *entries)
{
    file_log *self = log;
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

static void allow_holds(void *log, feed_limits held)
{
    file_log *self = log;
    self->held = held;
    self->hold = 0;
}

static void hold(void *log, uint64_t offset)
{
    file_log *self = log;
    pthread_mutex_lock(&self->lock);
    self->hold = offset;
    pthread_mutex_unlock(&self->lock);
}

/* Meanwhile no file is dropped, so each keeps its index, and none that is gone comes back. */
static bool erase(void *log, uint32_t vehicle, error *err)
{
    file_log *self = log;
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

feed *feed_open(const char *folder, int64_t max_age_us, int64_t max_size, error *err)
{
    feed_limits kept = {max_age_us, max_size};
    char *notes_folder = text_format("%s/notes", folder);
    file_log *whole = open_log(folder, kept, err);
    file_log *notes = whole ? open_log(notes_folder, kept, err) : NULL;
    free(notes_folder);
    if (whole && !notes)
        close_log(whole);
    return notes ? feed_of_logs(&BACKEND, whole, notes) : NULL;
}
