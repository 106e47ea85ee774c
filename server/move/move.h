/* Moves a stopped server's folder into a cluster that has never run. */
#pragma once

#include "server/cluster/settings.h"

/* Copies the stores, the feed, and the journal's receipts and what no checkpoint covers yet. All is
 * one transaction, so a move that was cut off has left nothing. The folder is only read. */
bool move_to_cluster(const char *folder, const cluster_settings *cluster, error *err);
