/* Signals and events from a J1939 bus, without a DBC file. */
#pragma once

#include "common/decode/bus_message.h"
#include "common/decode/output.h"

typedef struct fms_signals fms_signals;

/* Defines its signals. */
fms_signals *fms_signals_new(decoder_output *output);
void fms_signals_free(fms_signals *self);

frame_verdict fms_signals_take(fms_signals *self, const bus_message *message,
                               decoder_output *output);
