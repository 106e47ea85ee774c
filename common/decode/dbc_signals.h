/* Signals by the user's DBC files. */
#pragma once

#include "common/decode/bus_message.h"
#include "common/decode/decoder.h"
#include "common/decode/output.h"

typedef struct dbc_signals dbc_signals;

/* Defines the files' signals. */
dbc_signals *dbc_signals_new(const dbc_source *sources, size_t count, decoder_output *output,
                             error *err);
void dbc_signals_free(dbc_signals *self);

bool dbc_signals_have_j1939(const dbc_signals *self);

/* Where files for one interface give a message the same identifier and a signal the same name,
 * only the first gives samples. Call it once the output has its states. */
void dbc_signals_mark_repeats(const dbc_signals *self, decoder_output *output);

frame_verdict dbc_signals_take(dbc_signals *self, const bus_message *message,
                               decoder_output *output);
