/* How far each of the cluster's logs has come, as far as this node knows. A thread asks PostgreSQL
 * twenty times a second. Safe from any thread.
 */
#pragma once

#include "server/store/cluster/database.h"

typedef struct heads heads;

heads *heads_start(const char *url, error *err);
/* Takes NULL. */
void heads_stop(heads *self);

/* Waits for nothing. */
log_head heads_get(heads *self, head_name log);
/* The journal's position as it was known a moment ago, which is how long the bus may take. */
int64_t heads_settled(heads *self);
/* Asks now. */
bool heads_refresh(heads *self, error *err);
/* That position is known to be committed. */
void heads_advance(heads *self, head_name log, int64_t position);
/* Until the log has passed that position, or about that long. */
void heads_await(heads *self, head_name log, int64_t position, int64_t wait_us);
