/* Finds positions that the vehicle cannot have reached, along one axis.
 *
 * The anchor is the last fix that ended a run of four which agree. A fix must agree with it, or end
 * such a run itself, so a vehicle that was moved is followed from its fourth fix on. After five
 * minutes all is forgotten.
 */
#pragma once

#include "server/stream/repair/witness.h"

enum { JUMP_RUN = 3 };

typedef struct {
    int64_t time_us;
    double degrees;
} axis_fix;

/* Starts zeroed. */
typedef struct {
    axis_fix recent[JUMP_RUN]; /* the newest first, jumps included */
    axis_fix anchor;
    int64_t anchor_run_us; /* when its run began */
    uint8_t count, agreeing;
    bool has_anchor;
} jump_watch;

/* Takes fixes in order. `metres` is the length of a degree. */
bool jump_is_made(jump_watch *self, witnesses *others, axis_fix next, double metres);
