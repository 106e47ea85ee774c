/* The way between one vehicle and the server, through a NAT that forgets. */
#pragma once

#include "server/ingest/address.h"
#include "tests/sim/world.h"

typedef struct {
    int64_t arrival_us;
    uint64_t serial;
    peer_address vehicle; /* as the server sees it */
    buffer data;
} datagram;

typedef struct {
    ARRAY(datagram) flying;
    uint64_t sent, last_arrived;
    int64_t cut_until_us;
} direction;

typedef struct {
    peer_address address;
    int64_t latency_us;
    double loss, delay, duplication; /* the share of datagrams that each strikes */
    direction from[SIDE_COUNT];
} network_path;

void path_init(network_path *self, uint32_t vehicle);
/* A new socket, or a NAT's new mapping. What is sent to the old address is lost. */
void path_move(network_path *self);
uint32_t address_vehicle(const peer_address *address);

void path_send(network_path *self, side sender, const peer_address *vehicle, bytes data);
int64_t path_due_us(const network_path *self, side sender);
/* The next that has arrived. The caller frees its data. */
bool path_receive(network_path *self, side sender, datagram *arrived);
