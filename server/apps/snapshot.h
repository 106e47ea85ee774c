/* A runner's memory, laid out and as bytes. Equal memories give equal bytes. */
#pragma once

#include "server/apps/runner.h"

/* The room that a state of that size takes in the block. */
static inline size_t state_room(size_t size)
{
    return (size + sizeof(max_align_t) - 1) / sizeof(max_align_t) * sizeof(max_align_t);
}

size_t states_size(void);

void snapshot_write(const runner_memory *memory, buffer *out);
/* Into a memory that has not begun. Reads as far as the bytes make sense. */
void snapshot_read(bytes saved, runner_memory *memory);
