/* How far a sink has come, as it is saved. */
#pragma once

#include "server/sink/packer.h"

typedef struct {
    sink_cursor cursors[LOG_COUNT];
    uint64_t delivered, failures, gaps;
    int64_t delivered_us; /* the last time; 0 for never */
} sink_progress;

/* JSON, with the target's `state` in it. Free it. */
char *progress_write(const sink_progress *self, json_t *state);
/* Gives the state, or NULL. */
json_t *progress_read(sink_progress *self, const char *text);
