/* SQLite behind sql.h, in WAL mode, and what only it has. */
#pragma once

#include "common/sql/sql.h"

#include <sqlite3.h>

/* Creates a private file if there is none. Refuses another program's file, or a newer version.
 * On failure, `*status` (if given) is SQLite's code; SQLITE_MISMATCH for those refusals. */
sql *sql_open(const char *path, const sql_format *format, int *status, error *err);

bool sql_is_sqlite(const sql *self);
sqlite3 *sql_handle(sql *self);
/* SQLite's code for the latest failure. */
int sql_last_status(const sql *self);
