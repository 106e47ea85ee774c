/* Reads a counter, such as an odometer, that may show 0 after a restart, be reset, or wrap. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. */
typedef struct {
    double value, doubted_value;
    int64_t time_us, doubted_us;
    bool has_value, has_doubt;
} counter_state;

typedef struct {
    double per_hour; /* the fastest that it can really grow */
    double slack;    /* a step this small is always believed: it may be the counter's resolution */
    double largest;  /* a larger one never is */
} counter_limits;

/* Gives how far it has plausibly grown. A reading that does not follow from the last is doubted,
 * and becomes the new base, without the jump, once the next one follows from it. */
double counter_take(counter_state *self, const counter_limits *limits, int64_t time_us,
                    double value);
