#include "server/store/cluster/database.h"

#include "common/base/random.h"
#include "server/store/location.h"

static const sql_format FORMAT = {
    .name = "cluster",
    .application_id = 0x4376436C, /* "CvCl" */
    .version = 1,
    .schema =
        "CREATE TABLE identity(one boolean PRIMARY KEY DEFAULT true, id INTEGER NOT NULL,"
        "  partitions INTEGER NOT NULL);"
        "CREATE TABLE heads(log INTEGER PRIMARY KEY, position INTEGER NOT NULL DEFAULT 0,"
        "  trimmed INTEGER NOT NULL DEFAULT 0);"
        "INSERT INTO heads(log) VALUES(0), (1), (2), (3);"
        /* Uncompressed, so that a partition's slice is read without the others. */
        "CREATE TABLE groups(position INTEGER PRIMARY KEY, starts int4[] NOT NULL,"
        "  entries BLOB NOT NULL);"
        "ALTER TABLE groups ALTER entries SET STORAGE EXTERNAL;"
        "CREATE TABLE receipts(vehicle INTEGER, key BLOB, content BLOB NOT NULL,"
        "  received_us INTEGER NOT NULL, PRIMARY KEY(vehicle, key));"
        "CREATE INDEX receipts_by_age ON receipts(received_us);"
        "CREATE TABLE feed(log INTEGER, finish INTEGER, written_us INTEGER NOT NULL,"
        "  entries BLOB NOT NULL, PRIMARY KEY(log, finish));"
        "ALTER TABLE feed ALTER entries SET STORAGE EXTERNAL;"
        "CREATE TABLE news(position INTEGER PRIMARY KEY, node INTEGER NOT NULL,"
        "  topic INTEGER NOT NULL, value INTEGER NOT NULL);"
        "CREATE TABLE nodes(id INTEGER PRIMARY KEY, life INTEGER NOT NULL,"
        "  name TEXT NOT NULL, roles INTEGER NOT NULL,"
        "  lag_us INTEGER NOT NULL, wants_deferral INTEGER NOT NULL, followed INTEGER NOT NULL,"
        "  expires timestamptz NOT NULL);"
        /* The generation is a key, so a checkpoint's lock on it lets the other columns change. */
        "CREATE TABLE leases(number INTEGER PRIMARY KEY, generation INTEGER NOT NULL DEFAULT 0,"
        "  holder INTEGER NOT NULL DEFAULT 0, heir INTEGER NOT NULL DEFAULT 0,"
        "  load REAL NOT NULL DEFAULT 0, UNIQUE(number, generation));"
        "INSERT INTO leases(number) SELECT generate_series(0, 64);",
};

sql *cluster_db_open(const char *url, error *err)
{
    return location_open(url, "cluster", &FORMAT, err);
}

bool cluster_db_close(sql *db, error *err)
{
    bool has_worked = db && sql_check(db, err);
    sql_close(db);
    return has_worked;
}

int64_t cluster_random_id(void)
{
    uint64_t bits;
    random_secure(&bits, sizeof bits);
    return (int64_t)(bits >> 2) + 1;
}

cluster_identity cluster_db_identify(sql *db, cluster_identity proposed)
{
    sql_run(db, "INSERT INTO identity(id, partitions) VALUES(?, ?) ON CONFLICT DO NOTHING",
            sql_int(proposed.id), sql_int(proposed.partitions));
    cluster_identity found = {0};
    for (sql_row *row = sql_query(db, "SELECT id, partitions FROM identity"); sql_next(db, row);)
        found = (cluster_identity){sql_column_int(row, 0), (unsigned)sql_column_int(row, 1)};
    return found;
}

void cluster_db_read_heads(sql *db, log_head heads[HEAD_COUNT])
{
    sql_row *row = sql_query(db, "SELECT log, position, trimmed FROM heads WHERE log < ?",
                             sql_int(HEAD_COUNT));
    while (sql_next(db, row))
        heads[sql_column_int(row, 0)] = (log_head){sql_column_int(row, 1), sql_column_int(row, 2)};
}
