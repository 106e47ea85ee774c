/* How much of a tank or battery is used, from its level: what a smoothed level falls below its
 * lowest so far. A refill starts that anew, so it takes nothing away.
 */
#pragma once

#include "server/apps/view.h"

/* Starts zeroed. */
typedef struct {
    double smooth_pct, lowest_pct;
    int64_t time_us;
    int64_t averaged_us; /* since it started anew, up to the time of smoothing */
    bool is_filling;
} level_use;

/* Gives percentage points. A level that sloshes needs a long `smoothing_us`. */
double level_use_take(level_use *self, const view_value *level, int64_t smoothing_us);
