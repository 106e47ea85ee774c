/* One vehicle of a simulated fleet: it connects, carries its gateway's exchange over CoAP, and
 * connects again with the agent's back-off when the server falls silent. Reads no clock.
 */
#pragma once

#include "agent/uplink/backoff.h"
#include "common/record/arena.h"
#include "tools/sim/fleet/connection.h"
#include "tools/sim/fleet/gateway.h"
#include "tools/sim/fleet/ports.h"

#include <coap3/coap.h>

/* What the members share. */
typedef struct {
    ports *network;
    int64_t now_us;
    int64_t progress_us; /* when a mark last moved on */
    uint32_t connected;
    uint64_t handshakes, refusals;
    double out_of_order_rate;
    prng random;
    uint64_t overtaken; /* datagrams that went after their next */
    coap_pdu_t *parsed;
    buffer message;
    arena scratch;
} member_commons;

/* Starts zeroed, but for the first block. It must not move. */
typedef struct {
    member_commons *commons;
    const credentials *who;
    uint32_t index;
    gateway *gateway;
    int64_t connect_us; /* when to shake hands, while there is no connection */
    backoff retry;

    connection *link;
    uint16_t message_id;
    bool is_connected;
    buffer held; /* a datagram that the next is to overtake */
    hot_set hot;
} member;

void member_receive(member *self, bytes datagram);
/* Does what is due, and gives when to call again if nothing is received or flushed before. */
int64_t member_send(member *self);
void member_hang_up(member *self);
