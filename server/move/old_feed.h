/* Moves the feed, so that sinks go on where they were. */
#pragma once

#include "common/sql/sql.h"

/* Into `to`, which has the sinks by now, and to which its own failures stick. */
bool old_feed_copy(const char *folder, sql *to, int64_t cluster_id, error *err);
