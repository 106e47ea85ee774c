/* Stands in for agent/uplink/dtls_link.c, whose libcoap needs a socket and a real clock. It speaks
 * real DTLS over the simulated network, and tells the ledger of every mark.
 */
#pragma once

#include "agent/uplink/dtls_link.h"
#include "tests/sim/ledger.h"
#include "tests/sim/network.h"
#include "tools/sim/fleet/connection.h"

struct dtls_link {
    network_path *path;
    agent_run *run;
    int64_t wait_us; /* the link never waits: its owner comes back after this long */

    reply_sink replies;
    connection *connection;
    link_news news;
    peer_address sent_from;
    uint16_t message_id;
};

/* What the agent's next dtls_link_new gives. */
void link_prepare(dtls_link *next);
