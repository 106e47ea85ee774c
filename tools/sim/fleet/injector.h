/* Gives one simulated vehicle's samples their faults, and reports the version that it runs.
 *
 * A late sample goes in the backlog lane, and a duplicate there too, under another epoch. Both wait
 * until newer live samples are durable, so each is sure to be what it is meant to be. Does no I/O.
 */
#pragma once

#include "tools/sim/fleet/gateway.h"
#include "tools/sim/fleet/outbox.h"

typedef struct injector injector;

/* Borrows the plan, which has faults, and the vehicle's two lanes. */
injector *injector_new(const drive_plan *plan, uint32_t vehicle, uint64_t epoch, outbox *live,
                       outbox *events);
/* Takes NULL. */
void injector_free(injector *self);

/* Tells both witnesses, leaves in `samples` those that go live, and gives how many. A drive's first
 * two readings and its last have no fault. */
size_t injector_strike(injector *self, sample *samples, size_t count);

/* Offers what is due. Call it after each flush and each mark. */
void injector_offer(injector *self, exchange *talk, bool has_ended);
/* All that it held back has been offered. */
bool injector_is_empty(const injector *self);

/* Of a backlog lane. */
outbox *injector_outbox(injector *self, uint64_t epoch);
/* Of late samples, and of its records. */
gateway_counts injector_count(const injector *self);
