#include "common/record/arena.h"

#include <stdalign.h>

enum { FIRST_BLOCK_SIZE = 4096 };

struct arena_block {
    arena_block *older;
    size_t size;
    alignas(max_align_t) uint8_t data[];
};

static void free_blocks(arena_block *block)
{
    while (block) {
        arena_block *older = block->older;
        free(block);
        block = older;
    }
}

void *arena_take(arena *self, size_t size)
{
    size = roundup(size, alignof(max_align_t));
    if (!self->block || size > self->block->size - self->used) {
        size_t block_size = MAX(size, self->block ? 2 * self->block->size : FIRST_BLOCK_SIZE);
        arena_block *block = memory_resize(NULL, 1, sizeof *block + block_size);
        block->older = self->block;
        block->size = block_size;
        *self = (arena){block, 0};
    }
    self->used += size;
    return self->block->data + self->used - size;
}

void arena_clear(arena *self)
{
    if (self->block) {
        free_blocks(self->block->older);
        self->block->older = NULL;
    }
    self->used = 0;
}

void arena_free(arena *self)
{
    free_blocks(self->block);
    *self = (arena){0};
}

static void *allocate(void *self, size_t size)
{
    return arena_take(self, size);
}

static void keep(void *self, void *block)
{
    (void)self, (void)block;
}

ProtobufCAllocator arena_allocator(arena *self)
{
    return (ProtobufCAllocator){allocate, keep, self};
}
