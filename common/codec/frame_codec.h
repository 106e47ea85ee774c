/* Codes CAN frames in the order of the bus, each predicted from the ones before it. Needs no DBC,
 * and starts knowing nothing of any vehicle. Writer and reader each keep a model, and take the same
 * frames in the same order. docs/codecs.md has the format.
 */
#pragma once

#include "common/can/frame.h"
#include "common/codec/mixer.h"

typedef struct frame_model frame_model;

/* Takes under 4 MiB, and never more. `origin` is a time near the first frame's. */
frame_model *frame_model_new(int64_t origin);
void frame_model_free(frame_model *self);

/* For coding other things among the frames. */
mixer *frame_model_mixer(frame_model *self);

/* Writes `frame`, or reads it. Times may be in any unit and order. Bytes past a payload's length
 * are not kept, and read as 0. Safe on any bytes; fails where no writer wrote them. */
bool code_frame(range_coder *coder, frame_model *self, bus_frame *frame);
