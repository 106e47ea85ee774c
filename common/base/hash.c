#include "common/base/hash.h"

#include <mbedtls/md.h>
#include <mbedtls/sha256.h>
#include <string.h>

enum { SHA256_SIZE = 32 };

content_hash hash_bytes(bytes content)
{
    uint8_t digest[SHA256_SIZE];
    mbedtls_sha256(content.data, content.size, digest, 0);
    content_hash hash;
    memcpy(hash.data, digest, HASH_SIZE);
    return hash;
}

bool hash_file(const char *path, content_hash *hash, error *err)
{
    uint8_t digest[SHA256_SIZE];
    if (mbedtls_md_file(mbedtls_md_info_from_type(MBEDTLS_MD_SHA256), path, digest) != 0)
        return error_errno(err, "%s", path);
    memcpy(hash->data, digest, HASH_SIZE);
    return true;
}

bool hash_from(bytes encoded, content_hash *hash)
{
    if (encoded.size != HASH_SIZE)
        return false;
    memcpy(hash->data, encoded.data, HASH_SIZE);
    return true;
}
