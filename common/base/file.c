#include "common/base/file.h"

#include "common/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_read(const char *path, size_t max_size, buffer *content, error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_errno(err, "%s", path);
    buffer_clear(content);
    uint8_t block[16384];
    size_t size = 0;
    while (content->size <= max_size && (size = fread(block, 1, sizeof block, file)) > 0)
        buffer_append(content, block, size);
    bool ok = !ferror(file) || error_errno(err, "%s", path);
    fclose(file);
    if (ok && content->size > max_size)
        return error_set(err, "%s: larger than the limit of %zu bytes", path, max_size);
    return ok;
}

static bool write_synced(const char *path, bytes content, error *err)
{
    unlink(path);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (!file)
        return error_errno(err, "%s", path);
    bool ok = (content.size == 0 || fwrite(content.data, content.size, 1, file) == 1) &&
              fflush(file) == 0 && fsync(descriptor) == 0;
    if (!ok)
        error_errno(err, "%s", path);
    fclose(file);
    return ok;
}

static bool sync_folder_of(const char *path, error *err)
{
    char *folder = path_beside(path, ".");
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = (descriptor >= 0 && fsync(descriptor) == 0) || error_errno(err, "%s", folder);
    if (descriptor >= 0)
        close(descriptor);
    free(folder);
    return ok;
}

bool file_replace(const char *path, bytes content, error *err)
{
    char *draft = text_format("%s.new", path);
    bool ok = write_synced(draft, content, err) &&
              (rename(draft, path) == 0 || error_errno(err, "%s", path)) &&
              sync_folder_of(path, err);
    unlink(draft);
    free(draft);
    return ok;
}

bool file_move(const char *from, const char *to, error *err)
{
    return (rename(from, to) == 0 || error_errno(err, "%s", to)) && sync_folder_of(to, err) &&
           sync_folder_of(from, err);
}

static bool create_one(const char *path, error *err)
{
    if (mkdir(path, 0700) == 0)
        return sync_folder_of(path, err);
    return errno == EEXIST || error_errno(err, "cannot create the folder %s", path);
}

bool folder_create(const char *path, error *err)
{
    char *partial = text_format("%s/", path);
    bool ok = true;
    for (char *slash = strchr(partial + 1, '/'); ok && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        ok = create_one(partial, err);
        *slash = '/';
    }
    free(partial);
    return ok;
}

char *path_beside(const char *from, const char *path)
{
    const char *slash = strrchr(from, '/');
    if (path[0] == '/' || !slash)
        return text_copy(path);
    return text_format("%.*s/%s", (int)(slash - from), from, path);
}
