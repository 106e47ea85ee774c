#include "tools/caravan/backup/files.h"

#include "common/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

int copy_create(const char *folder, const char *name, error *err)
{
    char *path = text_format("%s/%s", folder, name), *parent = path_beside(path, ".");
    int descriptor = -1;
    if (folder_create(parent, err) &&
        (descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) < 0)
        error_format_errno(err, "%s", path);
    free(parent);
    free(path);
    return descriptor;
}

bool copy_sync(int descriptor)
{
    if (fdatasync(descriptor) != 0)
        return false;
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    return true;
}

bool copy_file(int source, const char *folder, const char *name, error *err)
{
    int target = copy_create(folder, name, err);
    if (target < 0)
        return false;
    struct stat status;
    bool ok = fstat(source, &status) == 0;
    for (off_t done = 0; ok && done < status.st_size;) {
        ssize_t sent =
            sendfile(target, source, &done, (size_t)MIN(status.st_size - done, COPY_STEP_BYTES));
        ok = sent >= 0 && copy_sync(target);
        if (sent == 0)
            break;
    }
    if (!ok)
        error_format_errno(err, "%s/%s", folder, name);
    close(target);
    return ok;
}

typedef bool visitor(const FTSENT *entry, void *context);

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* A folder comes after what it holds. Follows no link but `folder` itself. */
static bool walk(const char *folder, visitor *visit, void *context, error *err)
{
    FTS *tree = fts_open((char *[]){(char *)folder, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names);
    bool ok = tree || error_errno(err, "%s", folder);
    for (const FTSENT *entry; ok && (entry = fts_read(tree));) {
        bool has_vanished = entry->fts_level > 0 && entry->fts_errno == ENOENT;
        if (entry->fts_info == FTS_D || has_vanished ||
            strcmp(entry->fts_name, "lost+found") == 0) {
            continue;
        }
        errno = entry->fts_errno;
        ok = (!errno && visit(entry, context)) || error_errno(err, "%s", entry->fts_path);
    }
    if (tree)
        fts_close(tree);
    return ok;
}

static bool add_name(const FTSENT *entry, void *context)
{
    size_t length = 0;
    for (const FTSENT *part = entry; part->fts_level > 0; part = part->fts_parent)
        length += part->fts_namelen + (size_t)(part != entry);
    if (entry->fts_info == FTS_F && length > 0)
        array_push((name_list *)context, text_copy(entry->fts_path + entry->fts_pathlen - length));
    return true;
}

bool folder_list(const char *folder, name_list *names, error *err)
{
    return walk(folder, add_name, names, err);
}

void name_list_free(name_list *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i]);
    free(names->items);
}

static bool settle_entry(const FTSENT *entry, void *context)
{
    const struct stat *owner = context;
    /* Some network file systems refuse, and there root's own files serve as well. */
    if (geteuid() == 0 && lchown(entry->fts_path, owner->st_uid, owner->st_gid) != 0 &&
        errno != EPERM)
        return false;
    if (entry->fts_info != FTS_DP)
        return true;
    int descriptor = open(entry->fts_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = descriptor >= 0 && fsync(descriptor) == 0;
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

bool folder_settle(const char *folder, const char *like, error *err)
{
    struct stat owner;
    return (stat(like, &owner) == 0 || error_errno(err, "%s", like)) &&
           walk(folder, settle_entry, &owner, err);
}

static bool remove_entry(const FTSENT *entry, void *context)
{
    (void)context;
    return remove(entry->fts_path) == 0;
}

bool folder_remove(const char *folder, error *err)
{
    struct stat status;
    if (lstat(folder, &status) != 0)
        return errno == ENOENT || error_errno(err, "%s", folder);
    if (!S_ISDIR(status.st_mode))
        return unlink(folder) == 0 || error_errno(err, "%s", folder);
    return walk(folder, remove_entry, NULL, err);
}
