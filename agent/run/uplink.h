/* Keeps the core connected to its server, and moves datagrams between the two. */
#pragma once

#include "agent/core/core.h"

typedef struct uplink uplink;

uplink *uplink_new(core *owner);
/* Hangs up. */
void uplink_free(uplink *self);

/* Ticks the core, connects or sends as is due, and then waits: for a reply, for `descriptor`
 * (unless negative) or until `until_us`, and never over a second. Gives the time afterwards. */
int64_t uplink_turn(uplink *self, int64_t until_us, int descriptor);
