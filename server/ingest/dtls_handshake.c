#include "server/ingest/dtls_state.h"

#include "common/base/log.h"
#include "common/base/memory.h"
#include "common/base/random.h"
#include "common/config/quantity.h"

#include <mbedtls/error.h>
#include <mbedtls/platform_util.h>
#include <stdio.h>

enum { IDENTITY_MAX_LENGTH = VEHICLE_NAME_MAX_LENGTH + 11, LOG_BURST_LINES = 20 };
#define LOG_LINE_EVERY_US (5 * SECOND_US)

/* Of those that a peer offers, the first. Forward secrecy costs ten times the CPU, so it goes to
 * those who offer nothing else. */
static const int CIPHER_SUITES[] = {
    MBEDTLS_TLS_PSK_WITH_CHACHA20_POLY1305_SHA256,
    MBEDTLS_TLS_ECDHE_PSK_WITH_CHACHA20_POLY1305_SHA256,
    MBEDTLS_TLS_PSK_WITH_AES_128_CCM_8,
    0,
};

static int give_random(void *context, unsigned char *data, size_t size)
{
    (void)context;
    random_secure(data, size);
    return 0;
}

static int write_cookie(void *context, unsigned char **at, unsigned char *end,
                        const unsigned char *peer, size_t peer_size)
{
    return mbedtls_ssl_cookie_write(&((dtls_server *)context)->cookies, at, end, peer, peer_size);
}

static int check_cookie(void *context, const unsigned char *cookie, size_t size,
                        const unsigned char *peer, size_t peer_size)
{
    dtls_server *server = context;
    int status = mbedtls_ssl_cookie_check(&server->cookies, cookie, size, peer, peer_size);
    server->call.has_valid_cookie = status == 0;
    return status;
}

/* Leaves the name in `text`. */
static bool parse_identity(bytes identity, char text[IDENTITY_MAX_LENGTH + 1], uint32_t *generation)
{
    snprintf(text, IDENTITY_MAX_LENGTH + 1, "%.*s", (int)identity.size, identity.data);
    char *colon = strrchr(text, ':');
    int64_t number;
    error ignored;
    if (strlen(text) != identity.size || !colon ||
        !parse_integer(colon + 1, 1, UINT32_MAX, &number, &ignored))
        return false;
    *colon = '\0';
    *generation = (uint32_t)number;
    return true;
}

static int choose_key(void *context, mbedtls_ssl_context *ssl, const unsigned char *identity,
                      size_t size)
{
    dtls_server *server = context;
    dtls_connection *connection = mbedtls_ssl_get_user_data_p(ssl);
    error *why = &server->call.refusal;
    char name[IDENTITY_MAX_LENGTH + 1];
    if (!parse_identity((bytes){identity, size}, name, &connection->generation)) {
        /* Not quoted: it may be a key in the wrong field. */
        error_format(why, "expected an identity such as van-17:1");
        return -1;
    }
    link_key key = {0};
    int status = -1;
    *why->text = '\0';
    if (server->fleet->find_key(server->fleet->context, name, connection->generation,
                                &connection->vehicle, &key, why))
        status = mbedtls_ssl_set_hs_psk(ssl, key.secret, key.size);
    else
        server->call.is_undecided = !*why->text;
    if (status == 0)
        error_format(why, "wrong key for %s:%u", name, connection->generation);
    mbedtls_platform_zeroize(&key, sizeof key);
    return status;
}

void handshake_configure(dtls_server *server)
{
    mbedtls_ssl_config *config = &server->config;
    mbedtls_ssl_config_init(config);
    mbedtls_ssl_cookie_init(&server->cookies);
    if (mbedtls_ssl_config_defaults(config, MBEDTLS_SSL_IS_SERVER, MBEDTLS_SSL_TRANSPORT_DATAGRAM,
                                    MBEDTLS_SSL_PRESET_DEFAULT) != 0 ||
        mbedtls_ssl_conf_cid(config, CONNECTION_ID_SIZE, MBEDTLS_SSL_UNEXPECTED_CID_IGNORE) != 0 ||
        mbedtls_ssl_cookie_setup(&server->cookies, give_random, NULL) != 0) {
        log_error("mbedtls cannot be set up");
        abort();
    }
    mbedtls_ssl_conf_rng(config, give_random, NULL);
    mbedtls_ssl_conf_ciphersuites(config, CIPHER_SUITES);
    mbedtls_ssl_conf_psk_cb(config, choose_key, server);
    mbedtls_ssl_conf_dtls_cookies(config, write_cookie, check_cookie, server);
}

static void report_refusal(dtls_server *server, const peer_address *peer, const char *reason)
{
    server->counters->handshakes_refused++;
    int64_t busy_until_us = MAX(server->log_busy_until_us, server->now_us) + LOG_LINE_EVERY_US;
    if (busy_until_us > server->now_us + LOG_BURST_LINES * LOG_LINE_EVERY_US)
        return;
    server->log_busy_until_us = busy_until_us;
    char address[ADDRESS_TEXT_SIZE];
    address_format(peer, address);
    log_warning("refused a connection from %s: %s", address, reason);
}

static void report_failure(dtls_server *server, const peer_address *peer, int status)
{
    error *why = &server->call.refusal;
    bool is_about_key =
        status == MBEDTLS_ERR_SSL_UNKNOWN_IDENTITY || status == MBEDTLS_ERR_SSL_INVALID_MAC;
    if (status == MBEDTLS_ERR_SSL_HANDSHAKE_FAILURE)
        error_format(why, "no cipher suite in common");
    else if (!is_about_key)
        mbedtls_strerror(status, why->text, sizeof why->text);
    report_refusal(server, peer, *why->text ? why->text : "wrong key");
}

static void abandon(dtls_server *server, dtls_connection *connection)
{
    server->counters->handshakes_abandoned++;
    dtls_connection_free(server, connection);
}

static void begin_handshake(dtls_server *server, const datagram_path *path, uint64_t hello_random)
{
    dtls_connection *earlier = dtls_connection_at(server->pending, &path->peer);
    if (earlier || dtls_server_pending(server) == MAX_PENDING_HANDSHAKES)
        abandon(server, earlier ? earlier : server->pending);
    dtls_connection *connection = server->greeter;
    server->greeter = dtls_connection_new(server);
    connection->path = *path;
    connection->hello_random = hello_random;
    connection->started_us = server->now_us;
    dtls_connection_list(connection, &server->pending);
}

/* The cookie covers the IP address alone, so that a NAT may change the port in mid-handshake. */
static int greet(dtls_server *server, const datagram_path *path, const dtls_record *hello)
{
    dtls_connection *greeter = server->greeter;
    server->call.has_valid_cookie = false;
    dtls_begin_call(server, hello->whole, path);
    int status = mbedtls_ssl_set_client_transport_id(&greeter->ssl, path->peer.ip.s6_addr,
                                                     sizeof path->peer.ip);
    if (status == 0)
        status = mbedtls_ssl_set_cid(&greeter->ssl, MBEDTLS_SSL_CID_ENABLED,
                                     (const uint8_t *)&greeter->id, sizeof greeter->id);
    return status == 0 ? mbedtls_ssl_handshake(&greeter->ssl) : status;
}

void handshake_take_hello(dtls_server *server, const datagram_path *path, const dtls_record *record)
{
    dtls_connection *earlier = dtls_connection_at(server->pending, &path->peer);
    if (earlier && earlier->hello_random == record->hello_random) {
        handshake_continue(server, earlier, path, record);
        return;
    }
    int status = greet(server, path, record);
    if (server->call.has_valid_cookie && status == MBEDTLS_ERR_SSL_WANT_READ) {
        begin_handshake(server, path, record->hello_random);
        return;
    }
    if (server->call.has_valid_cookie || status == MBEDTLS_ERR_SSL_HANDSHAKE_FAILURE)
        report_failure(server, &path->peer, status);
    else if (status != MBEDTLS_ERR_SSL_HELLO_VERIFY_REQUIRED)
        server->counters->datagrams_junk++;
    dtls_connection_free(server, server->greeter);
    server->greeter = dtls_connection_new(server);
}

static bool has_connection_id(dtls_connection *connection)
{
    int use = MBEDTLS_SSL_CID_DISABLED;
    return mbedtls_ssl_get_peer_cid(&connection->ssl, &use, NULL, NULL) == 0 &&
           use == MBEDTLS_SSL_CID_ENABLED;
}

static void list_by_address(dtls_server *server, dtls_connection *connection)
{
    dtls_connection *earlier = dtls_connection_at(server->by_address, &connection->path.peer);
    if (earlier) {
        server->counters->connections_replaced++;
        server->hooks.closed(server->hooks.context, earlier->owner);
        dtls_connection_free(server, earlier);
    }
    dtls_connection_list(connection, &server->by_address);
}

static void complete(dtls_server *server, dtls_connection *connection, const datagram_path *path)
{
    dtls_connection_list(connection, NULL);
    connection->path = *path;
    connection->owner = server->hooks.opened(server->hooks.context, connection, connection->vehicle,
                                             connection->generation, &path->peer);
    if (!connection->owner) {
        report_refusal(server, &path->peer, "its key was withdrawn during the handshake");
        dtls_server_close(server, connection, true);
        return;
    }
    server->counters->handshakes++;
    if (!has_connection_id(connection))
        list_by_address(server, connection);
}

void handshake_continue(dtls_server *server, dtls_connection *connection, const datagram_path *path,
                        const dtls_record *record)
{
    dtls_begin_call(server, record->whole, path);
    int status = mbedtls_ssl_handshake(&connection->ssl);
    if (status == 0) {
        complete(server, connection, path);
    } else if (server->call.is_undecided) {
        abandon(server, connection);
        server->call.is_undecided = false;
    } else if (status != MBEDTLS_ERR_SSL_WANT_READ) {
        report_failure(server, &path->peer, status);
        dtls_connection_free(server, connection);
    }
}

void dtls_server_expire(dtls_server *self, int64_t now_us)
{
    while (self->pending && now_us - self->pending->started_us >= HANDSHAKE_TIMEOUT_US)
        abandon(self, self->pending);
}

size_t dtls_server_pending(const dtls_server *self)
{
    return HASH_COUNT(self->pending);
}
