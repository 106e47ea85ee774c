#include "tools/sim/fleet/connection.h"

#include "common/base/memory.h"
#include "common/base/random.h"

#include <mbedtls/ssl.h>
#include <string.h>

enum { FIRST_RETRY_MS = 1000, LAST_RETRY_MS = 4000 };
enum { TIMER_OFF = -1, TIMER_RUNNING = 0, TIMER_EXPIRED = 2 }; /* as mbedtls numbers them */

static const int CIPHER_SUITES[] = {MBEDTLS_TLS_PSK_WITH_CHACHA20_POLY1305_SHA256, 0};

struct connection {
    connection_ends ends;
    connection_state state;
    int64_t now_us, timer_us;
    bytes incoming;
    mbedtls_ssl_context tls;
    mbedtls_ssl_config config; /* it holds the key, so it cannot be shared */
};

static int fill_random(void *context, unsigned char *data, size_t size)
{
    (void)context;
    random_secure(data, size);
    return 0;
}

static int send_datagram(void *context, const unsigned char *data, size_t size)
{
    connection *self = context;
    self->ends.send(self->ends.context, (bytes){data, size});
    return (int)size;
}

static int take_datagram(void *context, unsigned char *data, size_t capacity)
{
    connection *self = context;
    size_t size = MIN(self->incoming.size, capacity);
    if (size == 0)
        return MBEDTLS_ERR_SSL_WANT_READ;
    memcpy(data, self->incoming.data, size);
    self->incoming.size = 0;
    return (int)size;
}

static void set_timer(void *context, uint32_t intermediate_ms, uint32_t final_ms)
{
    (void)intermediate_ms;
    connection *self = context;
    self->timer_us = final_ms ? self->now_us + final_ms * MILLISECOND_US : INT64_MAX;
}

static int get_timer(void *context)
{
    const connection *self = context;
    if (self->timer_us == INT64_MAX)
        return TIMER_OFF;
    return self->now_us >= self->timer_us ? TIMER_EXPIRED : TIMER_RUNNING;
}

static bool set_up(connection *self, const credentials *who)
{
    mbedtls_ssl_config *config = &self->config;
    if (mbedtls_ssl_config_defaults(config, MBEDTLS_SSL_IS_CLIENT, MBEDTLS_SSL_TRANSPORT_DATAGRAM,
                                    MBEDTLS_SSL_PRESET_DEFAULT) != 0)
        return false;
    mbedtls_ssl_conf_rng(config, fill_random, NULL);
    mbedtls_ssl_conf_ciphersuites(config, CIPHER_SUITES);
    mbedtls_ssl_conf_handshake_timeout(config, FIRST_RETRY_MS, LAST_RETRY_MS);
    mbedtls_ssl_set_bio(&self->tls, self, send_datagram, take_datagram, NULL);
    mbedtls_ssl_set_timer_cb(&self->tls, self, set_timer, get_timer);
    return mbedtls_ssl_conf_psk(config, who->key, who->key_size, (const uint8_t *)who->identity,
                                strlen(who->identity)) == 0 &&
           mbedtls_ssl_setup(&self->tls, config) == 0 &&
           mbedtls_ssl_set_cid(&self->tls, MBEDTLS_SSL_CID_ENABLED, NULL, 0) == 0;
}

connection *connection_new(const credentials *who, connection_ends ends)
{
    connection *self = memory_new(1, sizeof *self);
    self->ends = ends;
    mbedtls_ssl_init(&self->tls);
    mbedtls_ssl_config_init(&self->config);
    self->state = set_up(self, who) ? CONNECTION_SHAKING_HANDS : CONNECTION_FAILED;
    return self;
}

void connection_free(connection *self)
{
    if (!self)
        return;
    if (self->state == CONNECTION_OPEN)
        mbedtls_ssl_close_notify(&self->tls);
    mbedtls_ssl_free(&self->tls);
    mbedtls_ssl_config_free(&self->config);
    free(self);
}

static void read_messages(connection *self)
{
    uint8_t message[MBEDTLS_SSL_IN_CONTENT_LEN];
    int size = 0;
    while ((size = mbedtls_ssl_read(&self->tls, message, sizeof message)) > 0)
        self->ends.deliver(self->ends.context, (bytes){message, (size_t)size});
    if (size != MBEDTLS_ERR_SSL_WANT_READ)
        self->state = CONNECTION_FAILED;
}

void connection_step(connection *self, int64_t now_us, bytes datagram)
{
    self->now_us = now_us;
    self->incoming = datagram;
    if (self->state == CONNECTION_OPEN) {
        read_messages(self);
    } else if (self->state == CONNECTION_SHAKING_HANDS) {
        int status = mbedtls_ssl_handshake(&self->tls);
        if (status != MBEDTLS_ERR_SSL_WANT_READ)
            self->state = status == 0 ? CONNECTION_OPEN : CONNECTION_FAILED;
    }
    self->incoming = (bytes){0};
}

int64_t connection_due_us(const connection *self)
{
    return self->state == CONNECTION_SHAKING_HANDS ? self->timer_us : INT64_MAX;
}

connection_state connection_get_state(const connection *self)
{
    return self->state;
}

/* The two private fields serve only as addresses to fetch. */
void connection_note_hot(const connection *self, hot_set *hot)
{
    enum { LIKELY_BYTES = 4 * CACHE_LINE_BYTES };
    hot_set_add(hot, self, sizeof *self);
    hot_set_add(hot, self->tls.MBEDTLS_PRIVATE(out_buf), LIKELY_BYTES);
    hot_set_add(hot, self->tls.MBEDTLS_PRIVATE(transform_out), LIKELY_BYTES);
}

void connection_write(connection *self, bytes message)
{
    if (mbedtls_ssl_write(&self->tls, message.data, message.size) < 0)
        self->state = CONNECTION_FAILED;
}
