#include "server/fleet/empty_config.h"

bytes empty_config_item(void)
{
    /* An empty zstd frame, spelled out so that its hash is the same with any release of zstd. */
    static const uint8_t FRAME[] = {0x28, 0xB5, 0x2F, 0xFD, 0x20, 0x00, 0x01, 0x00, 0x00};
    return (bytes){FRAME, sizeof FRAME};
}

bool is_empty_config(const content_hash *hash)
{
    content_hash empty = hash_bytes(empty_config_item());
    return hash_equal(hash, &empty);
}
