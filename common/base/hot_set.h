/* The memory that some work has just used, to be fetched ahead of the next time. In a large fleet a
 * vehicle's state has left the cache between its packets, and following its pointers would wait for
 * one miss after another. Nothing is ever read through a set, so its blocks may have been freed.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { HOT_SET_BLOCKS = 20, HOT_BLOCK_MAX_BYTES = 4096, CACHE_LINE_BYTES = 64 };

/* Starts zeroed. */
typedef struct {
    uint16_t count, sizes[HOT_SET_BLOCKS];
    const void *blocks[HOT_SET_BLOCKS];
} hot_set;

/* Takes NULL. What does not fit is left out. */
static inline void hot_set_add(hot_set *self, const void *block, size_t size)
{
    if (!block || self->count == HOT_SET_BLOCKS)
        return;
    self->blocks[self->count] = block;
    self->sizes[self->count++] = size < HOT_BLOCK_MAX_BYTES ? (uint16_t)size : HOT_BLOCK_MAX_BYTES;
}

#define hot_set_add_array(self, array)                                                             \
    hot_set_add(self, (array)->items, (array)->count * sizeof *(array)->items)

/* Where its next item will go. */
#define hot_set_add_end(self, array)                                                               \
    hot_set_add(self, (array)->items ? (array)->items + (array)->count : NULL, CACHE_LINE_BYTES)

static inline void prefetch_block(const void *block, size_t size)
{
    for (size_t at = 0; at < size + (uintptr_t)block % CACHE_LINE_BYTES; at += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)block + at);
    __asm__ volatile(""); /* or GCC takes the function to do nothing, and drops its calls */
}

static inline void hot_set_prefetch(const hot_set *self)
{
    for (size_t i = 0; i < self->count; i++)
        prefetch_block(self->blocks[i], self->sizes[i]);
}
