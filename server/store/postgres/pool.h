/* This process's connections to PostgreSQL, with their prepared statements. From any thread. */
#pragma once

#include "common/sql/sql.h"

enum { POOL_MAX_LENT = 96 /* for each store */, POOL_MAX_IDLE = 8 };

/* sql_close returns it. At the limit, waits up to 10 s for one. */
sql *pool_borrow(const char *url, const char *store, const sql_format *format, error *err);
