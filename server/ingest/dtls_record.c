#include "server/ingest/dtls_record.h"

#include <string.h>

enum {
    FIXED_HEADER_SIZE = 11,
    VERSION_MAJOR = 0xFE,
    CLIENT_HELLO = 1,
    /* Past the handshake header, the version, and the part of the random that may be a time. */
    HELLO_RANDOM_OFFSET = 12 + 2 + 4,
};

static uint64_t big_endian(const uint8_t *data, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | data[i];
    return value;
}

bool dtls_record_take(bytes *rest, dtls_record *record)
{
    bytes header, id, length, body;
    if (!bytes_take(rest, FIXED_HEADER_SIZE, &header) || header.data[1] != VERSION_MAJOR)
        return false;
    *record = (dtls_record){
        .type = header.data[0],
        .epoch = (unsigned)big_endian(header.data + 3, 2),
        .sequence = big_endian(header.data + 5, 6),
    };
    if (record->type == DTLS_WITH_ID) {
        if (!bytes_take(rest, CONNECTION_ID_SIZE, &id))
            return false;
        memcpy(&record->connection_id, id.data, id.size);
    } else if (record->type < DTLS_CHANGE_CIPHER || record->type > DTLS_DATA) {
        return false;
    }
    if (!bytes_take(rest, 2, &length) || !bytes_take(rest, big_endian(length.data, 2), &body) ||
        body.size == 0 || record->epoch > 1)
        return false;
    record->whole = (bytes){header.data, (size_t)(body.data + body.size - header.data)};
    record->is_client_hello = record->type == DTLS_HANDSHAKE && record->epoch == 0 &&
                              body.data[0] == CLIENT_HELLO &&
                              body.size >= HELLO_RANDOM_OFFSET + sizeof record->hello_random;
    if (record->is_client_hello)
        memcpy(&record->hello_random, body.data + HELLO_RANDOM_OFFSET, sizeof record->hello_random);
    return true;
}
