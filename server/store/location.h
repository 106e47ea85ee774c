/* Where a store is kept: a folder, or a PostgreSQL database named by a postgresql:// URL.
 *
 * The store "history" is the file history.db in the one, and the schema caravan_history in the
 * other. Credentials and TLS are libpq's: the URL's parameters, PG* variables and ~/.pgpass. A URL
 * may hold a password, so never print a location.
 */
#pragma once

#include "common/sql/sql.h"

bool location_is_postgres(const char *location);
/* For a setting. Connects to nothing, and its error quotes nothing. */
bool location_check_url(const char *url, error *err);

/* Creates the store if it is not there, and refuses a newer format. `format` is written in the SQL
 * of dialect.h. A connection to PostgreSQL comes from a pool, to which sql_close returns it; once
 * broken, it connects again at its next use outside a transaction. */
sql *location_open(const char *location, const char *store, const sql_format *format, error *err);
