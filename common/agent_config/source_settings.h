/* How the agent's live inputs are set up. */
#pragma once

#include "common/can/frame.h"
#include "common/config/quantity.h"

enum { MAX_BUSES = 8, BITRATE_AS_SET = 0, BITRATE_AUTO = 1 };

typedef struct {
    char interface[INTERFACE_NAME_SIZE];
    uint32_t bitrate;      /* bits a second, or one of the two above */
    uint32_t data_bitrate; /* turns CAN FD on; 0 leaves it as it is */
    uint32_t restart_ms;   /* after bus-off */
    /* Else listen-only, and bus sends fail. Even so, listen-only until clean frames are seen. */
    bool transmit;
    /* With `transmit` and a known bit rate: do not wait for frames, as this bus carries none until
     * asked. For a poller that probes. */
    bool quiet;
    /* Instead of SocketCAN: the path of a Unix datagram socket to bind, on which each datagram is a
     * struct can_frame or canfd_frame. Sent frames go to whoever sent last. May be NULL. */
    char *socket;
} bus_settings;

typedef struct {
    char *device; /* a serial device, FIFO or growing file; may be NULL */
    uint32_t baud;
    endpoint gpsd; /* used where it has a host */
} gnss_settings;

static inline bool gnss_is_set(const gnss_settings *self)
{
    return self->device || self->gpsd.host[0];
}
