/* Whether the vehicle's battery can afford the agent. It takes a higher voltage to wake than to
 * sleep, so a battery that recovers a little once unloaded starts no cycle. Reads no clock.
 */
#pragma once

#include "common/agent_config/agent_config.h"

/* Starts zeroed: asleep. */
typedef struct {
    bool awake;
    int64_t good_us; /* when the voltage was last high enough */
} battery_guard;

/* Gives whether to be awake. `volts` is NaN where it cannot be read, which never keeps it asleep.
 */
bool battery_allows(battery_guard *self, const power_settings *settings, double volts,
                    int64_t now_us);
