/* Memory that is freed all at once, so that unpacking a message costs no malloc.
 *
 *     ProtobufCAllocator allocator = arena_allocator(&scratch);
 *     Wire__Record *record = wire__record__unpack(&allocator, size, data);
 *     ...
 *     arena_clear(&scratch);
 */
#pragma once

#include "common/base/memory.h"

#include <protobuf-c/protobuf-c.h>

typedef struct arena_block arena_block;

/* Starts zeroed. */
typedef struct {
    arena_block *block;
    size_t used;
} arena;

/* Aligned for any type, and not zeroed. It stays where it is until arena_clear. */
NEVER_NULL void *arena_take(arena *self, size_t size);
/* Keeps the largest block, so that a steady load allocates nothing. */
void arena_clear(arena *self);
void arena_free(arena *self);

ProtobufCAllocator arena_allocator(arena *self);
