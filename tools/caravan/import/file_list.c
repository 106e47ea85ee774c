#include "tools/caravan/import/file_list.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

static int is_shown(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static bool add_folder(file_list *self, const char *folder, error *err);

static bool add_member(file_list *self, const char *path, error *err)
{
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return add_folder(self, path, err);
    if (stat(path, &status) != 0)
        return error_errno(err, "%s", path);
    if (self->count == FOLDER_MAX_FILES)
        return error_set(err, "%s: over %d files; import fewer at a time", path, FOLDER_MAX_FILES);
    if (S_ISREG(status.st_mode))
        array_push(self, (listed_file){text_copy(path), true});
    return true;
}

static bool add_folder(file_list *self, const char *folder, error *err)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_shown, versionsort);
    if (count < 0)
        return error_errno(err, "%s", folder);
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    bool added = true;
    for (int i = 0; i < count; i++) {
        char *path = text_format("%s%s%s", folder, slash, entries[i]->d_name);
        added = added && add_member(self, path, err);
        free(path);
        free(entries[i]);
    }
    free(entries);
    return added;
}

bool file_is_regular(const char *path, error *err)
{
    struct stat status = {0};
    if (strcmp(path, "-") != 0 && stat(path, &status) != 0)
        return error_errno(err, "%s", path);
    return S_ISREG(status.st_mode) ||
           error_set(err, "%s: expected a file, since an import reads its input twice", path);
}

bool file_list_add(file_list *self, const char *path, error *err)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return add_folder(self, path, err);
    if (!file_is_regular(path, err))
        return false;
    array_push(self, (listed_file){text_copy(path), false});
    return true;
}

void file_list_free(file_list *self)
{
    for (size_t i = 0; i < self->count; i++)
        free(self->items[i].path);
    free(self->items);
}
