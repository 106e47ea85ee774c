/* Signals and events from the replies to OBD-II and UDS requests, whoever sent those. */
#pragma once

#include "common/decode/decoder.h"
#include "common/decode/output.h"

typedef struct diagnostics diagnostics;

/* Defines the signals that the options ask for. NULL with an error for a UDS value's wrong size. */
diagnostics *diagnostics_new(const decoder_options *options, decoder_output *output, error *err);
void diagnostics_free(diagnostics *self);

frame_verdict diagnostics_take(diagnostics *self, const bus_frame *frame, decoder_output *output);

/* As decoder_obd_pid and decoder_uds_value. */
bool diagnostics_obd_pid(const diagnostics *self, uint32_t signal, uint8_t *pid);
bool diagnostics_uds_value(const diagnostics *self, uint32_t signal, size_t *index);
