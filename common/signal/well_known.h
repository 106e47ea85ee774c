/* The signals that applications read, whatever the vehicle calls them. */
#pragma once

#include "common/signal/signal.h"

typedef struct {
    const char *name, *unit;
    signal_kind kind;
    double minimum, maximum; /* what is physically possible */
    double max_per_second;   /* the fastest real change; 0 for no limit */
    double noise;            /* a jump this small is never a spike */
    const char *vss_path;
} well_known_signal;

/* Ends with an empty row. */
extern const well_known_signal WELL_KNOWN_SIGNALS[];

/* NULL for any other name. */
const well_known_signal *well_known_find(const char *name);
