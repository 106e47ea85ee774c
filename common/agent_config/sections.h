/* Shared by the files that read the agent config's sections. */
#pragma once

#include "common/agent_config/agent_config.h"
#include "common/config/ini_file.h"

/* One file being read; the target of every key. */
typedef struct {
    agent_config *config;
    const config_files *remote; /* NULL for a local file */
    bus_config *bus;            /* the section that is open */
    signal_rule *rule;
    uds_config *uds;
} config_layer;

/* Defines `set_NAME`, a setter that sees `layer`, `entry` and `err`. */
#define SETTER(name)                                                                               \
    static bool set_typed_##name(config_layer *layer, const ini_entry *entry, error *err);         \
    static bool set_##name(void *target, const ini_entry *entry, error *err)                       \
    {                                                                                              \
        return set_typed_##name(target, entry, err);                                               \
    }                                                                                              \
    static bool set_typed_##name(config_layer *layer, const ini_entry *entry,                      \
                                 error *err __attribute__((unused)))

extern const ini_key VEHICLE_KEYS[], UPLINK_KEYS[], SPOOL_KEYS[], BUDGET_KEYS[], CLOCK_KEYS[];
extern const ini_key CAN_KEYS[], GNSS_KEYS[], J1939_KEYS[], OBD_KEYS[], CAPTURE_KEYS[];
extern const ini_key POWER_KEYS[], SIGNAL_KEYS[], UDS_KEYS[], DRIVING_KEYS[];

void *open_can_section(void *context, const ini_entry *header, error *err);
void *open_signal_section(void *context, const ini_entry *header, error *err);
void *open_uds_section(void *context, const ini_entry *header, error *err);

bool require_local(const config_layer *layer, error *err);
/* Frees what `*field` held, and keeps `text`. Gives true. */
bool replace_text(char **field, char *text);
bool read_local_path(const config_layer *layer, const ini_entry *entry, char **path, error *err);
/* `range` says the limits in words: "100ms to 60s". */
bool read_duration(const ini_entry *entry, int64_t min_us, int64_t max_us, const char *range,
                   int64_t *duration_us, error *err);
