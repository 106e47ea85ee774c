/* Shared by dtls_server.c, which routes records, dtls_handshake.c, and dtls_connection.c. */
#pragma once

#include "server/ingest/dtls_record.h"
#include "server/ingest/dtls_server.h"

#include <mbedtls/ssl.h>
#include <mbedtls/ssl_cookie.h>
#include <uthash.h>

struct dtls_connection {
    uint32_t id;
    void *owner; /* NULL until the handshake is complete */
    uint64_t newest_sequence;
    datagram_path path;
    mbedtls_ssl_context ssl;

    uint32_t vehicle, generation;
    uint64_t hello_random;
    int64_t started_us;
    dtls_connection **listed_in; /* the table by address that holds it, if any */
    UT_hash_handle hh;
};

struct dtls_server {
    const fleet_hooks *fleet;
    dtls_hooks hooks;
    datagram_sink sink;
    ingest_counters *counters;
    mbedtls_ssl_config config;
    mbedtls_ssl_cookie_ctx cookies;

    /* Indexed by an id's low bits. Ids are drawn at random until one finds its place free. */
    dtls_connection **by_id;
    size_t id_places, id_count;
    dtls_connection *pending;    /* by address, oldest first */
    dtls_connection *by_address; /* complete ones that have no Connection ID */
    dtls_connection *greeter;    /* answers every ClientHello, until one has a valid cookie */

    /* The call into mbedtls that is under way. */
    struct {
        bytes input;
        const datagram_path *reply_to;
        size_t sent_ip_size;
        bool has_valid_cookie;
        bool is_undecided; /* an alert would make the vehicle take its key for revoked */
        error refusal;     /* of an identity, or else the identity itself */
    } call;

    bool puts_off_hellos;
    int64_t now_us, log_busy_until_us;
};

static inline dtls_connection **dtls_place_of(const dtls_server *server, uint32_t id)
{
    return &server->by_id[id & (server->id_places - 1)];
}

dtls_connection *dtls_connection_new(dtls_server *server);
void dtls_connection_free(dtls_server *server, dtls_connection *self);
dtls_connection *dtls_connection_by_id(const dtls_server *server, uint32_t id);

dtls_connection *dtls_connection_at(dtls_connection *table, const peer_address *peer);
/* Moves it to `table`, under its present address; NULL is no table. */
void dtls_connection_list(dtls_connection *self, dtls_connection **table);

/* What mbedtls reads next, and where what it writes goes. */
void dtls_begin_call(dtls_server *server, bytes input, const datagram_path *reply_to);

void handshake_configure(dtls_server *server);
void handshake_take_hello(dtls_server *server, const datagram_path *path,
                          const dtls_record *record);
/* May free the connection. */
void handshake_continue(dtls_server *server, dtls_connection *connection, const datagram_path *path,
                        const dtls_record *record);
