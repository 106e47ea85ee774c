#include "agent/run/battery.h"

/* Cranking pulls the voltage down for seconds. */
#define LOW_FOR_US MINUTE_US

bool battery_allows(battery_guard *self, const power_settings *settings, double volts,
                    int64_t now_us)
{
    if (!(volts < (self->awake ? settings->sleep_below_v : settings->wake_above_v)))
        *self = (battery_guard){true, now_us};
    else if (now_us - self->good_us >= LOW_FOR_US)
        self->awake = false;
    return self->awake;
}
