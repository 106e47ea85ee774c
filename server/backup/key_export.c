#include "server/backup/key_export.h"

#include "common/backup/restoration.h"
#include "common/base/log.h"
#include "common/base/memory.h"
#include "common/sql/sqlite.h"
#include "server/backup/key_file.h"
#include "server/store/formats.h"
#include "server/ticker.h"

#include <unistd.h>

#define LOOK_EVERY_US (250 * MILLISECOND_US)
#define RETRY_US (5 * SECOND_US)
/* A large fleet's rotation changes keys for hours, and may take only so much of a core. */
enum { REST_PER_WORK = 10 };

struct key_export {
    char *register_path, *path;
    sql *live;
    int64_t written; /* the changes that the file has; negative for none */
    bool is_failing;
    ticker *thread;
};

static bool take_in(key_export *self, const char *path, error *err)
{
    if (!key_file_take_in(self->live, path, err))
        return false;
    log_info("brought vehicles, keys and tokens up to date from %s", path);
    return true;
}

static bool take_restored(key_export *self, const char *folder, error *err)
{
    char *path = text_format("%s/" RESTORED_KEYS_FILE, folder);
    key_file_state state;
    bool ok = access(path, F_OK) != 0 || (key_file_compare(self->live, path, &state, err) &&
                                          (!state.is_newer || take_in(self, path, err)) &&
                                          (unlink(path) == 0 || error_errno(err, "%s", path)));
    free(path);
    return ok;
}

/* With the keys but not the data, a server would take what vehicles hold, and a restore that came
 * later would lose it. */
static bool take_own(key_export *self, const char *folder, error *err)
{
    key_file_state state;
    if (access(self->path, F_OK) != 0)
        return true;
    if (!key_file_compare(self->live, self->path, &state, err))
        return false;
    if (sql_run(self->live, "SELECT count(*) FROM vehicles") > 0) {
        self->written = state.changes;
        return !state.is_newer || take_in(self, self->path, err);
    }
    return !state.has_vehicles ||
           error_set(err,
                     "%s has a fleet's keys, and %s has no vehicle; empty that folder and run "
                     "\"caravan restore\", or move the file away to start afresh",
                     self->path, folder);
}

static void write_if_changed(key_export *self)
{
    error err;
    int64_t changes = key_file_count_changes(self->live);
    bool ok = sql_check(self->live, &err) &&
              ((changes == self->written && access(self->path, F_OK) == 0) ||
               key_file_write(self->register_path, self->path, &changes, &err));
    if (ok)
        self->written = changes;
    if (!ok && !self->is_failing)
        log_error("the key export is out of date: %s", err.text);
    else if (ok && self->is_failing)
        log_info("the key export is current again");
    self->is_failing = !ok;
}

static int64_t take_turn(void *context)
{
    key_export *self = context;
    int64_t started_us = clock_boot_us();
    write_if_changed(self);
    int64_t earned_us = (clock_boot_us() - started_us) * REST_PER_WORK;
    return self->is_failing ? RETRY_US : CLAMP(earned_us, LOOK_EVERY_US, RETRY_US);
}

key_export *key_export_start(const char *folder, const char *path, error *err)
{
    key_export *self = memory_new(1, sizeof *self);
    self->register_path = text_format("%s/register.db", folder);
    self->path = *path ? text_copy(path) : text_format("%s/keys.db", folder);
    self->written = -1;
    self->live = sql_open(self->register_path, &REGISTER_FORMAT, NULL, err);
    if (self->live && take_restored(self, folder, err) && take_own(self, folder, err)) {
        self->thread = ticker_start_paced("key-export", take_turn, self);
        return self;
    }
    key_export_stop(self);
    return NULL;
}

void key_export_stop(key_export *self)
{
    if (!self)
        return;
    if (self->thread) {
        ticker_stop(self->thread);
        write_if_changed(self);
    }
    sql_close(self->live);
    free(self->register_path);
    free(self->path);
    free(self);
}
