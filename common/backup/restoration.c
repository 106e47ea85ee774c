/* The file is one line, "VERSION COPIED_US RESTORED_US". Renaming it ends the restore. */
#include "common/backup/restoration.h"

#include "common/base/file.h"
#include "common/base/memory.h"

#include <inttypes.h>
#include <unistd.h>

enum { VERSION = 1, MAX_FILE_SIZE = 4096 };

#define UNDER_WAY "%s/restoring"
#define DONE "%s/restored"

bool restoration_begin(const char *folder, restoration times, error *err)
{
    char *path = text_format(UNDER_WAY, folder);
    char *line =
        text_format("%d %" PRId64 " %" PRId64 "\n", VERSION, times.copied_us, times.restored_us);
    bool ok = file_replace(path, bytes_of_text(line), err);
    free(line);
    free(path);
    return ok;
}

bool restoration_end(const char *folder, error *err)
{
    char *from = text_format(UNDER_WAY, folder), *to = text_format(DONE, folder);
    bool ok = file_move(from, to, err);
    free(from);
    free(to);
    return ok;
}

static bool is_under_way(const char *folder)
{
    char *path = text_format(UNDER_WAY, folder);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

static bool parse(const char *path, const char *text, restoration *times, error *err)
{
    char *at = NULL;
    long version = strtol(text, &at, 10);
    if (version > VERSION)
        return error_set(err, "%s: has format version %ld, and this program knows up to %d", path,
                         version, VERSION);
    times->copied_us = strtoll(at, &at, 10);
    times->restored_us = strtoll(at, &at, 10);
    return (version == VERSION && *at == '\n') || error_set(err, "%s: is damaged", path);
}

bool restoration_read(const char *folder, restoration *times, error *err)
{
    *times = (restoration){0};
    if (is_under_way(folder))
        return error_set(err, "%s: its restore was cut off; empty it, and restore again", folder);
    char *path = text_format(DONE, folder);
    buffer content = {0};
    bool ok = access(path, F_OK) != 0 || (file_read(path, MAX_FILE_SIZE, &content, err) &&
                                          parse(path, buffer_text(&content), times, err));
    buffer_free(&content);
    free(path);
    return ok;
}
