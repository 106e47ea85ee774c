/* The well-known signals that repair reads together: those that say how a vehicle moves. */
#pragma once

#include "common/signal/signal.h"

typedef enum {
    ROLE_LAT,
    ROLE_LON,
    ROLE_SPEED,
    ROLE_GNSS_SPEED,
    ROLE_HEADING,
    ROLE_RPM,
    ROLE_IGNITION,
    ROLE_OTHER,
} signal_role;

extern const char *const ROLE_SIGNALS[ROLE_OTHER];

signal_role role_of(const char *name);

/* What a vehicle measured of them at one time. Starts with the time alone. */
typedef struct {
    int64_t time_us;
    unsigned roles; /* a bit for each that has a value */
    double values[ROLE_OTHER];
    uint8_t flaws[ROLE_OTHER]; /* each a sample_flaw, once it is cleaned */
} instant;

/* Of several values the highest counts, so that their order does not matter. */
void instant_add(instant *self, signal_role role, const signal_def *signal, const sample *item);

static inline bool instant_has(const instant *self, signal_role role)
{
    return self->roles & 1u << role;
}

static inline bool instant_is_sound(const instant *self, signal_role role)
{
    return instant_has(self, role) && self->flaws[role] == FLAW_NONE;
}

#define METRES_PER_DEGREE 111195.0 /* of latitude */
#define KMH_PER_M_S 3.6
