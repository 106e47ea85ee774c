/* Keeps other workers' vehicles in this node's fleet table. It asks only when the table is about to
 * be read, and only for the rows that have changed since.
 */
#pragma once

#include "server/cluster/state.h"

typedef struct mirror mirror;

mirror *mirror_new(cluster *node);
/* Takes NULL. */
void mirror_free(mirror *self);

/* A fleet_source, whose context is the mirror. The rows of a worker that does not answer age. */
void mirror_update(void *context);
/* Its context is the cluster. */
call_handler mirror_serve;
