/* The server's end of DTLS 1.2 with pre-shared keys, for many peers. Has no socket and no timer: it
 * is given datagrams and the time, and repeats a handshake flight when the peer repeats its own.
 *
 * - Nothing is kept for a peer until it has returned a cookie.
 * - A record finds its connection by Connection ID, and by address only where it has none.
 * - A connection moves to a new address only on its newest record that authenticates.
 * - A new handshake from a known address ends nothing until it is complete.
 */
#pragma once

#include "server/ingest/address.h"
#include "server/ingest/counters.h"
#include "server/ingest/fleet.h"

enum { MAX_PENDING_HANDSHAKES = 4096 }; /* past it, the oldest makes way */
#define HANDSHAKE_TIMEOUT_US (30 * SECOND_US)

typedef struct dtls_server dtls_server;
typedef struct dtls_connection dtls_connection;

/* What one record held. */
typedef struct {
    bytes data;
    uint64_t sequence;        /* grows in the order of sending */
    size_t ip_size;           /* with all its headers */
    const peer_address *peer; /* where the connection now is */
} dtls_message;

/* A hook may close any connection but the one that it is called for. */
typedef struct {
    /* Gives the connection's owner, which the other hooks get; NULL refuses it. */
    void *(*opened)(void *context, dtls_connection *connection, uint32_t vehicle,
                    uint32_t generation, const peer_address *peer);
    void (*received)(void *context, void *owner, const dtls_message *message);
    /* Not called for dtls_server_close. */
    void (*closed)(void *context, void *owner);
    void *context;
} dtls_hooks;

/* Of `fleet`, it uses find_key. */
dtls_server *dtls_server_new(const fleet_hooks *fleet, dtls_hooks hooks, datagram_sink sink,
                             ingest_counters *counters);
/* Close the connections first. */
void dtls_server_free(dtls_server *self);

enum { DTLS_MAX_FORESEEN = 64 };

/* Fetches the connections of the first datagrams into the cache, and gives their owners' count. */
size_t dtls_server_foresee(const dtls_server *self, const bytes *datagrams, size_t count,
                           void *owners[DTLS_MAX_FORESEEN]);
void dtls_server_receive(dtls_server *self, const datagram_path *path, bytes datagram,
                         int64_t now_us);
/* While set, a ClientHello is counted and dropped. Handshakes that are past it go on. */
void dtls_server_put_off_hellos(dtls_server *self, bool puts_off);

/* Sends one record, and gives the IP bytes that it took. */
size_t dtls_server_send(dtls_server *self, dtls_connection *connection, bytes data);
void dtls_server_close(dtls_server *self, dtls_connection *connection, bool tell_peer);

/* Drops the handshakes that have timed out. */
void dtls_server_expire(dtls_server *self, int64_t now_us);
size_t dtls_server_pending(const dtls_server *self);
