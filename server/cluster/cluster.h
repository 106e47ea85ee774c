/* Makes this server a node of a cluster; docs/cluster.md tells how one works.
 *
 * In this order: open it; open the server's parts, with the stores in PostgreSQL and what the
 * cluster lends; join; serve; leave; close the parts; close it.
 */
#pragma once

#include "server/cluster/settings.h"
#include "server/news.h"

/* Borrows `parts`, and uses none of them before it joins. Before any thread starts. */
cluster *cluster_open(const cluster_settings *settings, const services *parts, error *err);
/* Takes NULL. */
void cluster_close(cluster *self);

/* What it lends. The caller closes the journal. */
journal *cluster_open_journal(cluster *self);
const struct stream_peers *cluster_peers(const cluster *self);
/* An order_news, whose content reaches every node's demand board. */
_Atomic int64_t *cluster_order_news(cluster *self);

bool cluster_join(cluster *self, error *err);
/* Saves its vehicles, and hands its leases back. Takes NULL. */
void cluster_leave(cluster *self);

/* The rest is safe from any thread. */

/* Waits until every other live node has followed. What cannot be sent now is made up for. */
void cluster_spread(cluster *self, news_topic topic, int64_t value);
/* The same, without the wait. */
void cluster_post(cluster *self, news_topic topic, int64_t value);
