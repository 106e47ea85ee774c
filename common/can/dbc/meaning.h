/* What a DBC file does not say of a signal, guessed from its name, unit, size and labels. */
#pragma once

#include "common/can/dbc/dbc.h"

/* `name` is the signal's own, without its message's. In doubt it is a state, which is never
 * smoothed or interpolated. */
signal_kind guess_signal_kind(const char *name, const signal_def *signal);

/* The raw values of a J1939 signal that mean "error" or "not available": those that its width
 * reserves, unless its labels give them another meaning. */
raw_range guess_j1939_no_value(const char *name, const signal_def *signal);
