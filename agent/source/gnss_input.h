/* The bytes of a GNSS receiver: a serial device, a FIFO, a growing file or gpsd. Calls may block.
 */
#pragma once

#include "agent/source/sources.h"

#include <sys/types.h>

/* Starts zeroed, but for `settings` and `stop`. */
typedef struct {
    gnss_settings settings;
    int stop; /* every wait ends once this is readable */
    int descriptor;
    bool is_file, tried_before;
} gnss_input;

/* What a file holds at the first try is old, and is skipped. */
bool gnss_input_open(gnss_input *self, error *err);
void gnss_input_close(gnss_input *self);

/* Waits for bytes. 0 where it was stopped or the file was replaced, -1 where the input is lost. */
ssize_t gnss_input_read(gnss_input *self, char *data, size_t capacity, error *err);

/* False where it was stopped first. */
bool gnss_input_pause(const gnss_input *self, int duration_ms);
