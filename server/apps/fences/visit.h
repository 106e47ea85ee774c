/* One vehicle's stay in one fence: when it begins and ends, and what it raises. See docs/fences.md.
 *
 * The way between two fixes is cut where it meets the fence's edges, and each piece is inside or
 * outside. A stay ends once the vehicle has been outside for the exit delay and is beyond the
 * margin; the exit is then dated back to the crossing.
 */
#pragma once

#include "server/apps/fences/fence_set.h"

typedef struct {
    geo_place place;
    int64_t time_us;
} fence_fix;

/* Zeroed while there is no stay. */
typedef struct {
    uint64_t key; /* of the fence */
    int64_t entered_us, left_us;
    uint16_t speeding_ms;
    bool is_leaving; /* it is outside since `left_us` */
    bool entry_was_crossed, exit_was_crossed;
    bool has_told_entry, has_told_dwell, has_told_speeding;
} fence_visit;

/* At one time, they are told in this order. */
typedef enum { FENCE_EXIT, FENCE_ENTER, FENCE_DWELL, FENCE_SPEEDING } fence_event_type;

typedef struct {
    fence_event_type type;
    int64_t time_us;
    const named_fence *fence;
    int64_t stay_us;
    bool was_crossed; /* between two fixes, and not just found on the other side */
} fence_event;

/* A vehicle's way from one fix to the next. Where the way is unknown, both are the new fix. */
typedef struct {
    fence_fix from, to;
    double speed_kmh;
    bool speed_is_mean; /* over the way, and not measured at its end */
    bool stands;

    double margin_m, exit_delay_s; /* for fences that do not set their own */
    double speeding_s;

    void (*tell)(void *context, const fence_event *event);
    void *context;
} fence_leg;

/* Tells an entry only where something else is to be told after it. */
void visit_follow(fence_visit *self, const named_fence *visited, const fence_leg *leg);
/* Tells the entry of a stay that goes on, unless that is done or the enter delay is not over. */
void visit_tell_entry(fence_visit *self, const named_fence *visited, const fence_leg *leg);
