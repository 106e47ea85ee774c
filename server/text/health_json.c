#include "server/text/health_json.h"

#include "server/text/json_values.h"

json_t *health_json(const Wire__Health *health, int64_t time_us)
{
    if (!health)
        return json_null();
    json_t *buses = json_array();
    for (size_t i = 0; i < health->n_buses; i++) {
        const Wire__Health__Bus *bus = health->buses[i];
        json_array_append_new(
            buses, json_pack("{so so so so}", "interface", json_text(bus->interface), "state",
                             json_text(bus->state), "bitrate", json_count(bus->bitrate),
                             "error_frames", json_count(bus->error_frames)));
    }
    /* clang-format off */
    return json_pack("{so so so so so so so}",
        "time", json_time(time_us),
        "buses", buses,
        "spool_bytes", json_count(health->spool_bytes),
        "spool_records", json_count(health->spool_records),
        "month_bytes", json_count(health->month_bytes),
        "slowdown", json_count(health->slowdown ? health->slowdown : 1),
        "clock_source", json_text(health->clock_source));
    /* clang-format on */
}
