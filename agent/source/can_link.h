/* Reads and changes the set-up of a CAN network interface. */
#pragma once

#include "agent/source/bus_plan.h"

/* Needs no privilege. Where the state is BUS_MISSING, `err` says why. */
link_state can_link_read(const char *interface, error *err);

/* Stops the interface, changes what differs from `present`, and starts it. A controller that
 * refuses its bit rate stays down. */
setup_result can_link_apply(const char *interface, const link_state *present,
                            const link_setup *wanted, error *err);
