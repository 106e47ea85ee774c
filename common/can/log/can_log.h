/* The frames of one CAN log, in any format that its content shows. */
#pragma once

#include "common/can/frame.h"
#include "common/can/log/input.h"

typedef struct can_log can_log;

/* Borrows `input`. Fails on a file of no known format; an empty one has no frames. */
can_log *can_log_open(log_input *input, error *err);
void can_log_close(can_log *self);

/* False at the end. What is broken is reported to the input, and skipped. */
bool can_log_next(can_log *self, bus_frame *frame);
