/* How long to wait for a vehicle's stragglers: half as long again as the slowest of its last
 * sixteen took. One that took more than the limit could not have been waited for, and counts as no
 * delay. Until it has seen a few, it waits up to the limit. Does no I/O and reads no clock.
 */
#pragma once

#include <stdint.h>

enum { PATIENCE_STRAGGLERS = 16, OVERTAKINGS = 4 };

/* One for each vehicle. Starts zeroed; checkpoints keep it as bytes. */
typedef struct {
    uint32_t delays_ms[PATIENCE_STRAGGLERS];
    uint32_t count; /* ever, but for wrapping */
} patience;

/* One for each lane: the last runs of record numbers that were passed over. Starts zeroed. */
typedef struct {
    struct {
        uint64_t first, last;
        int64_t since_us;
    } runs[OVERTAKINGS];
    uint8_t next;
} overtakings;

/* For each new record. `highest` is the lane's highest number before it. */
void patience_note(patience *self, overtakings *lane, uint64_t number, uint64_t highest,
                   int64_t now_us, int64_t limit_us);
int64_t patience_wait_us(const patience *self, int64_t limit_us);
