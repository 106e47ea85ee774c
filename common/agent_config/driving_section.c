/* The [driving] section. */
#include "common/agent_config/sections.h"

SETTER(detect)
{
    int choice = 0;
    bool ok = parse_choice(entry->value, (const char *[]){"auto", "on", "off", NULL}, &choice, err);
    layer->config->detection = (detection_use)choice;
    return ok;
}

static bool read_limit(const ini_entry *entry, double *limit_mps2, error *err)
{
    return parse_number(entry->value, limit_mps2, err) &&
           ((*limit_mps2 >= 0.5 && *limit_mps2 <= 1000) ||
            error_set(err, "expected m/s² from 0.5 to 1000, got \"%s\"", entry->value));
}

#define LIMIT_SETTER(name)                                                                         \
    SETTER(name)                                                                                   \
    {                                                                                              \
        return read_limit(entry, &layer->config->harsh.name##_mps2, err);                          \
    }

LIMIT_SETTER(braking)
LIMIT_SETTER(acceleration)
LIMIT_SETTER(cornering)
LIMIT_SETTER(swing)
LIMIT_SETTER(crash)

const ini_key DRIVING_KEYS[] = {
    {"detect", set_detect},
    {"harsh_braking_mps2", set_braking},
    {"harsh_acceleration_mps2", set_acceleration},
    {"harsh_cornering_mps2", set_cornering},
    {"harsh_swing_mps2", set_swing},
    {"crash_mps2", set_crash},
    {0},
};
