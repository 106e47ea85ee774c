/* Tells a stream that was cut off from one that has ebbed. Does no I/O and reads no clock.
 *
 * It is cut off when several vehicles have been sending steadily, and then nothing comes for longer
 * than chance, or the pauses between their flushes, can explain.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. */
typedef struct {
    double rate;             /* over half a minute, up to the last record */
    double longest_pause_us; /* fades within minutes */
    int64_t flowed_us, silent_us;
    uint64_t connections; /* at the last record */
} flow_watch;

/* `rate` is the records a second since the last call. True while it is cut off. */
bool flow_is_cut_off(flow_watch *self, double rate, uint64_t connections, int64_t elapsed_us);
