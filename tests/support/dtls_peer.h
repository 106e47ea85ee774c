/* A DTLS client in memory. A test carries its datagrams, and so can lose, repeat or move them. */
#pragma once

#include "common/base/memory.h"
#include "server/ingest/address.h"
#include "server/ingest/fleet.h"

#include <mbedtls/ssl.h>

typedef struct {
    datagram_path path;
    ARRAY(buffer) sent; /* every datagram so far */
    size_t carried;     /* the test's own count of those */
    buffer received;    /* the last message */
    int status;         /* of the last call into mbedtls */

    mbedtls_ssl_config config;
    mbedtls_ssl_context ssl;
    int suites[2];
    bytes input;
    bool timed_out;
} dtls_peer;

/* At 192.0.2.1. It sends its ClientHello. */
dtls_peer *dtls_peer_new(const char *identity, link_key key, int suite, bool with_id,
                         uint32_t port);
void dtls_peer_free(dtls_peer *self);

bool dtls_peer_is_connected(dtls_peer *self);
void dtls_peer_take(dtls_peer *self, bytes datagram);
/* Sends its last flight again. */
void dtls_peer_time_out(dtls_peer *self);
/* Gives the datagram. */
bytes dtls_peer_send(dtls_peer *self, const char *text);
