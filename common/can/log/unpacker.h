/* Reads a file, and unpacks it where it starts as gzip or zstd does. */
#pragma once

#include "common/base/buffer.h"

typedef struct unpacker unpacker;

/* Takes `descriptor`, and closes it in the end. */
unpacker *unpacker_new(int descriptor);
void unpacker_free(unpacker *self);

/* Waits for at least one byte; `*size` is 0 at the end. */
bool unpacker_read(unpacker *self, uint8_t *data, size_t capacity, size_t *size, error *err);
/* Bytes read from the file. */
uint64_t unpacker_position(const unpacker *self);
