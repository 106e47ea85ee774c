/* Names content: the first 16 bytes of its SHA-256. */
#pragma once

#include "common/base/buffer.h"

enum { HASH_SIZE = 16, HASH_TEXT_SIZE = 2 * HASH_SIZE + 1 };

typedef struct {
    uint8_t data[HASH_SIZE];
} content_hash;

content_hash hash_bytes(bytes content);
bool hash_file(const char *path, content_hash *hash, error *err);

/* Fails unless `encoded` has a hash's size. */
bool hash_from(bytes encoded, content_hash *hash);

static inline bytes hash_view(const content_hash *hash)
{
    return (bytes){hash->data, HASH_SIZE};
}

static inline bool hash_equal(const content_hash *a, const content_hash *b)
{
    return bytes_equal(hash_view(a), hash_view(b));
}
