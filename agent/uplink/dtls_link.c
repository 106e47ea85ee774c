#include "agent/uplink/dtls_link.h"

#include "common/record/nudge.h"

#include <coap3/coap.h>
#include <mbedtls/ssl.h>
#include <mbedtls/timing.h>
#include <string.h>

enum { UDP_IPV4_HEADERS = 28, UDP_IPV6_HEADERS = 48, DTLS_HEADER = 13 };
/* libcoap counts them over the whole handshake; our caller bounds its time instead. */
enum { HANDSHAKE_RETRANSMITS = 24 };
/* libcoap's own timer only ever doubles; mbedtls's starts anew with each flight. */
#define HANDSHAKE_POLL_US (100 * MILLISECOND_US)

struct dtls_link {
    coap_context_t *context;
    coap_session_t *session;
    reply_sink replies;
    link_news news;
    unsigned header_size;
    mbedtls_ssl_send_t *send;
    mbedtls_ssl_recv_t *receive;
};

static coap_response_t take_response(coap_session_t *session, const coap_pdu_t *sent,
                                     const coap_pdu_t *received, const coap_mid_t id)
{
    (void)sent, (void)id;
    const dtls_link *self = coap_session_get_app_data(session);
    if (!self || !self->replies.take)
        return COAP_RESPONSE_OK;
    bytes payload = {0};
    coap_get_data(received, &payload.size, &payload.data);
    coap_bin_const_t token_bytes = coap_pdu_get_token(received);
    uint8_t token = token_bytes.length == 1 ? token_bytes.s[0] : 0;
    unsigned code = coap_pdu_get_code(received);
    if (code != COAP_RESPONSE_CODE_CHANGED) {
        self->replies.take_refusal(self->replies.context, token, (code >> 5) * 100 + (code & 31),
                                   payload);
        return COAP_RESPONSE_OK;
    }
    Wire__Reply *reply = wire__reply__unpack(NULL, payload.size, payload.data);
    if (reply) {
        self->replies.take(self->replies.context, token, reply);
        wire__reply__free_unpacked(reply, NULL);
    }
    return COAP_RESPONSE_OK;
}

static int take_event(coap_session_t *session, const coap_event_t event)
{
    dtls_link *self = coap_session_get_app_data(session);
    if (self && (event == COAP_EVENT_DTLS_CLOSED || event == COAP_EVENT_DTLS_ERROR))
        self->news.phase = LINK_DOWN;
    return 0;
}

/* An ICMP error proves nothing, so it ends only a handshake that no one has answered. */
static void take_nack(coap_session_t *session, const coap_pdu_t *sent,
                      const coap_nack_reason_t reason, const coap_mid_t id)
{
    (void)sent, (void)id;
    dtls_link *self = coap_session_get_app_data(session);
    if (self && reason == COAP_NACK_ICMP_ISSUE && !self->news.heard) {
        self->news.phase = LINK_DOWN;
        self->news.failure = "nothing listens there";
    }
}

dtls_link *dtls_link_new(reply_sink replies)
{
    coap_startup();
    coap_set_log_level(0);
    dtls_link *self =
        memory_copy(&(dtls_link){coap_new_context(NULL), .replies = replies}, sizeof *self);
    if (!self->context)
        abort(); /* only for want of memory */
    coap_register_response_handler(self->context, take_response);
    coap_register_event_handler(self->context, take_event);
    coap_register_nack_handler(self->context, take_nack);
    return self;
}

void dtls_link_free(dtls_link *self)
{
    if (!self)
        return;
    dtls_link_close(self);
    coap_free_context(self->context);
    free(self);
}

/* One that cannot be sent passes for lost. Told of the failure, mbedtls would keep the record, and
 * send it in place of the next. */
static int send_counted(void *session, const unsigned char *data, size_t size)
{
    dtls_link *self = coap_session_get_app_data(session);
    if (self->send(session, data, size) > 0)
        self->news.bytes_sent += size + self->header_size;
    return (int)size;
}

static int receive_counted(void *session, unsigned char *data, size_t size)
{
    dtls_link *self = coap_session_get_app_data(session);
    int received = self->receive(session, data, size);
    if (received > 0) {
        self->news.bytes_received += (unsigned)received + self->header_size;
        if (is_nudge((bytes){data, (size_t)received})) {
            self->news.was_nudged = true;
            return MBEDTLS_ERR_SSL_WANT_READ;
        }
        self->news.heard = true;
    }
    return received;
}

/* mbedtls waits 1, 2, 4 and 8 s for a flight, so a few lost datagrams would keep a vehicle away for
 * half a minute. This makes it 1 s four times, and doubles from there. */
static void set_quicker_timer(void *timer, uint32_t early_ms, uint32_t final_ms)
{
    uint32_t quicker_ms = MAX(final_ms / 8, MIN(final_ms, 1000));
    mbedtls_timing_set_delay(timer, MIN(early_ms, quicker_ms), quicker_ms);
}

/* libcoap has sent the first ClientHello by now. The server answers that with a cookie, and these
 * settings go into the second. libcoap has no call to choose suites or to count bytes. */
static void adjust_mbedtls(dtls_link *self, bool forward_secrecy)
{
    static const int PLAIN[] = {MBEDTLS_TLS_PSK_WITH_CHACHA20_POLY1305_SHA256, 0};
    static const int FORWARD_SECRET[] = {MBEDTLS_TLS_ECDHE_PSK_WITH_CHACHA20_POLY1305_SHA256, 0};
    mbedtls_ssl_context *tls = coap_session_get_tls(self->session, &(coap_tls_library_t){0});
    mbedtls_ssl_set_cid(tls, MBEDTLS_SSL_CID_ENABLED, NULL, 0);
    mbedtls_ssl_conf_ciphersuites((mbedtls_ssl_config *)mbedtls_ssl_context_get_config(tls),
                                  forward_secrecy ? FORWARD_SECRET : PLAIN);
    self->news.bytes_sent += tls->MBEDTLS_PRIVATE(out_msglen) + DTLS_HEADER + self->header_size;
    self->send = tls->MBEDTLS_PRIVATE(f_send);
    self->receive = tls->MBEDTLS_PRIVATE(f_recv);
    tls->MBEDTLS_PRIVATE(f_set_timer) = set_quicker_timer;
    mbedtls_ssl_set_bio(tls, self->session, send_counted, receive_counted, NULL);
}

void dtls_link_open(dtls_link *self, const server_address *server, const char *name,
                    const vehicle_key *key, bool forward_secrecy)
{
    dtls_link_close(self);
    self->news.heard = false;
    self->news.failure = NULL;
    self->header_size = server->address.ss_family == AF_INET6 ? UDP_IPV6_HEADERS : UDP_IPV4_HEADERS;
    coap_address_t address;
    coap_address_init(&address);
    address.size = server->size;
    memcpy(&address.addr, &server->address, server->size);
    char *identity = text_format("%s:%u", name, key->generation);
    coap_dtls_cpsk_t setup = {
        .version = COAP_DTLS_CPSK_SETUP_VERSION,
        .psk_info = {{strlen(identity), (const uint8_t *)identity}, {key->size, key->secret}}};
    self->session =
        coap_new_client_session_psk2(self->context, NULL, &address, COAP_PROTO_DTLS, &setup);
    free(identity);
    if (!self->session) {
        self->news.failure = "there is no network that leads there";
        return;
    }
    coap_session_set_app_data(self->session, self);
    coap_session_set_max_retransmit(self->session, HANDSHAKE_RETRANSMITS);
    adjust_mbedtls(self, forward_secrecy);
    self->news.phase = LINK_SHAKING_HANDS;
}

void dtls_link_close(dtls_link *self)
{
    if (self->session)
        coap_session_release(self->session);
    self->session = NULL;
    self->news.phase = LINK_DOWN;
}

void dtls_link_post(dtls_link *self, const exchange_post *post)
{
    coap_pdu_t *pdu = coap_pdu_init(COAP_MESSAGE_NON, COAP_REQUEST_CODE_POST,
                                    coap_new_message_id(self->session), COAP_DEFAULT_MTU);
    /* One that cannot be sent is lost like any other. */
    if (pdu && coap_add_token(pdu, post->token ? 1 : 0, &post->token) &&
        coap_add_data(pdu, post->payload.size, post->payload.data))
        coap_send(self->session, pdu);
    else
        coap_delete_pdu(pdu);
}

void dtls_link_wait(dtls_link *self, int64_t timeout_us, int descriptor)
{
    if (self->news.phase == LINK_SHAKING_HANDS)
        timeout_us = MIN(timeout_us, HANDSHAKE_POLL_US);
    uint32_t timeout_ms = timeout_us > 0
                              ? (uint32_t)((timeout_us + MILLISECOND_US - 1) / MILLISECOND_US)
                              : COAP_IO_NO_WAIT;
    fd_set readable;
    FD_ZERO(&readable);
    if (descriptor >= 0)
        FD_SET(descriptor, &readable);
    coap_io_process_with_fds(self->context, timeout_ms, descriptor + 1, &readable, NULL, NULL);
    /* On mbedtls, libcoap raises no event for a client's finished handshake. */
    if (self->news.phase == LINK_SHAKING_HANDS &&
        coap_session_get_state(self->session) == COAP_SESSION_STATE_ESTABLISHED)
        self->news.phase = LINK_UP;
}

link_news dtls_link_news(dtls_link *self)
{
    link_news news = self->news;
    self->news.bytes_sent = self->news.bytes_received = 0;
    self->news.was_nudged = false;
    return news;
}
