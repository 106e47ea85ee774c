#include "tests/sim/link.h"

#include <stdio.h>
#include <string.h>

enum { COAP_NON = 0x50, COAP_POST = 0x02, COAP_CHANGED = 0x44, COAP_PAYLOAD = 0xFF };
enum { COAP_HEAD_SIZE = 4, IP_HEADERS = 28 };

static dtls_link *prepared;

void link_prepare(dtls_link *next)
{
    prepared = next;
}

WRAP(dtls_link_new);
dtls_link *wrap_dtls_link_new(reply_sink replies)
{
    prepared->replies = replies;
    return prepared;
}

static void send_datagram(void *context, bytes data)
{
    dtls_link *self = context;
    const peer_address *address = &self->path->address;
    if (self->news.phase == LINK_UP && memcmp(&self->sent_from, address, sizeof *address) != 0)
        strike(NAT_CHANGE, VEHICLE);
    self->sent_from = *address;
    self->news.bytes_sent += data.size + IP_HEADERS;
    path_send(self->path, VEHICLE, address, data);
}

static void take_message(void *context, bytes message)
{
    dtls_link *self = context;
    size_t token_size = message.data[0] & 0x0F;
    size_t start = MIN(COAP_HEAD_SIZE + token_size + 1, message.size);
    Wire__Reply *reply = message.data[1] == COAP_CHANGED
                             ? wire__reply__unpack(NULL, message.size - start, message.data + start)
                             : NULL;
    if (!reply)
        violate("protocol", "the server refuses a request: %.*s", (int)(message.size - start),
                message.data + start);
    ledger_take_marks(self->run, reply);
    self->replies.take(self->replies.context, token_size ? message.data[COAP_HEAD_SIZE] : 0, reply);
    wire__reply__free_unpacked(reply, NULL);
}

static void step(dtls_link *self, bytes data)
{
    static const link_phase PHASES[] = {[CONNECTION_SHAKING_HANDS] = LINK_SHAKING_HANDS,
                                        [CONNECTION_OPEN] = LINK_UP,
                                        [CONNECTION_FAILED] = LINK_DOWN};
    connection_step(self->connection, world.now_us, data);
    self->news.phase = PHASES[connection_get_state(self->connection)];
}

WRAP(dtls_link_close);
void wrap_dtls_link_close(dtls_link *self)
{
    connection_free(self->connection);
    self->connection = NULL;
    self->news.phase = LINK_DOWN;
}

WRAP(dtls_link_free);
void wrap_dtls_link_free(dtls_link *self)
{
    wrap_dtls_link_close(self);
}

WRAP(dtls_link_open);
void wrap_dtls_link_open(dtls_link *self, const server_address *server, const char *name,
                         const vehicle_key *key, bool forward_secrecy)
{
    (void)server, (void)forward_secrecy;
    wrap_dtls_link_close(self);
    credentials who = {.key_size = key->size};
    snprintf(who.identity, sizeof who.identity, "%s:%u", name, key->generation);
    memcpy(who.key, key->secret, key->size);
    path_move(self->path);
    self->news.heard = false;
    self->connection = connection_new(&who, (connection_ends){send_datagram, take_message, self});
    step(self, (bytes){0});
}

WRAP(dtls_link_post);
void wrap_dtls_link_post(dtls_link *self, const exchange_post *post)
{
    uint16_t id = self->message_id++;
    uint8_t message[DATAGRAM_MAX_SIZE] = {post->token ? COAP_NON | 1 : COAP_NON, COAP_POST,
                                          (uint8_t)(id >> 8), (uint8_t)id, post->token};
    size_t size = post->token ? COAP_HEAD_SIZE + 1 : COAP_HEAD_SIZE;
    message[size++] = COAP_PAYLOAD;
    memcpy(message + size, post->payload.data, post->payload.size);
    connection_write(self->connection, (bytes){message, size + post->payload.size});
}

WRAP(dtls_link_wait);
void wrap_dtls_link_wait(dtls_link *self, int64_t timeout_us, int descriptor)
{
    (void)descriptor;
    self->wait_us = MAX(timeout_us, 0);
    for (datagram next; path_receive(self->path, SERVER, &next); buffer_free(&next.data)) {
        if (!self->connection)
            continue;
        self->news.heard = true;
        self->news.bytes_received += next.data.size + IP_HEADERS;
        self->wait_us = 0;
        step(self, buffer_bytes(&next.data));
    }
    if (self->connection && connection_due_us(self->connection) <= world.now_us)
        step(self, (bytes){0});
}

WRAP(dtls_link_news);
link_news wrap_dtls_link_news(dtls_link *self)
{
    link_news news = self->news;
    self->news.bytes_sent = self->news.bytes_received = 0;
    return news;
}
