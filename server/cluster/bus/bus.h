/* One connection to NATS, which finds its way back to any of the servers. It delivers at most once:
 * what is sent while it is down is dropped. Safe from any thread; an inbox is for one.
 */
#pragma once

#include "common/base/buffer.h"
#include "server/cluster/settings.h"

typedef struct bus bus;
typedef struct bus_inbox bus_inbox;

/* NATS's default limit on a message, less room for headers. */
enum { BUS_MAX_BYTES = 1000000, SUBJECT_SIZE = 160 };

bus *bus_connect(const bus_settings *settings, const char *node_name, error *err);
/* After its inboxes. Takes NULL. */
void bus_close(bus *self);
bool bus_is_connected(bus *self);
/* False once NATS has refused this connection a subject. */
bool bus_is_permitted(bus *self, error *err);

/* `reply_to` may be NULL. */
bool bus_send(bus *self, const char *subject, const char *reply_to, bytes data);

/* With NULL, on a subject of its own. While the bus is down, this and closing may take seconds. */
bus_inbox *bus_listen(bus *self, const char *subject);
/* Takes NULL. */
void bus_inbox_close(bus_inbox *self);
const char *bus_inbox_subject(const bus_inbox *self);

enum { STATUS_NO_RESPONDERS = 503 };

typedef struct {
    int status;           /* 0, unless it is the server's own word */
    const char *reply_to; /* may be "" */
    bytes data;
} bus_message;

/* False if none came in that time. The message is valid until the next call. */
bool bus_receive(bus_inbox *self, int64_t wait_us, bus_message *message);
