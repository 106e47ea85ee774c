/* What a seed makes happen: a fleet, its drives, and the faults; then calm, until all has arrived.
 */
#pragma once

#include "tests/sim/cloud.h"
#include "tests/sim/gateway.h"

enum { MAX_VEHICLES = 3 };

#define LONGEST_CLOCK_ERROR_US (10 * MINUTE_US)

typedef struct {
    cloud *server;
    gateway *gateways[MAX_VEHICLES];
    uint32_t vehicle_count;
    int64_t longest_trouble_us;
    bool has_stepped_clocks;
    bool allows[FAULT_COUNT]; /* each seed leaves some kinds out, so that none masks another */
} fleet;

/* Returns with the server running, after a last power cut, and everything in its history. */
fleet *scenario_play(uint64_t seed);

/* faults.c: one of those that the seed allows, now. */
void faults_inflict(fleet *self);
/* Ends all that last, and sets the clocks right. */
void faults_lift(fleet *self);
