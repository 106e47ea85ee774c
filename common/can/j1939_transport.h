/* Puts J1939's multi-packet messages together: broadcasts (BAM) and connections (RTS/CTS).
 *
 * It only listens. Each interface, source and destination has a session of its own. A message is
 * lost where a packet is missing and not sent again, or after 1.25 s of silence.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/can/frame.h"

enum { J1939_MAX_SESSIONS = 32 };

typedef struct j1939_transport j1939_transport;

typedef enum {
    J1939_NOT_TRANSPORT,
    J1939_WRONG_LENGTH,
    J1939_PART,
    J1939_COMPLETE,
} j1939_transport_result;

j1939_transport *j1939_transport_new(void);
void j1939_transport_free(j1939_transport *self);

/* `frame` is a 29-bit data frame. A complete `message` is valid until the next call; `id` is the
 * one that it would have as a single frame. */
j1939_transport_result j1939_transport_take(j1939_transport *self, const bus_frame *frame,
                                            uint32_t *id, bytes *message);
