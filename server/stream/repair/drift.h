/* Finds fixes that wander while the vehicle is parked.
 *
 * It is parked when its ignition is off or its wheels have stood for a minute, unless it is carried
 * away. With neither signal, it is parked when its fixes of the last two minutes lead nowhere.
 */
#pragma once

#include "server/stream/repair/witness.h"

enum { DRIFT_MARKS = 4 };

typedef struct {
    int64_t time_us;
    double lat, lon;
} place_mark;

/* Starts zeroed. */
typedef struct {
    place_mark marks[DRIFT_MARKS]; /* the first fix of each half minute, the newest first */
    uint8_t count;
} drift_watch;

/* Takes fixes in order, without jumps. `east_m` is the length of a degree of longitude. */
bool drift_is_seen(drift_watch *self, witnesses *others, place_mark next, double east_m);
