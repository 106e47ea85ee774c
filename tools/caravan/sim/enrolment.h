/* Enrols a simulated fleet through the server's API. Safe to repeat. */
#pragma once

#include "common/config/quantity.h"
#include "tools/caravan/client.h"
#include "tools/sim/fleet/connection.h"

/* Leaves room for a dash and a number in a vehicle's name. */
enum { FLEET_PREFIX_MAX_LENGTH = VEHICLE_NAME_MAX_LENGTH - 8 };

/* Names them PREFIX-1 and on, in the group PREFIX. Gives `count` credentials to free, or NULL.
 * `address` is where the server tells its vehicles to send. */
credentials *enrol_fleet(client *api, const char *prefix, uint32_t count, uint32_t models,
                         endpoint *address, error *err);
