/* One line on standard error that shows long work, only where that is a terminal. */
#pragma once

#include "common/base/error.h"

#include <stdint.h>

/* Starts zeroed. */
typedef struct {
    int64_t next_us;
    bool shown;
} progress;

/* Whether it is time to show the line: after the first half second, five times a second. */
bool progress_due(progress *self);
void progress_show(progress *self, const char *format, ...) PRINTF_LIKE(2);
/* Wipes the line, before other output or at the end. */
void progress_clear(progress *self);
