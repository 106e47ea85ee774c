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
