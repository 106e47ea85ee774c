#include "server/ingest/address.h"

#include <arpa/inet.h>
#include <stdio.h>

void address_format_host(const peer_address *self, char text[ADDRESS_TEXT_SIZE])
{
    if (IN6_IS_ADDR_V4MAPPED(&self->ip))
        inet_ntop(AF_INET, &self->ip.s6_addr32[3], text, ADDRESS_TEXT_SIZE);
    else
        inet_ntop(AF_INET6, &self->ip, text, ADDRESS_TEXT_SIZE);
}

void address_format(const peer_address *self, char text[ADDRESS_TEXT_SIZE])
{
    char host[ADDRESS_TEXT_SIZE];
    address_format_host(self, host);
    snprintf(text, ADDRESS_TEXT_SIZE, IN6_IS_ADDR_V4MAPPED(&self->ip) ? "%s:%u" : "[%s]:%u", host,
             self->port);
}
