/* Gives each vehicle a UDP address of its own, towards one server.
 *
 * On IPv4 loopback, vehicles share sockets, each with its own source address from 127.1.0.0
 * on. Any other server takes a socket, and so an open file, for each vehicle.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/config/quantity.h"

typedef struct ports ports;

/* Raises the process's limit on open files as far as it may. */
ports *ports_open(const endpoint *server, uint32_t vehicle_count, error *err);
void ports_close(ports *self);

/* Never blocks. A datagram leaves at the next flush, wait or close, if not before. One that the
 * system refuses is counted, and lost. */
void ports_send(ports *self, uint32_t vehicle, bytes datagram);
void ports_flush(ports *self);

typedef struct {
    void (*foresee)(void *context, uint32_t vehicle); /* for a whole batch, before it is read */
    void (*read)(void *context, uint32_t vehicle, bytes datagram);
    void *context;
} datagram_reader;

/* Hands on what has come, after waiting up to `wait_us` for something, or for a signal. */
void ports_receive(ports *self, int64_t wait_us, datagram_reader reader);

typedef struct {
    uint64_t datagrams_sent, datagrams_refused;
    uint64_t bytes_sent, bytes_received; /* with IP's and UDP's headers */
} ports_counts;

ports_counts ports_count(const ports *self);
