/* Decides which worker should hold each partition. Does no I/O and reads no clock.
 *
 * A move costs a save and a reload, so a partition stays where it is unless moving it narrows the
 * gap between the busiest and the idlest worker by a clear margin.
 */
#pragma once

#include "server/store/cluster/leases.h"

/* Sets each lease's heir to one of the workers, of which there is at least one. */
void balance_partitions(lease_row *leases, unsigned partitions, const int64_t *workers,
                        size_t worker_count);
