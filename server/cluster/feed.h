/* The feed of a cluster lies in PostgreSQL, so a cursor holds on every node, and what a sink has
 * yet to take outlives any of them. Each node writes what its pipelines have published twenty times
 * a second, and before each checkpoint.
 */
#pragma once

#include "server/cluster/engines.h"
#include "server/stream/feed.h"

/* Borrows `links`. End it with feed_close. It is trimmed only while `*is_on_duty`. */
feed *shared_feed_open(const engines *links, int64_t max_age_us, int64_t max_size,
                       const _Atomic bool *is_on_duty);
