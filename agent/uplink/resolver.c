#include "agent/uplink/resolver.h"

#include "common/base/memory.h"

#include <netdb.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

struct resolver {
    endpoint server;
    address_list found;
    atomic_bool done;
    atomic_int owners;
};

void resolver_free(resolver *self)
{
    if (self && atomic_fetch_sub(&self->owners, 1) == 1)
        free(self);
}

static bool look_up(resolver *self, int flags)
{
    char port[8];
    snprintf(port, sizeof port, "%u", self->server.port);
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV | flags, .ai_socktype = SOCK_DGRAM},
                    *list = NULL;
    int status = getaddrinfo(self->server.host, port, &hints, &list);
    if (status)
        return error_set(&self->found.failure, "cannot look up its name: %s", gai_strerror(status));
    for (const struct addrinfo *item = list; item && self->found.count < MAX_ADDRESSES;
         item = item->ai_next) {
        server_address *added = &self->found.items[self->found.count++];
        memcpy(&added->address, item->ai_addr, item->ai_addrlen);
        added->size = item->ai_addrlen;
    }
    freeaddrinfo(list);
    return true;
}

static void *run(void *context)
{
    resolver *self = context;
    look_up(self, 0);
    self->done = true;
    resolver_free(self);
    return NULL;
}

resolver *resolver_start(const endpoint *server)
{
    resolver *self = memory_new(1, sizeof *self);
    self->server = *server;
    self->owners = 2;
    pthread_t thread;
    if (!look_up(self, AI_NUMERICHOST) && pthread_create(&thread, NULL, run, self) == 0) {
        pthread_detach(thread);
    } else {
        self->owners = 1;
        self->done = true;
    }
    return self;
}

bool resolver_result(resolver *self, address_list *found)
{
    if (!self->done)
        return false;
    *found = self->found;
    return true;
}
