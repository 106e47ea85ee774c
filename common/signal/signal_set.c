#include "common/signal/signal_set.h"

#include <string.h>

enum { BLOCK_SIZE = 16384, ALIGNMENT = 8 };

void signal_set_free(signal_set *self)
{
    for (size_t i = 0; i < self->blocks.count; i++)
        free(self->blocks.items[i]);
    free(self->blocks.items);
    free(self->list.items);
    *self = (signal_set){0};
}

void *signal_set_memory(signal_set *self, size_t size)
{
    size = roundup(size, (size_t)ALIGNMENT);
    if (self->block_used + size >= self->block_size) {
        self->block_size = MAX(size, (size_t)BLOCK_SIZE);
        self->block_used = 0;
        array_push(&self->blocks, memory_new(1, self->block_size));
    }
    self->block_used += size;
    return self->blocks.items[self->blocks.count - 1] + self->block_used - size;
}

char *signal_set_text(signal_set *self, const char *text)
{
    size_t size = strlen(text) + 1;
    return *text ? memcpy(signal_set_memory(self, size), text, size) : "";
}

char *signal_set_name(signal_set *self, const char *group, const char *name)
{
    char *joined = signal_set_memory(self, strlen(group) + strlen(name) + 2);
    stpcpy(stpcpy(stpcpy(joined, group), "."), name);
    return joined;
}
