/* What is known of one vehicle's uplink since the server started. */
#pragma once

#include "server/ingest/address.h"
#include "server/ingest/fleet.h"

enum { AGENT_VERSION_SIZE = 32 };

typedef struct {
    bool connected;                   /* it has a connection, which outlasts a long silence */
    char address[ADDRESS_TEXT_SIZE];  /* "192.0.2.1:40000" or "[2001:db8::1]:40000" */
    int64_t last_heard_us;            /* UTC */
    uint32_t generation;              /* of the key in the latest handshake */
    char version[AGENT_VERSION_SIZE]; /* printable ASCII; empty until a hello */
    uint64_t handshakes;
    uint64_t bytes_received, bytes_sent; /* IP bytes, without handshakes */
    bool has_running;
    link_running running;
    /* When two units were last heard by turns under this vehicle's keys (UTC), or 0. */
    int64_t shared_key_us;
} link_status;
