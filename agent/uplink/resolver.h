/* Looks a server's name up on a thread of its own, so that a slow DNS holds up nothing. */
#pragma once

#include "common/config/quantity.h"

#include <stddef.h>
#include <sys/socket.h>

enum { MAX_ADDRESSES = 8 };

typedef struct {
    struct sockaddr_storage address;
    socklen_t size;
} server_address;

typedef struct {
    server_address items[MAX_ADDRESSES];
    size_t count;
    error failure; /* where there is none */
} address_list;

typedef struct resolver resolver;

resolver *resolver_start(const endpoint *server);
/* False until it has ended. */
bool resolver_result(resolver *self, address_list *found);
/* Does not wait for the thread. Takes NULL. */
void resolver_free(resolver *self);
