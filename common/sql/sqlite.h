/* SQLite behind sql.h, in WAL mode, and what only it has. */
#pragma once

#include "common/sql/sql.h"

#include <sqlite3.h>

/* Creates a private file if there is none. Refuses another program's file, or a newer version.
 * On failure, `*status` (if given) is SQLite's code: SQLITE_MISMATCH and SQLITE_FORMAT for those
 * two refusals. */
sql *sql_open(const char *path, const sql_format *format, int *status, error *err);
/* Reads a whole file and changes nothing. Refuses those two, and an empty or damaged one. */
bool sql_inspect(const char *path, const sql_format *format, error *err);

/* Moves the WAL into the file and empties it. False if a reader, such as a backup, still needs it
 * after `patience_ms`. Writers go on during that wait. */
bool sql_empty_log(sql *self, int patience_ms);
enum { SQL_SCRUB_PATIENCE_MS = 30000 }; /* where deleted bytes must leave the files */

bool sql_is_sqlite(const sql *self);
sqlite3 *sql_handle(sql *self);
/* SQLite's code for the latest failure. */
int sql_last_status(const sql *self);
