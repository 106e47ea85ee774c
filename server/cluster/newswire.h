/* Carries news (server/news.h) between nodes, through PostgreSQL, so that each follows all of it in
 * one order whatever becomes of NATS. Safe from any thread.
 */
#pragma once

#include "server/cluster/members.h"

typedef struct newswire newswire;

/* Before the stores are read into memory: it will follow all news from now on. Borrows both. */
newswire *newswire_open(const engines *links, members *others);
/* Takes NULL. */
void newswire_close(newswire *self);

/* For other nodes' news, on a thread of its own. After a failure it gets the same again. */
typedef bool news_follower(void *context, int topic, int64_t value, error *err);

void newswire_start(newswire *self, news_follower *follow, void *context);
void newswire_stop(newswire *self);

/* Gives its position; or 0 if PostgreSQL is away, and then posts NEWS_MISSED once that is back. */
int64_t newswire_post(newswire *self, int topic, int64_t value);
/* Until every other node has followed up to there, or its lease has run out. */
void newswire_await(newswire *self, int64_t position);
