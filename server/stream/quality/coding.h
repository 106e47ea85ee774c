/* The pieces that the stored forms of quality counts are made of. */
#pragma once

#include "common/base/buffer.h"
#include "server/stream/quality/counts.h"

#include <endian.h>
#include <string.h>

/* A hash: eight bytes, little-endian. */
static inline void put_key(buffer *out, uint64_t key)
{
    buffer_append(out, &(uint64_t){htole64(key)}, sizeof key);
}

static inline bool take_key(bytes *rest, uint64_t *key)
{
    bytes taken;
    if (!bytes_take(rest, sizeof *key, &taken))
        return false;
    memcpy(key, taken.data, sizeof *key);
    *key = le64toh(*key);
    return true;
}

static inline void put_varints(buffer *out, const uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buffer_append_varint(out, values[i]);
}

static inline bool take_varints(bytes *rest, uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!bytes_take_varint(rest, &values[i]))
            return false;
    return true;
}

/* A varint with a bit for each kind of count that is over 0, and then a varint for each of them. */
static inline void put_counts(buffer *out, const quality_counts *counts)
{
    uint64_t kinds = 0;
    for (int kind = 0; kind < COUNT_KINDS; kind++)
        kinds |= (uint64_t)(counts->of[kind] > 0) << kind;
    buffer_append_varint(out, kinds);
    for (int kind = 0; kind < COUNT_KINDS; kind++)
        if (counts->of[kind] > 0)
            buffer_append_varint(out, (uint64_t)counts->of[kind]);
}

static inline bool take_counts(bytes *rest, quality_counts *counts)
{
    uint64_t kinds;
    if (!bytes_take_varint(rest, &kinds) || kinds >> COUNT_KINDS)
        return false;
    for (int kind = 0; kind < COUNT_KINDS; kind++) {
        uint64_t count = 0;
        if (kinds >> kind & 1 && (!bytes_take_varint(rest, &count) || count >> 56))
            return false;
        counts->of[kind] = (int64_t)count;
    }
    return true;
}
