/* Tells real travel from a wandering fix, and measures it.
 *
 * A vehicle stands at an anchor until several fixes in a row lead away from it, and stands again
 * once it no longer gets anywhere. Distance is counted in chords too long for noise to add much.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double latitude, longitude;
    int64_t time_us;
} travel_fix;

/* Starts zeroed. */
typedef struct {
    travel_fix latest;
    travel_fix counted;  /* distance is counted up to here; the anchor while it stands */
    travel_fix progress; /* the last fix that showed it getting somewhere */
    travel_fix behind;   /* the start of the last chord; while it stands, its first fixes' mean */
    double away_m;       /* of the latest fix from that mean */
    double speed_kmh;    /* over the last chord */
    uint8_t leaving;     /* fixes in a row that led away */
    uint8_t averaged;    /* fixes in the mean */
    bool has_fix, has_travelled, is_travelling;
} travel_state;

/* What else is known at a fix. */
typedef enum { WHEELS_UNKNOWN, WHEELS_TURN, WHEELS_STAND } wheel_evidence;

/* Gives the metres travelled. `gnss_kmh` may be NAN. */
double travel_take(travel_state *self, const travel_fix *fix, double gnss_kmh,
                   wheel_evidence wheels);
/* For when the wheels stop. */
void travel_stop(travel_state *self);
