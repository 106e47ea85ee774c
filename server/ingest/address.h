/* Where a datagram comes from or goes to. IPv4 addresses are held as IPv4-mapped IPv6 ones. */
#pragma once

#include "common/base/buffer.h"

#include <netinet/in.h>

enum {
    ADDRESS_TEXT_SIZE = 56,
    DATAGRAM_MAX_SIZE = 1500, /* a longer one is junk */
};

/* Has no padding, so that it can be compared and hashed as bytes. */
typedef struct {
    struct in6_addr ip;
    uint32_t scope, port;
} peer_address;

typedef struct {
    peer_address peer;
    struct in6_addr local; /* which of our addresses the peer uses; zero for any */
} datagram_path;

typedef struct {
    /* Copies the datagram. */
    void (*send)(void *context, const datagram_path *path, bytes datagram);
    void *context;
} datagram_sink;

/* "192.0.2.1" or "2001:db8::1" */
void address_format_host(const peer_address *self, char text[ADDRESS_TEXT_SIZE]);
/* "192.0.2.1:40000" or "[2001:db8::1]:40000" */
void address_format(const peer_address *self, char text[ADDRESS_TEXT_SIZE]);

/* The bytes of IP and UDP header on each datagram. */
static inline size_t address_overhead(const peer_address *self)
{
    return IN6_IS_ADDR_V4MAPPED(&self->ip) ? 28 : 48;
}
