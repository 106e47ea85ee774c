/* What befalls a simulated vehicle, with the truth told as it happens: its driver's style, hard
 * stops, refuels, thefts, leaks, and the slopes that it parks on. A plain value, but for the plan.
 */
#pragma once

#include "common/base/random.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    INCIDENT_HARD_STOP,
    INCIDENT_THEFT,
    INCIDENT_LEAK,
    INCIDENT_REFUEL,
    INCIDENT_NONE,
} incident_kind;

/* By kind; ends with NULL. */
extern const char *const INCIDENT_NAMES[INCIDENT_NONE + 1];

/* One that is to happen, at that time of the drive or as soon after as it can. */
typedef struct {
    uint32_t vehicle; /* from 0 */
    incident_kind kind;
    int64_t at_us;
} incident_cue;

typedef struct {
    uint32_t vehicle;
    int64_t at_us;    /* of the drive, when it began */
    const char *name; /* of its kind, "slope", or the style */
    double amount;    /* litres; m/s² of a hard stop; percent that a slope adds to the gauge */
} incident;

typedef struct {
    bool by_chance;           /* styles, slopes and all kinds come by themselves */
    const incident_cue *cues; /* in order of time */
    size_t cue_count;
    void (*witness)(void *context, const incident *truth); /* may be NULL */
    void *context;
} incident_plan;

typedef struct {
    const incident_plan *plan; /* NULL: nothing happens */
    prng random;
    uint32_t vehicle;
    size_t next_cue;
    incident_kind kind;  /* under way */
    int64_t due_us;      /* it begins no earlier */
    int64_t standing_us; /* for how long the vehicle has */
    double left_l, leaking_l;
    double tilt_percent; /* what the slope adds to the gauge */
    float hard_stops_per_h;
    bool has_begun, was_parked;
} sim_incidents;

typedef struct sim_vehicle sim_vehicle;

/* Borrows `plan`. Call it before the vehicle first moves. */
void sim_incidents_start(sim_vehicle *vehicle, const incident_plan *plan, uint32_t index);
/* Gives the acceleration, in place of the one that the driver wants. */
double sim_incidents_step(sim_vehicle *vehicle, double wanted_mps2, int64_t step_us);
