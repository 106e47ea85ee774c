/* Reads a recorded drive: CAN logs one after another, merged by time with an NMEA log.
 * Memory does not grow with the logs.
 */
#pragma once

#include "common/base/error.h"
#include "common/decode/reading.h"

#include <stddef.h>

typedef struct recording recording;

typedef struct {
    /* "-" is standard input. Each one's format is found from its content. */
    const char *const *logs;
    size_t log_count;
    const char *nmea; /* may be NULL; its sentences get the UTC of their fix */
} recording_options;

typedef enum { RECORDING_READING, RECORDING_END, RECORDING_FAILED } recording_result;

recording *recording_open(const recording_options *options, error *err);
void recording_close(recording *self);

/* Times are the log's own; time_is_date tells whether it has dates.
 * A broken line is counted and skipped; the first few get a warning with file, line and cause. */
recording_result recording_next(recording *self, reading *next, error *err);

uint64_t recording_malformed(const recording *self);
/* From 0 to 1; negative where the size is not known. */
double recording_progress(const recording *self);
