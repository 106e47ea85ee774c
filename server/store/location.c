#include "server/store/location.h"

#include "common/base/memory.h"
#include "common/sql/sqlite.h"
#include "server/store/postgres/pool.h"
#include "server/store/postgres/session.h"

#include <string.h>

bool location_is_postgres(const char *location)
{
    return strncmp(location, "postgresql://", 13) == 0 || strncmp(location, "postgres://", 11) == 0;
}

bool location_check_url(const char *url, error *err)
{
    if (!location_is_postgres(url))
        return error_set(err, "expected a URL that starts with postgresql://");
    return session_check_url(url, err);
}

sql *location_open(const char *location, const char *store, const sql_format *format, error *err)
{
    if (location_is_postgres(location))
        return pool_borrow(location, store, format, err);
    char *path = text_format("%s/%s.db", location, store);
    sql *db = sql_open(path, format, NULL, err);
    free(path);
    return db;
}
