#include "tools/sim/fleet/member.h"

#include "common/base/log.h"
#include "common/record/nudge.h"

enum { COAP_VERSION_BITS = 1 << 6, COAP_TYPE_SHIFT = 4, COAP_PAYLOAD_MARKER = 0xFF };

static void send_datagram(void *context, bytes datagram)
{
    member *self = context;
    member_commons *commons = self->commons;
    /* The one that overtakes is never held, so the others are held that much more often. */
    double rate = commons->out_of_order_rate;
    if (self->is_connected && self->held.size == 0 &&
        prng_unit(&commons->random) * (1 - rate) < rate) {
        buffer_append(&self->held, datagram.data, datagram.size);
        return;
    }
    ports_send(commons->network, self->index, datagram);
    if (self->held.size > 0) {
        ports_send(commons->network, self->index, buffer_bytes(&self->held));
        commons->overtaken++;
        buffer_free(&self->held);
    }
}

/* libcoap has no public call that gives a message's bytes. */
static void send_post(member *self, const exchange_post *post)
{
    uint8_t token_size = post->token ? 1 : 0;
    uint16_t id = ++self->message_id;
    uint8_t header[] = {COAP_VERSION_BITS | COAP_MESSAGE_NON << COAP_TYPE_SHIFT | token_size,
                        COAP_REQUEST_CODE_POST, (uint8_t)(id >> 8), (uint8_t)id};
    buffer *message = &self->commons->message;
    buffer_clear(message);
    buffer_append(message, header, sizeof header);
    buffer_append(message, &post->token, token_size);
    buffer_append(message, &(uint8_t){COAP_PAYLOAD_MARKER}, 1);
    buffer_append(message, post->payload.data, post->payload.size);
    connection_write(self->link, buffer_bytes(message));
}

static void take_reply(member *self, uint8_t token, bytes payload)
{
    member_commons *commons = self->commons;
    ProtobufCAllocator allocator = arena_allocator(&commons->scratch);
    const Wire__Reply *reply = wire__reply__unpack(&allocator, payload.size, payload.data);
    if (reply && gateway_receive(self->gateway, commons->now_us, token, reply)) {
        commons->progress_us = commons->now_us;
        self->retry.failures = 0;
    }
    arena_clear(&commons->scratch);
}

static void take_message(void *context, bytes message)
{
    member *self = context;
    coap_pdu_t *parsed = self->commons->parsed;
    if (!coap_pdu_parse(COAP_PROTO_DTLS, message.data, message.size, parsed))
        return;
    bytes payload = {0};
    coap_get_data(parsed, &payload.size, &payload.data);
    coap_bin_const_t token = coap_pdu_get_token(parsed);
    if (coap_pdu_get_code(parsed) == COAP_RESPONSE_CODE_CHANGED)
        take_reply(self, token.length == 1 ? token.s[0] : 0, payload);
    else if (self->commons->refusals++ == 0)
        log_warning("the server refused a message of %s: %.*s", self->who->name, (int)payload.size,
                    payload.data ? (const char *)payload.data : "");
}

void member_receive(member *self, bytes datagram)
{
    if (is_nudge(datagram))
        exchange_doubt(gateway_exchange(self->gateway));
    else if (self->link)
        connection_step(self->link, self->commons->now_us, datagram);
}

void member_hang_up(member *self)
{
    self->commons->connected -= self->is_connected;
    self->is_connected = false;
    buffer_free(&self->held);
    connection_free(self->link);
    self->link = NULL;
    exchange_disconnect(gateway_exchange(self->gateway));
}

static void dial(member *self)
{
    self->link = connection_new(self->who, (connection_ends){send_datagram, take_message, self});
    connection_step(self->link, self->commons->now_us, (bytes){0});
}

static void send_posts(member *self)
{
    exchange *talk = gateway_exchange(self->gateway);
    if (!self->is_connected) {
        self->is_connected = true;
        self->commons->connected++;
        self->commons->handshakes++;
        exchange_connect(talk);
    }
    for (exchange_post post; exchange_next(talk, self->commons->now_us, &post);)
        send_post(self, &post);
}

static void back_off(member *self)
{
    member_hang_up(self);
    self->connect_us = self->commons->now_us + backoff_delay_us(&self->retry);
}

int64_t member_send(member *self)
{
    int64_t now_us = self->commons->now_us;
    const exchange *talk = gateway_exchange(self->gateway);
    if (!self->link && now_us < self->connect_us)
        return self->connect_us;
    if (!self->link)
        dial(self);
    else if (connection_due_us(self->link) <= now_us)
        connection_step(self->link, now_us, (bytes){0});

    if (connection_get_state(self->link) == CONNECTION_OPEN)
        send_posts(self);
    if (connection_get_state(self->link) == CONNECTION_FAILED || exchange_is_dead(talk, now_us)) {
        back_off(self);
        return self->connect_us;
    }
    self->hot.count = 0;
    gateway_note_hot(self->gateway, &self->hot);
    connection_note_hot(self->link, &self->hot);
    return MIN(connection_due_us(self->link), exchange_due_us(talk));
}
