/* The journal's groups: a row for each commit, which holds a slice for each partition. */
#pragma once

#include "server/store/cluster/database.h"

/* Slice i runs from starts[i] to starts[i + 1]. Gives the position. */
int64_t groups_append(sql *db, bytes slices, const uint32_t *starts, unsigned partitions);
/* Makes every later position higher than this one. */
void groups_skip_to(sql *db, int64_t position);

typedef void slice_taker(void *context, int64_t position, bytes slice);

/* Hands over, in order, the partition's slices after `after` and up to `through`, but for the empty
 * ones. Stops early at about a megabyte. Gives the position that it has read through. */
int64_t groups_read(sql *db, unsigned partition, int64_t after, int64_t through, slice_taker *take,
                    void *context);

/* Deletes a bounded number of the groups up to there. True if there may be more. */
bool groups_trim(sql *db, int64_t through);

/* In a transaction: keeps others from the receipts until its end. Vehicles' commits go on. */
void receipts_lock(sql *db);
