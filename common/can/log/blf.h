/* Vector's binary logs: a header, then objects, most of them inside zlib containers. */
#pragma once

#include "common/can/frame.h"
#include "common/can/log/input.h"

#define BLF_SIGNATURE "LOGG"
enum { BLF_MAX_CONTAINER_SIZE = 16 << 20 };

typedef struct blf_reader blf_reader;

/* Borrows `input`. */
blf_reader *blf_open(log_input *input, error *err);
void blf_close(blf_reader *self);

/* False at the end. Damage is reported to the input, and reading goes on at the next object. */
bool blf_next(blf_reader *self, bus_frame *frame);
