/* The plain header of a DTLS 1.2 record, which is enough to find its connection:
 *
 *     type (1), version (2), epoch (2), sequence (6), Connection ID (4, type 25 only), length (2)
 */
#pragma once

#include "common/base/buffer.h"

enum { CONNECTION_ID_SIZE = 4 };

typedef enum {
    DTLS_CHANGE_CIPHER = 20,
    DTLS_ALERT = 21,
    DTLS_HANDSHAKE = 22,
    DTLS_DATA = 23,
    DTLS_WITH_ID = 25,
} dtls_type;

typedef struct {
    bytes whole;
    dtls_type type;
    unsigned epoch; /* 0 is plain, 1 is encrypted */
    uint64_t sequence;
    uint32_t connection_id; /* its bytes as they came; 0 for none */
    bool is_client_hello;
    uint64_t hello_random; /* part of it, which tells a repeat from a new attempt */
} dtls_record;

/* Takes the next record of a datagram. Fails on anything else. */
bool dtls_record_take(bytes *rest, dtls_record *record);
