/* Reads a GNSS receiver in a thread of its own, since finding gpsd can block, and opens it again
 * whenever it is lost. Its sentences come through a pipe, with boot-clock times.
 */
#pragma once

#include "agent/source/sources.h"

typedef struct gnss_reader gnss_reader;

/* Copies the settings. */
gnss_reader *gnss_reader_start(const gnss_settings *settings, error *err);
void gnss_reader_stop(gnss_reader *self);

/* Readable while sentences wait. */
int gnss_reader_descriptor(const gnss_reader *self);
/* Never blocks. */
size_t gnss_reader_take(gnss_reader *self, reading *sentences, size_t capacity);

/* Empty while the receiver is open. */
error gnss_reader_problem(gnss_reader *self);
