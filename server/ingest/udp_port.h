/* A UDP socket that reads and writes many datagrams with each system call, and never blocks.
 * On a host with several addresses, a reply leaves from the one that its path names. */
#pragma once

#include "common/config/quantity.h"
#include "server/ingest/address.h"

enum { UDP_BATCH = 64 };

typedef struct udp_port udp_port;

typedef struct {
    datagram_path path;
    bytes data; /* one byte over DATAGRAM_MAX_SIZE where it was longer */
} received_datagram;

typedef struct {
    uint64_t received, sent, bytes_received, bytes_sent; /* IP bytes */
    uint64_t overflowed, unsent;
} udp_totals;

/* "::" takes IPv4 too, or only IPv4 on a host without IPv6. */
udp_port *udp_port_open(const endpoint *listen, error *err);
void udp_port_close(udp_port *self);

int udp_port_descriptor(const udp_port *self);
endpoint udp_port_address(const udp_port *self);
/* About how many full datagrams the kernel holds before it drops one. */
size_t udp_port_capacity(const udp_port *self);
udp_totals udp_port_totals(const udp_port *self);

/* Gives how many it read. They are valid until the next call. */
size_t udp_port_receive(udp_port *self, received_datagram datagrams[UDP_BATCH]);

/* Datagrams queue up until a batch is full, or until the flush. */
datagram_sink udp_port_sink(udp_port *self);
void udp_port_flush(udp_port *self);
