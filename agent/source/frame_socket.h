/* A socket that carries the kernel's CAN frames: SocketCAN, or a Unix datagram socket that stands
 * in for it. It receives in batches and never blocks.
 */
#pragma once

#include "agent/source/stamp_clock.h"
#include "common/base/error.h"
#include "common/decode/reading.h"

#include <sys/socket.h>
#include <sys/un.h>

enum { FRAME_BATCH = 64 };

/* Where sent frames go. */
typedef struct {
    int descriptor;
    struct sockaddr_un peer; /* of a stand-in: whoever sent last */
    socklen_t peer_size;
} frame_route;

/* Starts zeroed, with a descriptor of -1. The counts outlast closing. */
typedef struct {
    frame_route route;
    const char *path;
    unsigned interface_index;
    int64_t longest_nap_us; /* for which its queue holds a full bus */
    stamp_clock clock;
    uint32_t overflows;
    uint64_t dropped_by_kernel, malformed;
} frame_socket;

bool frame_socket_open_can(frame_socket *self, const char *interface, error *err);
/* Takes the place of a socket that nobody has open. `path` must outlive it. */
bool frame_socket_open_path(frame_socket *self, const char *path, error *err);
void frame_socket_close(frame_socket *self);

typedef enum {
    RECEIVED_ALL,
    RECEIVED_SOME,
    RECEIVE_INTERRUPTED, /* the interface went down, or away: then the socket is closed */
} receive_result;

/* The frames get boot-clock times, and no interface name. */
receive_result frame_socket_receive(frame_socket *self, reading frames[FRAME_BATCH], size_t *count);

/* False where it cannot go now, as when the transmit queue is full. */
bool frame_route_send(const frame_route *route, const bus_frame *frame);
