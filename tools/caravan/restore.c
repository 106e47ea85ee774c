#include "common/backup/key_format.h"
#include "common/backup/restoration.h"
#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/log.h"
#include "common/cli/options.h"
#include "common/sql/sqlite.h"
#include "tools/caravan/backup/manifest.h"
#include "tools/caravan/backup/shelf.h"
#include "tools/caravan/commands.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *data;
    char *backup, *keys; /* either may be NULL */
    bool has_older;
    name_list names;
    restoration times;
} restore_job;

/* NULL unless it is there. */
static char *existing(const char *folder, const char *name)
{
    char *path = text_format("%s/%s", folder, name);
    if (access(path, F_OK) == 0)
        return path;
    free(path);
    return NULL;
}

/* `given` is one backup, or a folder of them. */
static bool choose(restore_job *self, const char *given, error *err)
{
    struct stat status;
    if (stat(given, &status) == 0 && !S_ISDIR(status.st_mode))
        return error_set(err, "%s is no backup's folder; a key export goes after --keys", given);
    if (access(given, R_OK | X_OK) != 0)
        return error_errno(err, "%s", given);
    name_list paths = {0};
    backups_list(given, &paths);
    self->backup = text_copy(paths.count ? paths.items[paths.count - 1] : given);
    self->has_older = paths.count > 1;
    name_list_free(&paths);
    if (access(self->backup, R_OK | X_OK) != 0)
        return error_errno(err, "%s", self->backup);
    if (!self->keys)
        self->keys = existing(self->backup, "../keys.db");
    return true;
}

static bool check_backup(restore_job *self, error *err)
{
    char *manifest = existing(self->backup, MANIFEST_FILE);
    bool ok = manifest ? manifest_verify(self->backup, &self->times.copied_us, &self->names, err)
                       : error_set(err, "%s is no backup: it has no manifest", self->backup);
    free(manifest);
    return ok || (self->has_older &&
                  error_prefix(err, "the newest backup is unfit, so name an older one"));
}

static bool check_keys(const char *path, error *err)
{
    if (access(path, R_OK) != 0)
        return error_errno(err, "%s", path);
    return sql_inspect(path, &KEY_EXPORT_FORMAT, err) ||
           error_prefix(err, "give a sound key export with --keys, or move this one away");
}

static bool check_target(const char *data, error *err)
{
    name_list names = {0};
    bool ok =
        folder_create(data, err) && folder_list(data, &names, err) &&
        (names.count == 0 ||
         error_set(err, "%s is not empty; stop the server, and move what it holds aside", data));
    name_list_free(&names);
    return ok;
}

static bool bring(const char *path, const char *data, const char *name, error *err)
{
    int source = open(path, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return error_errno(err, "%s", path);
    bool ok = copy_file(source, data, name, err);
    close(source);
    return ok;
}

static bool restore(restore_job *self, error *err)
{
    bool ok = (!self->keys || check_keys(self->keys, err)) && check_target(self->data, err) &&
              (!self->backup || check_backup(self, err)) &&
              restoration_begin(self->data, self->times, err);
    for (size_t i = 0; ok && i < self->names.count; i++) {
        char *path = text_format("%s/%s", self->backup, self->names.items[i]);
        ok = bring(path, self->data, self->names.items[i], err);
        free(path);
    }
    return ok && (!self->keys || bring(self->keys, self->data, RESTORED_KEYS_FILE, err)) &&
           folder_settle(self->data, self->data, err) && restoration_end(self->data, err);
}

static void tell(const restore_job *self)
{
    if (self->backup)
        log_info("restored %s to %s", self->backup, self->data);
    if (self->keys)
        log_info("the server takes in %s at its start", self->keys);
    else
        log_warning("no key export: enrolments, rotations and revocations since the backup are "
                    "lost, unless the server finds its own; see --keys");
}

int command_restore(int argc, char **argv)
{
    restore_job self = {SERVICE_DATA_FOLDER, .times.restored_us = clock_utc_us()};
    const char *keys = NULL;
    const command_spec spec = {
        "caravan restore",
        "BACKUP [OPTION]...\n--keys FILE [OPTION]...",
        "Checks a backup, and fills an empty data folder from it. Given a folder of backups, it\n"
        "takes the newest. Then start the server: vehicles send again what they still hold.\n"
        "From a key export alone, the fleet comes back without its history.",
        (const option_spec[]){
            {"data", "DIR", "the server's data folder (" SERVICE_DATA_FOLDER ")",
             .text = &self.data},
            {"keys", "FILE", "the key export; else keys.db beside the backup", .text = &keys},
            {0}},
        .max_operands = 1,
    };
    operand_list given = options_parse(&spec, argc, argv);
    if (given.count == 0 && !keys)
        return options_refuse(&spec, "expected a backup, or --keys");
    if (!*self.data)
        return options_refuse(&spec, "--data is empty");
    self.keys = keys ? text_copy(keys) : NULL;
    error err;
    bool ok = (given.count == 0 || choose(&self, given.items[0], &err)) && restore(&self, &err);
    if (ok)
        tell(&self);
    else
        log_error("%s", err.text);
    name_list_free(&self.names);
    free(self.backup);
    free(self.keys);
    return ok ? EXIT_DONE : EXIT_FAILED;
}
