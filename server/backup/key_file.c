#include "server/backup/key_file.h"

#include "common/backup/key_format.h"
#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/sql/sqlite.h"

#include <unistd.h>

/* From the attached database, whichever of the two that is. */
#define COPY(table, columns)                                                                       \
    "INSERT INTO main." table "(" columns ") SELECT " columns " FROM other." table

int64_t key_file_count_changes(sql *live)
{
    return sql_run(live, "SELECT count FROM main.key_changes");
}

static void attach(sql *db, const char *path)
{
    sql_run(db, "ATTACH ? AS other", sql_text(path));
}

/* Ends the transaction too. */
static bool detach(sql *db, error *err)
{
    bool ok = sql_commit(db, err);
    sql_run(db, "DETACH other");
    return sql_check(db, ok ? err : &(error){0}) && ok;
}

static void remove_with_log(const char *path)
{
    static const char *const ENDINGS[] = {"-wal", "-shm", "-journal", ""};
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        char *part = text_format("%s%s", path, ENDINGS[i]);
        unlink(part);
        free(part);
    }
}

static bool fill(sql *draft, const char *register_path, int64_t *changes, error *err)
{
    sql_run(draft, "PRAGMA journal_mode = DELETE"); /* all must be in the file that is renamed */
    attach(draft, register_path);
    sql_begin_read(draft); /* sql_begin would lock the register too */
    sql_run(draft, COPY("key_changes", "count"));
    sql_run(draft, COPY("vehicles", EXPORTED_VEHICLES));
    sql_run(draft, COPY("memberships", EXPORTED_MEMBERSHIPS));
    sql_run(draft, COPY("keys", EXPORTED_KEYS));
    sql_run(draft, COPY("tokens", EXPORTED_TOKENS));
    *changes = key_file_count_changes(draft);
    return detach(draft, err);
}

bool key_file_write(const char *register_path, const char *path, int64_t *changes, error *err)
{
    char *folder = path_beside(path, "."), *draft_path = text_format("%s.new", path);
    remove_with_log(draft_path);
    sql *draft =
        folder_create(folder, err) ? sql_open(draft_path, &KEY_EXPORT_FORMAT, NULL, err) : NULL;
    bool ok = draft && fill(draft, register_path, changes, err);
    sql_close(draft);
    ok = ok && file_move(draft_path, path, err);
    remove_with_log(draft_path);
    free(draft_path);
    free(folder);
    return ok;
}

bool key_file_compare(sql *live, const char *path, key_file_state *state, error *err)
{
    if (!sql_inspect(path, &KEY_EXPORT_FORMAT, err))
        return false;
    attach(live, path);
    sql_begin_read(live);
    state->changes = sql_run(live, "SELECT count FROM other.key_changes");
    state->is_newer = state->changes > key_file_count_changes(live);
    int64_t ours = sql_run(live, "SELECT count(*) FROM main.vehicles"),
            theirs = sql_run(live, "SELECT count(*) FROM other.vehicles"),
            shared = sql_run(live, "SELECT count(*) FROM other.vehicles"
                                   " JOIN main.vehicles USING (id, enrolled_us)");
    bool retires_more = sql_run(live, "SELECT count(*) FROM other.keys AS theirs"
                                      " JOIN main.keys AS ours USING (name, generation)"
                                      " WHERE theirs.secret IS NULL AND ours.secret IS NOT NULL");
    state->has_vehicles = theirs > 0;
    if (!detach(live, err))
        return false;
    /* Vehicles are never removed, nor keys revived: the older has nothing that the newer lacks. */
    if (state->is_newer ? shared == ours : shared == theirs && !retires_more)
        return true;
    if (shared == 0)
        return error_set(err, "%s: its vehicles are not this server's; move the file away", path);
    return error_set(err,
                     "%s and the register each have changes that the other lacks; restore again "
                     "with it as --keys, or move it away and lose its enrolments and revocations",
                     path);
}

bool key_file_take_in(sql *live, const char *path, error *err)
{
    attach(live, path);
    sql_begin(live);
    sql_run(live, "DELETE FROM main.vehicles");
    sql_run(live, COPY("vehicles", EXPORTED_VEHICLES));
    sql_run(live, "DELETE FROM main.memberships");
    sql_run(live, COPY("memberships", EXPORTED_MEMBERSHIPS));
    sql_run(live, "DELETE FROM main.tokens");
    sql_run(live, COPY("tokens", EXPORTED_TOKENS));
    sql_run(live, "DELETE FROM main.keys WHERE secret IS NOT NULL");
    sql_run(live, COPY("keys", EXPORTED_KEYS) " WHERE true ON CONFLICT DO NOTHING");
    sql_run(live, "UPDATE main.key_changes SET count = 1 + (SELECT count FROM other.key_changes)");
    return detach(live, err);
}
