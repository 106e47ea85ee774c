/* A worker's partitions. A thread claims those that it is heir to, runs their pipelines, reports
 * their load, and hands back those that another should have.
 *
 * It need not be quick to notice a lost lease: PostgreSQL refuses that share's checkpoints, and
 * what it would publish.
 */
#pragma once

#include "server/cluster/state.h"

typedef struct tenancy tenancy;

tenancy *tenancy_new(cluster *node);
/* Takes NULL, like the next two. */
void tenancy_free(tenancy *self);

void tenancy_start(tenancy *self);
/* Saves all. The leases end when the node leaves. */
void tenancy_stop(tenancy *self);

/* Ends all unsaved, as their leases are lost. From any thread; the context is the tenancy. */
void tenancy_drop(void *context);
