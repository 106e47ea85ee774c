/* Marks need no copy: a gateway makes them from history's lanes. */
#include "server/move/move.h"

#include "common/base/log.h"
#include "server/cluster/journal/slices.h"
#include "server/data_folder.h"
#include "server/journal/sqlite/database.h"
#include "server/move/old_feed.h"
#include "server/move/old_store.h"
#include "server/store/cluster/groups.h"
#include "server/store/formats.h"
#include "server/store/location.h"

#include <inttypes.h>
#include <unistd.h>

typedef struct {
    const char *folder;
    sql *db; /* the cluster's, through which all its stores are written */
    cluster_identity identity;
    entry_list entries;
    sliced_group sliced;
    int64_t damaged_position;
} move;

static bool claim_folder(const char *folder, error *err)
{
    char *path = text_format("%s/history.db", folder);
    bool is_there = access(path, R_OK) == 0 || error_errno(err, "nothing to move: %s", path);
    free(path);
    return is_there && data_folder_lock(folder, err);
}

static bool create_stores(const char *url, error *err)
{
    for (size_t i = 0; i < STORE_COUNT; i++) {
        sql *made = location_open(url, STORES[i].name, STORES[i].format, err);
        if (!made)
            return false;
        sql_close(made);
    }
    return true;
}

/* A node that starts meanwhile, or a second move, waits for the identity. */
static bool claim_cluster(move *self, unsigned partitions, error *err)
{
    int64_t id = cluster_random_id();
    self->identity = cluster_db_identify(self->db, (cluster_identity){id, partitions});
    return sql_check(self->db, err) &&
           (self->identity.id == id ||
            error_set(err, "the database is not empty: a node has run on it, or a move has "
                           "finished. To move into it, drop it and create it anew"));
}

/* A segment's id is never used twice, though the segment be gone. */
static bool copy_next_id(move *self, sqlite3 *history, error *err)
{
    int64_t last = 0;
    bool is_read = old_store_read_number(
        history, "SELECT seq FROM sqlite_sequence WHERE name = 'contents'", &last, err);
    sql_run(self->db, "SELECT setval(pg_get_serial_sequence('caravan_history.contents', 'id'), ?)",
            sql_int(last + 1));
    return is_read;
}

static bool copy_store(move *self, const store_kind *kind, error *err)
{
    log_info("moving the %s", kind->format->name);
    sqlite3 *old = old_store_open(self->folder, kind->name, kind->format, err);
    bool ok = old && old_store_copy_all(old, self->db, kind->name, err) &&
              (kind->format != &HISTORY_FORMAT || copy_next_id(self, old, err));
    sqlite3_close(old);
    return ok && sql_check(self->db, err);
}

/* At its old position, which checkpoints name. */
static bool copy_group(void *context, sqlite3_stmt *row)
{
    move *self = context;
    int64_t position = sqlite3_column_int64(row, 0);
    const uint8_t *data = sqlite3_column_blob(row, 1);
    if (!group_decode((bytes){data, (size_t)sqlite3_column_bytes(row, 1)}, &self->entries)) {
        self->damaged_position = position;
        return false;
    }
    unsigned partitions = self->identity.partitions;
    sliced_group_fill(&self->sliced, self->entries.items, self->entries.count, partitions);
    groups_skip_to(self->db, position - 1);
    groups_append(self->db, buffer_bytes(&self->sliced.slices), self->sliced.starts, partitions);
    return !sql_has_failed(self->db);
}

static bool copy_journal(move *self, error *err)
{
    log_info("moving the journal");
    sqlite3 *old = old_store_open(self->folder, "journal", &JOURNAL_FORMAT, err);
    char *tail =
        text_format("SELECT position, entries FROM groups WHERE position > %" PRId64 " ORDER BY 1",
                    sql_run(self->db, "SELECT min(covered) FROM caravan_history.progress"));
    bool ok = old && old_store_read(old, tail, copy_group, self, err) &&
              old_store_copy_table(old, "receipts", self->db, "cluster", err);
    free(tail);
    sqlite3_close(old);
    if (self->damaged_position)
        return error_set(err, "%s/journal.db: group %" PRId64 " is damaged", self->folder,
                         self->damaged_position);
    return ok && sql_check(self->db, err);
}

static bool copy_all(move *self, unsigned partitions, error *err)
{
    sql_begin(self->db);
    bool ok = claim_cluster(self, partitions, err);
    for (size_t i = 0; ok && i < STORE_COUNT; i++)
        ok = copy_store(self, &STORES[i], err);
    return ok && copy_journal(self, err) &&
           old_feed_copy(self->folder, self->db, self->identity.id, err) &&
           sql_commit(self->db, err);
}

bool move_to_cluster(const char *folder, const cluster_settings *cluster, error *err)
{
    if (!*cluster->postgresql)
        return error_set(err, "a move needs [cluster] postgresql in the config");
    move self = {folder};
    bool is_moved = claim_folder(folder, err) && create_stores(cluster->postgresql, err) &&
                    (self.db = cluster_db_open(cluster->postgresql, err)) &&
                    copy_all(&self, cluster->partitions, err);
    sql_close(self.db);
    free(self.entries.items);
    sliced_group_free(&self.sliced);
    if (is_moved)
        log_info("moved %s into the cluster; start its nodes, each with a new folder", folder);
    return is_moved;
}
