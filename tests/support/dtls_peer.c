#include "tests/support/dtls_peer.h"

#include "common/base/random.h"
#include "tests/support/unit.h"

static int give_random(void *context, unsigned char *data, size_t size)
{
    (void)context;
    random_secure(data, size);
    return 0;
}

static int keep_datagram(void *context, const unsigned char *data, size_t size)
{
    buffer copy = {0};
    buffer_append(&copy, data, size);
    array_push(&((dtls_peer *)context)->sent, copy);
    return (int)size;
}

static int give_input(void *context, unsigned char *data, size_t capacity)
{
    dtls_peer *self = context;
    size_t size = MIN(self->input.size, capacity);
    self->input.size = 0;
    if (size == 0)
        return MBEDTLS_ERR_SSL_WANT_READ;
    memcpy(data, self->input.data, size);
    return (int)size;
}

static void set_timer(void *context, uint32_t early_ms, uint32_t final_ms)
{
    (void)early_ms, (void)final_ms;
    ((dtls_peer *)context)->timed_out = false;
}

static int get_timer(void *context)
{
    return ((dtls_peer *)context)->timed_out ? 2 : 0;
}

dtls_peer *dtls_peer_new(const char *identity, link_key key, int suite, bool with_id, uint32_t port)
{
    dtls_peer *self = memory_new(1, sizeof *self);
    self->path.peer = (peer_address){{.s6_addr = {[10] = 0xFF, 0xFF, 192, 0, 2, 1}}, 0, port};
    self->suites[0] = suite;
    mbedtls_ssl_config_defaults(&self->config, MBEDTLS_SSL_IS_CLIENT,
                                MBEDTLS_SSL_TRANSPORT_DATAGRAM, MBEDTLS_SSL_PRESET_DEFAULT);
    mbedtls_ssl_conf_rng(&self->config, give_random, NULL);
    mbedtls_ssl_conf_ciphersuites(&self->config, self->suites);
    mbedtls_ssl_conf_psk(&self->config, key.secret, key.size, (const uint8_t *)identity,
                         strlen(identity));
    assert_int_equal(mbedtls_ssl_setup(&self->ssl, &self->config), 0);
    mbedtls_ssl_set_bio(&self->ssl, self, keep_datagram, give_input, NULL);
    mbedtls_ssl_set_timer_cb(&self->ssl, self, set_timer, get_timer);
    mbedtls_ssl_set_cid(&self->ssl, with_id, NULL, 0);
    dtls_peer_take(self, (bytes){0});
    return self;
}

void dtls_peer_free(dtls_peer *self)
{
    mbedtls_ssl_free(&self->ssl);
    mbedtls_ssl_config_free(&self->config);
    for (size_t i = 0; i < self->sent.count; i++)
        buffer_free(&self->sent.items[i]);
    free(self->sent.items);
    buffer_free(&self->received);
    free(self);
}

bool dtls_peer_is_connected(dtls_peer *self)
{
    return mbedtls_ssl_is_handshake_over(&self->ssl);
}

void dtls_peer_take(dtls_peer *self, bytes datagram)
{
    uint8_t data[DATAGRAM_MAX_SIZE];
    self->input = datagram;
    self->status = mbedtls_ssl_read(&self->ssl, data, sizeof data);
    if (self->status > 0) {
        buffer_clear(&self->received);
        buffer_append(&self->received, data, (size_t)self->status);
    }
}

void dtls_peer_time_out(dtls_peer *self)
{
    self->timed_out = true;
    dtls_peer_take(self, (bytes){0});
}

bytes dtls_peer_send(dtls_peer *self, const char *text)
{
    assert_int_equal(mbedtls_ssl_write(&self->ssl, (const uint8_t *)text, strlen(text)),
                     strlen(text));
    self->carried = self->sent.count;
    return buffer_bytes(&self->sent.items[self->sent.count - 1]);
}
