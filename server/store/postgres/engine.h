/* PostgreSQL behind sql.h. A statement is translated and prepared at its first use on a session.
 * Inside a transaction, one without columns is only queued, and its answer is read with the next
 * that has some, or the commit's.
 */
#pragma once

#include "common/sql/sql.h"

/* A connection to the schema caravan_STORE. sql_close hands it to `release` with no transaction or
 * failure left, or frees it if that is NULL. */
sql *postgres_open(const char *url, const char *store, const sql_format *format,
                   void (*release)(sql *self), error *err);
void postgres_free(sql *self);

/* Without running it. A failure sticks. */
void postgres_prepare(sql *self, const char *text);
