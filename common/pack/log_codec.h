/* Codes the lines of a log: as a frame and a layout where that spells the line, else as text.
 * Writer and reader each keep a model, and take the same lines in the same order.
 */
#pragma once

#include "common/codec/range_coder.h"
#include "common/pack/log_line.h"

typedef struct log_model log_model;

/* Takes under 4 MiB. */
log_model *log_model_new(void);
void log_model_free(log_model *self);

/* A line is not empty, and ends at its first '\n', at LINE_MAX_SIZE, or is the last. Gives whether
 * it is a frame. */
bool log_write_line(range_coder *coder, log_model *self, bytes text);
/* `size_left` is that of this line and all after it. Gives 0 where no writer wrote the bytes. */
size_t log_read_line(range_coder *coder, log_model *self, size_t size_left,
                     uint8_t text[LINE_MAX_SIZE]);
