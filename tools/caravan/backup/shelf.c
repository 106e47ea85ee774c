#include "tools/caravan/backup/shelf.h"

#include "common/signal/calendar.h"

#include <dirent.h>
#include <fnmatch.h>

char *backup_path(const char *folder, int64_t copied_us)
{
    calendar_time at = calendar_of(copied_us);
    return text_format("%s/%04d-%02d-%02dT%02d%02d%02d.%03dZ", folder, at.year, at.month, at.day,
                       at.hour, at.minute, at.second, at.microsecond / 1000);
}

static int is_backup(const struct dirent *entry)
{
    return fnmatch("2[0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]T??????.???Z", entry->d_name, 0) == 0;
}

void backups_list(const char *folder, name_list *paths)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_backup, alphasort);
    for (int i = 0; i < count; i++) {
        array_push(paths, text_format("%s/%s", folder, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
}
