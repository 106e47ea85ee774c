#include "server/stream/repair/role.h"

#include <math.h>
#include <string.h>

const char *const ROLE_SIGNALS[ROLE_OTHER] = {"lat",     "lon", "speed",   "gnss_speed",
                                              "heading", "rpm", "ignition"};

signal_role role_of(const char *name)
{
    signal_role role = 0;
    while (role < ROLE_OTHER && strcmp(name, ROLE_SIGNALS[role]) != 0)
        role++;
    return role;
}

void instant_add(instant *self, signal_role role, const signal_def *signal, const sample *item)
{
    if (role == ROLE_OTHER || item->quality != QUALITY_MEASURED)
        return;
    double value = signal_value(signal, item->raw);
    if (!isfinite(value))
        return;
    self->values[role] = instant_has(self, role) ? MAX(self->values[role], value) : value;
    self->roles |= 1u << role;
}
