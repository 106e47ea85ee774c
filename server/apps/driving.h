/* Driving events, and the totals that scores are made of. See docs/driving.md. */
#pragma once

#include "common/driving/manoeuvre.h"
#include "server/apps/app.h"

extern const application DRIVING_APP;

/* A result that gives the place and driver of each manoeuvre that the vehicle itself told of. */
#define MANOEUVRE_PLACE "manoeuvre_place"

/* Its totals. Counts of the manoeuvres come first, by kind; a count is named after its events. */
typedef enum {
    DRIVING_SPEEDING = MANOEUVRE_KIND_COUNT,
    DRIVING_OVER_REVVING,
    DRIVING_LONG_IDLING,
    DRIVING_SPEEDING_MINUTES,
    DRIVING_OVER_REVVING_MINUTES,
    DRIVING_LONG_IDLING_MINUTES,
    DRIVING_TOTAL_COUNT,
} driving_total;
