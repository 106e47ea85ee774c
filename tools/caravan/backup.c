#include "common/backup/restoration.h"
#include "common/base/file.h"
#include "common/base/log.h"
#include "common/cli/options.h"
#include "common/config/quantity.h"
#include "tools/caravan/backup/manifest.h"
#include "tools/caravan/backup/shelf.h"
#include "tools/caravan/backup/snapshot.h"
#include "tools/caravan/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { MAX_KEPT = 100000 };

/* Gives 0, or why it is not there. */
static int look_for(const char *folder, const char *name)
{
    char *path = text_format("%s/%s", folder, name);
    int cause = access(path, F_OK) == 0 ? 0 : errno;
    free(path);
    return cause;
}

static bool check_source(const char *data, error *err)
{
    if (strstr(data, "://") || look_for(data, CLUSTER_FILE) == 0)
        return error_set(err, "a cluster keeps its data in PostgreSQL; back that up with pg_dump");
    int cause = look_for(data, "register.db");
    if (cause == EACCES)
        return error_set(err, "%s is private; run this as the server's user, or as root", data);
    if (cause)
        return error_set(err, "%s holds no server's data; name its folder with --data", data);
    return restoration_read(data, &(restoration){0}, err);
}

/* Until the process ends. */
static bool claim(const char *folder, error *err)
{
    if (!folder_create(folder, err))
        return false;
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return error_errno(err, "%s", folder);
    return flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           error_set(err, "another backup is being written to %s", folder);
}

static bool check_outside(const char *folder, const char *data, error *err)
{
    char *inner = realpath(folder, NULL), *outer = realpath(data, NULL);
    size_t size = outer ? strlen(outer) : 0;
    bool is_inside = inner && outer && strncmp(inner, outer, size) == 0 &&
                     (inner[size] == '/' || inner[size] == '\0');
    free(inner);
    free(outer);
    return !is_inside ||
           error_set(err, "%s is within the data folder, and would be lost with it", folder);
}

/* A backup gets its name only once it is whole. */
static bool write_backup(const char *data, const char *folder, const char *draft, char **path,
                         error *err)
{
    int64_t copied_us = 0;
    if (!folder_remove(draft, err) || !folder_create(draft, err) ||
        !snapshot_copy(data, draft, &copied_us, err) || !manifest_write(draft, copied_us, err) ||
        !folder_settle(draft, folder, err))
        return false;
    *path = backup_path(folder, copied_us);
    return file_move(draft, *path, err);
}

/* Never the one just made, whatever the clock said of the others. */
static bool remove_oldest(const char *folder, const char *draft, const char *newest, size_t keep,
                          error *err)
{
    name_list paths = {0};
    backups_list(folder, &paths);
    bool ok = true;
    for (size_t i = 0, left = paths.count; ok && left > keep; i++) {
        if (strcmp(paths.items[i], newest) == 0)
            continue;
        ok = file_move(paths.items[i], draft, err) && folder_remove(draft, err);
        left--;
    }
    name_list_free(&paths);
    return ok;
}

static bool back_up(const char *data, const char *folder, size_t keep, error *err)
{
    if (!check_source(data, err) || !claim(folder, err) || !check_outside(folder, data, err))
        return false;
    char *draft = text_format("%s/unfinished-backup", folder), *path = NULL;
    bool ok = write_backup(data, folder, draft, &path, err);
    if (ok)
        puts(path);
    else
        folder_remove(draft, &(error){0});
    ok = ok && remove_oldest(folder, draft, path, keep, err);
    free(path);
    free(draft);
    return ok;
}

int command_backup(int argc, char **argv)
{
    const char *data = SERVICE_DATA_FOLDER, *keep_text = NULL;
    const command_spec spec = {
        "caravan backup",
        "FOLDER [OPTION]...",
        "Copies a server's data, as it is at one instant, into a new folder in FOLDER, and prints\n"
        "that folder's path. Run it on the server's machine, as its user or as root; the server\n"
        "may be running. The copy holds the vehicles' keys. \"caravan restore\" brings it back.",
        (const option_spec[]){
            {"data", "DIR", "the server's data folder (" SERVICE_DATA_FOLDER ")", .text = &data},
            {"keep", "N", "then remove all but the newest N backups", .text = &keep_text},
            {0}},
        .min_operands = 1,
        .max_operands = 1,
    };
    const char *folder = options_parse(&spec, argc, argv).items[0];
    error err;
    int64_t keep = INT32_MAX;
    if (keep_text && !parse_integer(keep_text, 1, MAX_KEPT, &keep, &err))
        return options_refuse(&spec, "--keep: %s", err.text);
    if (!*folder)
        return options_refuse(&spec, "FOLDER is empty");
    signal(SIGXFSZ, SIG_IGN);
    if (back_up(data, folder, (size_t)keep, &err))
        return EXIT_DONE;
    log_error("%s", err.text);
    return EXIT_FAILED;
}
