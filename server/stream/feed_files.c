#include "server/stream/feed_files.h"

#include "common/base/clock.h"
#include "common/base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { VERSION = 1, READ_BYTES = 60 << 10 };

typedef struct {
    char text[PATH_MAX];
} file_path;

static file_path path_of(const char *folder, const feed_file *file)
{
    file_path path;
    snprintf(path.text, sizeof path.text, "%s/%016" PRIx64 "-%016" PRIx64 ".v%d", folder, file->log,
             file->start, VERSION);
    return path;
}

static int compare_starts(const void *a, const void *b)
{
    uint64_t left = ((const feed_file *)a)->start, right = ((const feed_file *)b)->start;
    return (left > right) - (left < right);
}

static bool take_name(DIR *listing, const char *name, bool tidies, feed_file_list *files,
                      error *err)
{
    feed_file file = {0};
    char version, rest;
    int fields =
        sscanf(name, "%16" SCNx64 "-%16" SCNx64 ".v%c%c", &file.log, &file.start, &version, &rest);
    struct stat status;
    if (fields < 3 || fstatat(dirfd(listing), name, &status, 0) != 0)
        return true;
    if (version != '0' + VERSION)
        return error_set(err, "%s: written by a newer version of Caravan", name);
    if (fields > 3) { /* the draft of an erasure that was cut off */
        if (tidies)
            unlinkat(dirfd(listing), name, 0);
        return true;
    }
    file.size = (uint64_t)status.st_size;
    file.written_us = status.st_mtime * SECOND_US;
    array_push(files, file);
    return true;
}

/* After a kill it may still be only in memory, where a power cut would leave a hole mid-log. */
static bool settle_last(const char *folder, feed_file *last, error *err)
{
    file_path path = path_of(folder, last);
    buffer content = {0};
    bool ok = file_read(path.text, SIZE_MAX / 2, &content, err);
    last->size = feed_check_entries(buffer_bytes(&content), last->start);
    bool is_torn = last->size < content.size;
    buffer_free(&content);
    int descriptor = ok ? open(path.text, O_WRONLY | O_CLOEXEC) : -1;
    ok = ok && ((descriptor >= 0 && (!is_torn || ftruncate(descriptor, (off_t)last->size) == 0) &&
                 fdatasync(descriptor) == 0) ||
                error_errno(err, "%s", path.text));
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

static bool list(const char *folder, bool tidies, feed_file_list *files, error *err)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return error_errno(err, "%s", folder);
    bool ok = true;
    for (const struct dirent *next; ok && (next = readdir(listing));)
        ok =
            take_name(listing, next->d_name, tidies, files, err) || error_prefix(err, "%s", folder);
    closedir(listing);
    if (!ok || files->count == 0)
        return ok;
    qsort(files->items, files->count, sizeof *files->items, compare_starts);
    feed_file *last = &files->items[files->count - 1];
    for (feed_file *file = files->items; file < last; file++) {
        if (file->log != last->log)
            return error_set(err, "%s holds the files of two feeds; remove those of one", folder);
        file->size = MIN(file->size, file[1].start - file->start); /* less a failed write */
    }
    return !tidies || settle_last(folder, last, err);
}

bool feed_files_list(const char *folder, feed_file_list *files, error *err)
{
    return folder_create(folder, err) && list(folder, true, files, err);
}

bool feed_files_peek(const char *folder, feed_file_list *files, error *err)
{
    return access(folder, F_OK) != 0 || list(folder, false, files, err);
}

int feed_file_create(const char *folder, const feed_file *file, error *err)
{
    file_path path = path_of(folder, file);
    if (!file_replace(path.text, (bytes){0}, err))
        return -1;
    int descriptor = open(path.text, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0) {
        error_format_errno(err, "%s", path.text);
        unlink(path.text);
    }
    return descriptor;
}

void feed_file_remove(const char *folder, const feed_file *file)
{
    unlink(path_of(folder, file).text);
}

static void read_part(int descriptor, uint64_t position, uint64_t size, buffer *part)
{
    buffer_clear(part);
    ssize_t got = pread(descriptor, buffer_extend(part, size), size, (off_t)position);
    buffer_truncate(part, (size_t)MAX(got, 0));
}

bool feed_file_read(const char *folder, const feed_file *file, uint64_t offset, buffer *entries)
{
    int descriptor = open(path_of(folder, file).text, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    uint64_t position = offset - file->start, left = file->size - position;
    read_part(descriptor, position, MIN(left, READ_BYTES), entries);
    uint64_t first_size = feed_first_entry_size(buffer_bytes(entries));
    if (first_size > entries->size && first_size <= left)
        read_part(descriptor, position, first_size, entries);
    close(descriptor);
    buffer_truncate(entries, feed_check_entries(buffer_bytes(entries), offset));
    return entries->size > 0;
}

bool feed_file_erase(const char *folder, const feed_file *file, uint32_t vehicle, error *err)
{
    file_path path = path_of(folder, file);
    buffer content = {0};
    bool ok = file_read(path.text, SIZE_MAX / 2, &content, err);
    size_t whole_size = content.size; /* what cannot be read may be the vehicle's too */
    buffer_truncate(&content, feed_check_entries(buffer_bytes(&content), file->start));
    if (ok && (feed_blank_entries(&content, file->start, vehicle) || content.size < whole_size)) {
        ok = file_replace(path.text, buffer_bytes(&content), err);
        struct timespec written = {.tv_sec = (time_t)(file->written_us / SECOND_US)};
        utimensat(AT_FDCWD, path.text, (struct timespec[]){written, written}, 0);
    }
    buffer_free(&content);
    return ok;
}
