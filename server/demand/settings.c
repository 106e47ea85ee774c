#include "server/demand/settings.h"

#include "common/config/quantity.h"
#include "server/report/time_zone.h"

#include <stdio.h>

static bool read_number(const char *text, double low, double high, double *value, error *err)
{
    return (parse_number(text, value, err) && *value >= low && *value <= high) ||
           error_set(err, "expected a plain number from %g to %g, got \"%s\"", low, high, text);
}

static bool set_time_zone(void *target, const ini_entry *entry, error *err)
{
    demand_settings *to = target;
    time_zone *trial = time_zone_open(entry->value, err);
    bool exists = trial != NULL;
    time_zone_close(trial);
    snprintf(to->time_zone, sizeof to->time_zone, "%s", entry->value);
    return exists;
}

#define NUMBER_SETTER(part, name, low, high)                                                       \
    static bool set_##name(void *target, const ini_entry *entry, error *err)                       \
    {                                                                                              \
        return read_number(entry->value, low, high, &((demand_settings *)target)->part.name, err); \
    }

/* clang-format off */
NUMBER_SETTER(advice, range_km, 0, 1000)
NUMBER_SETTER(advice, speed_kmh, 1, 200)
NUMBER_SETTER(advice, least_gain, 0, 1)
NUMBER_SETTER(pricing, minimum, 0.1, 1)
NUMBER_SETTER(pricing, maximum, 1, 10)
NUMBER_SETTER(pricing, sensitivity, 0, 2)
NUMBER_SETTER(pricing, change_per_minute, 0.001, 1000)
NUMBER_SETTER(pricing, orders_per_vehicle, 0.1, 100)
NUMBER_SETTER(pricing, neighbour_km, 0, 100)

#define KEY(name) {#name, set_##name}
const ini_key DEMAND_KEYS[] = {KEY(time_zone), KEY(range_km), KEY(speed_kmh), KEY(least_gain), {0}};
const ini_key PRICING_KEYS[] = {
    KEY(minimum), KEY(maximum), KEY(sensitivity), KEY(change_per_minute), KEY(orders_per_vehicle),
    KEY(neighbour_km), {0}};
/* clang-format on */
