#include "tests/sim/network.h"

#include <string.h>

enum { VEHICLE_BYTE = 13, HOST_BYTE = 15 };

#define LONGEST_DELAY_US (30 * SECOND_US)

void path_init(network_path *self, uint32_t vehicle)
{
    *self = (network_path){.address.ip.s6_addr = {[10] = 0xFF, 0xFF, 10, (uint8_t)vehicle},
                           .latency_us = spread(5 * MILLISECOND_US, 400 * MILLISECOND_US)};
}

void path_move(network_path *self)
{
    self->address.port = (uint32_t)between(1024, 65535);
    if (chance(0.3))
        self->address.ip.s6_addr[HOST_BYTE]++;
}

uint32_t address_vehicle(const peer_address *address)
{
    return address->ip.s6_addr[VEHICLE_BYTE];
}

static void launch(network_path *self, side sender, const peer_address *vehicle, bytes data)
{
    direction *way = &self->from[sender];
    int64_t delay_us = chance(self->delay) ? spread(MILLISECOND_US, LONGEST_DELAY_US) : 0;
    datagram next = {world.now_us + self->latency_us + delay_us, ++way->sent, *vehicle};
    buffer_append(&next.data, data.data, data.size);
    array_push(&way->flying, next);
}

void path_send(network_path *self, side sender, const peer_address *vehicle, bytes data)
{
    digest_bytes(data);
    if (world.now_us < self->from[sender].cut_until_us) {
        strike(PARTITION, sender);
    } else if (chance(self->loss)) {
        strike(LOSS, sender);
    } else {
        launch(self, sender, vehicle, data);
        if (chance(self->duplication)) {
            strike(DUPLICATE, sender);
            launch(self, sender, vehicle, data);
        }
    }
}

static datagram *first_to_arrive(const direction *way)
{
    datagram *first = NULL;
    for (size_t i = 0; i < way->flying.count; i++)
        if (!first || way->flying.items[i].arrival_us < first->arrival_us)
            first = &way->flying.items[i];
    return first;
}

int64_t path_due_us(const network_path *self, side sender)
{
    const datagram *first = first_to_arrive(&self->from[sender]);
    return first ? first->arrival_us : NEVER_US;
}

bool path_receive(network_path *self, side sender, datagram *arrived)
{
    direction *way = &self->from[sender];
    for (datagram *first; (first = first_to_arrive(way)) && first->arrival_us <= world.now_us;) {
        *arrived = *first;
        size_t after = --way->flying.count - (size_t)(first - way->flying.items);
        memmove(first, first + 1, after * sizeof *first);
        if (arrived->serial < way->last_arrived)
            strike(DELAY, sender);
        way->last_arrived = MAX(way->last_arrived, arrived->serial);
        if (sender == VEHICLE ||
            memcmp(&arrived->vehicle, &self->address, sizeof self->address) == 0)
            return true;
        buffer_free(&arrived->data);
    }
    return false;
}
