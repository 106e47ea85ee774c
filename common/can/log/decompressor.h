/* Reads a file, and unpacks it where it starts as gzip or zstd does. */
#pragma once

#include "common/base/buffer.h"

typedef struct decompressor decompressor;

/* Takes `descriptor`, and closes it in the end. */
decompressor *decompressor_new(int descriptor);
void decompressor_free(decompressor *self);

/* Waits for at least one byte; `*size` is 0 at the end. */
bool decompressor_read(decompressor *self, uint8_t *data, size_t capacity, size_t *size,
                       error *err);
/* Bytes read from the file. */
uint64_t decompressor_position(const decompressor *self);
