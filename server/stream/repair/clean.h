/* Judges what one vehicle says of its motion, each signal by the others. A verdict needs nothing
 * that comes later, and nothing from further back than CLEAN_MEMORY_US. Does no I/O.
 */
#pragma once

#include "server/stream/repair/drift.h"
#include "server/stream/repair/jump.h"
#include "server/stream/repair/stuck.h"

#define CLEAN_MEMORY_US (9 * MINUTE_US)

/* Starts zeroed. */
typedef struct {
    witnesses witnesses;
    stuck_watch stuck;
    jump_watch jumps[2]; /* by role */
    drift_watch drift;
} cleaner;

/* Takes instants in order of time, and sets their flaws. */
void cleaner_judge(cleaner *self, instant *now);
