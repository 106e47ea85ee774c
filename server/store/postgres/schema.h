/* A store's schema in PostgreSQL. Its table `format` holds the version. */
#pragma once

#include "common/sql/sql.h"
#include "server/store/postgres/session.h"

/* Makes the session's names those of caravan_STORE, which it creates if need be. Refuses a newer
 * version. After a failure, close the session. */
bool schema_enter(session *within, const char *store, const sql_format *format, error *err);
