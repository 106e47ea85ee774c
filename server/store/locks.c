#include "server/store/locks.h"

#include "common/sql/sqlite.h"

static void take(sql *db, const char *text, int64_t key)
{
    if (!sql_is_sqlite(db))
        sql_run(db, text, sql_int(key));
}

static const char ALONE[] = "SELECT FROM pg_advisory_xact_lock(?)";

void lock_alone(sql *db, lock_name name)
{
    take(db, ALONE, name);
}

bool lock_try(sql *db, lock_name name)
{
    return sql_is_sqlite(db) || sql_run(db, "SELECT pg_try_advisory_xact_lock(?)", sql_int(name));
}

void lock_shared(sql *db, lock_name name)
{
    take(db, "SELECT FROM pg_advisory_xact_lock_shared(?)", name);
}

void lock_item(sql *db, lock_name kind, int32_t item)
{
    take(db, ALONE, (int64_t)kind << 32 | (uint32_t)item);
}
