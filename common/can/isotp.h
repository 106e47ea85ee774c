/* Puts ISO-TP (ISO 15765-2) messages together, with normal addressing, on CAN and CAN FD.
 *
 * It only listens. Each interface and identifier has a session of its own, so ECUs may answer at
 * once. A message is lost where a frame is missing or comes over a second late.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/can/frame.h"

enum { ISOTP_MAX_SIZE = 4095, ISOTP_MAX_SESSIONS = 16 };

typedef struct isotp isotp;

typedef enum {
    ISOTP_IGNORED, /* flow control, or part of a message whose start was missed */
    ISOTP_BROKEN,  /* its length or its place in the sequence is wrong */
    ISOTP_OPENED,  /* a first frame: its sender now waits for flow control */
    ISOTP_CONTINUED,
    ISOTP_COMPLETE,
} isotp_result;

isotp *isotp_new(void);
void isotp_free(isotp *self);

/* A complete `message` is valid until the next call, and while `frame` is. */
isotp_result isotp_take(isotp *self, const bus_frame *frame, bytes *message);
