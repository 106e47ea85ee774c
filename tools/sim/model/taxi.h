/* Runs a simulated vehicle as a taxi: two drivers work it in shifts of nine hours. On duty it waits
 * for an order, drives to the customer, and takes them where they want to go. It tells each step
 * as a business event. A plain value, which does no I/O and reads no clock.
 */
#pragma once

#include "common/signal/event.h"
#include "tools/sim/model/orders.h"
#include "tools/sim/model/vehicle.h"

typedef struct {
    const char *fleet; /* borrowed; its drivers are FLEET-N-a and FLEET-N-b */
    uint32_t number;
    prng random;
    int64_t first_shift_us; /* after midnight */
    int64_t stepped_us;
    char shift; /* 'a' or 'b'; 0 off duty */
    enum { TAXI_FREE, TAXI_FETCHING, TAXI_CARRYING } errand;
    ride order;
    int64_t accepted_us, boarded_us;
    double boarded_at_m;
} sim_taxi;

sim_taxi sim_taxi_start(const sim_vehicle *vehicle, const char *fleet, uint32_t index);

/* Call it before the vehicle first moves, and then about every second. `now_us` is UTC. */
void sim_taxi_step(sim_taxi *self, sim_vehicle *vehicle, int64_t now_us, event_sink events);
