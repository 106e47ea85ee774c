/* Work is shared out by vehicle. A vehicle's partition never changes, and is part of the formats.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { PARTITION_COUNT = 64 };

/* A bit for each. */
typedef uint64_t partition_set;

#define ALL_PARTITIONS UINT64_MAX

static inline unsigned partition_of(uint32_t vehicle)
{
    return vehicle % PARTITION_COUNT;
}

static inline bool partitions_have(partition_set partitions, uint32_t vehicle)
{
    return partitions >> partition_of(vehicle) & 1;
}

/* A thread, or a cluster's partition, takes every so manieth of them: one share out of `shares`. */
static inline unsigned share_of(uint32_t vehicle, unsigned shares)
{
    return partition_of(vehicle) % shares;
}

static inline partition_set partitions_of_share(unsigned share, unsigned shares)
{
    partition_set set = 0;
    for (unsigned partition = share; partition < PARTITION_COUNT; partition += shares)
        set |= (partition_set)1 << partition;
    return set;
}

/* In place of a lease's generation, which counts from 1. */
enum { NO_LEASE = 0 };
