/* A session with PostgreSQL, in libpq's pipeline mode, on which no wait is endless.
 *
 * The URL's tcp_user_timeout (30 s) also limits each statement, and the wait for a silent server.
 */
#pragma once

#include "common/base/buffer.h"

#include <postgresql/libpq-fe.h>

/* Starts zeroed. */
typedef struct {
    PGconn *link; /* NULL while there is no session */
    int patience_ms;
    int batches_owed; /* sent, and not yet answered */
    size_t batch_size;
    unsigned names_used; /* for prepared statements */
    int64_t changes, total_changes;
} session;

/* No error quotes the URL. */
bool session_check_url(const char *url, error *err);

bool session_open(session *self, const char *url, error *err);
void session_close(session *self);
/* Between transactions: closes the session unless the server is still there. */
void session_probe(session *self);

/* Several statements without values. Gives the last one's result, for PQclear, or NULL. */
PGresult *session_script(session *self, const char *script, error *err);

/* Call before queueing a request of about `size` bytes with libpq, and `session_queued` with what
 * libpq said. A false from these or the next two may have closed the session. */
bool session_make_room(session *self, size_t size, error *err);
bool session_queued(session *self, int is_queued, error *err);
/* Sends what is queued, and does not wait for the answers. */
bool session_send(session *self, error *err);
/* Sends, and waits for all answers. Reports the first failure. Hands over the last result, if
 * `last` is given. */
bool session_collect(session *self, PGresult **last, error *err);
