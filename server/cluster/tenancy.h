/* A worker's partitions. A thread claims those that it is heir to, runs their pipelines, reports
 * their load, and hands back those that another should have.
 *
 * It need not be quick to notice a lost lease: PostgreSQL refuses that share's checkpoints.
 */
#pragma once

#include "server/cluster/state.h"

typedef struct tenancy tenancy;

tenancy *tenancy_start(cluster *node);
/* Saves and hands back all. Takes NULL. */
void tenancy_stop(tenancy *self);
