#include "common/agent_config/agent_config.h"

#include "common/agent_config/sections.h"
#include "common/base/file.h"

#include <string.h>

static const ini_section SECTIONS[] = {
    {"vehicle", .keys = VEHICLE_KEYS},
    {"uplink", .keys = UPLINK_KEYS},
    {"spool", .keys = SPOOL_KEYS},
    {"budget", .keys = BUDGET_KEYS},
    {"clock", .keys = CLOCK_KEYS},
    {"power", .keys = POWER_KEYS},
    {"can", "INTERFACE", open_can_section, CAN_KEYS},
    {"signal", "NAME", open_signal_section, SIGNAL_KEYS},
    {"gnss", .keys = GNSS_KEYS},
    {"j1939", .keys = J1939_KEYS},
    {"obd", .keys = OBD_KEYS},
    {"uds", "NAME", open_uds_section, UDS_KEYS},
    {"capture", .keys = CAPTURE_KEYS},
    {"driving", .keys = DRIVING_KEYS},
    {0},
};

agent_config *agent_config_new(void)
{
    agent_config defaults = {
        .key.generation = 1,
        .flush_us = 2 * SECOND_US,
        .tick_us = 10 * MILLISECOND_US,
        .check_in_us = HOUR_US,
        .max_backoff_us = 12 * SECOND_US,
        .rollback_us = 2 * MINUTE_US,
        .spool_max_size = 256000000,
        .reset_day = 1,
        .power = {.scale = 1, .sleep_below_v = 11.8, .wake_above_v = 12.8},
        .gnss.baud = 9600,
        .trouble_code_period_us = MINUTE_US,
        .harsh = HARSH_DEFAULTS,
    };
    return memory_copy(&defaults, sizeof defaults);
}

void agent_config_free(agent_config *self)
{
    if (!self)
        return;
    for (bus_config *bus = self->buses; bus < self->buses + self->bus_count; bus++) {
        for (size_t i = 0; i < bus->dbc_paths.count; i++)
            free(bus->dbc_paths.items[i]);
        free(bus->dbc_paths.items);
        free(bus->encoding);
        free(bus->settings.socket);
    }
    for (size_t i = 0; i < self->rules.count; i++) {
        free(self->rules.items[i].pattern);
        free(self->rules.items[i].origin);
        free(self->rules.items[i].from);
    }
    for (size_t i = 0; i < self->uds.count; i++) {
        free(self->uds.items[i].value.name);
        free(self->uds.items[i].value.unit);
        free(self->uds.items[i].origin);
    }
    free(self->rules.items);
    free(self->uds.items);
    free(self->gnss.device);
    free(self->spool_path);
    free(self->power.voltage_path);
    free(self->name);
    free(self);
}

bool agent_config_read_file(agent_config *self, const char *path, error *err)
{
    self->layer_count++;
    return ini_read_file(path, SECTIONS, &(config_layer){.config = self}, err);
}

bool agent_config_read_remote(agent_config *self, const char *name, const char *text,
                              config_files files, error *err)
{
    self->layer_count++;
    if (strlen(text) > INI_MAX_FILE_SIZE)
        return error_set(err, "%s: larger than the limit of %d bytes", name, INI_MAX_FILE_SIZE);
    return ini_read_text(name, text, SECTIONS, &(config_layer){self, &files}, err);
}

static bool check_polled_bus(const agent_config *self, error *err)
{
    const char *interface = self->obd_interface;
    for (size_t i = 0; i < self->bus_count; i++) {
        const bus_settings *bus = &self->buses[i].settings;
        if (bus->transmit && strcmp(bus->interface, interface) == 0)
            return !self->probe_period_us || bus->bitrate != BITRATE_AUTO ||
                   error_set(err,
                             "[obd] probe: a silent bus cannot show its bit rate, so [can %s] "
                             "needs a number as its bitrate",
                             interface);
    }
    return error_set(err, "[obd] interface: polling %s needs \"transmit = on\" under [can %s]",
                     interface, interface);
}

bool agent_config_check(const agent_config *self, error *err)
{
    static const char HINT[] = "\"caravan enroll NAME\" prints a config that has it";
    if (!self->name)
        return error_set(err, "[vehicle] name is missing; %s", HINT);
    if (!self->server.host[0])
        return error_set(err, "[uplink] server is missing; %s", HINT);
    if (!self->key.size)
        return error_set(err, "[uplink] key is missing; %s", HINT);
    if (self->power.wake_above_v <= self->power.sleep_below_v)
        return error_set(err, "[power] wake_above (%g V) must be above sleep_below (%g V)",
                         self->power.wake_above_v, self->power.sleep_below_v);
    for (size_t i = 0; i < self->uds.count; i++) {
        const uds_config *uds = &self->uds.items[i];
        if (!uds->value.request_id || !uds->value.response_id || !uds->has_identifier)
            return error_set(err, "%s: [uds %s] needs request, response and identifier",
                             uds->origin, uds->value.name);
    }
    return !self->obd_interface[0] || check_polled_bus(self, err);
}

bool require_local(const config_layer *layer, error *err)
{
    return !layer->remote || error_set(err, "only the config on the vehicle itself may set this");
}

bool replace_text(char **field, char *text)
{
    free(*field);
    *field = text;
    return true;
}

bool read_local_path(const config_layer *layer, const ini_entry *entry, char **path, error *err)
{
    if (!*entry->value)
        return error_set(err, "expected a path, got nothing");
    return require_local(layer, err) && replace_text(path, path_beside(entry->file, entry->value));
}

bool read_duration(const ini_entry *entry, int64_t min_us, int64_t max_us, const char *range,
                   int64_t *duration_us, error *err)
{
    if (!parse_duration(entry->value, duration_us, err))
        return false;
    return (*duration_us >= min_us && *duration_us <= max_us) ||
           error_set(err, "expected a time from %s, got \"%s\"", range, entry->value);
}
