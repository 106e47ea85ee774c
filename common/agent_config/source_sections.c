/* [can], [gnss], [j1939], [obd] and [capture]. */
#include "common/agent_config/sections.h"

#include "common/base/file.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { MAX_DBCS_PER_BUS = 32, GPSD_PORT = 2947 };

static bool read_interface(const char *text, char name[INTERFACE_NAME_SIZE], error *err)
{
    if (!*text || strlen(text) >= INTERFACE_NAME_SIZE || strpbrk(text, "/ \t"))
        return error_set(err, "expected an interface such as can0, got \"%s\"", text);
    memset(name, 0, INTERFACE_NAME_SIZE);
    snprintf(name, INTERFACE_NAME_SIZE, "%s", text);
    return true;
}

bus_config *agent_config_bus(agent_config *self, const char *interface, error *err)
{
    bus_config added = {.settings.restart_ms = 1000};
    if (!read_interface(interface, added.settings.interface, err))
        return NULL;
    for (bus_config *bus = self->buses; bus < self->buses + self->bus_count; bus++)
        if (strcmp(bus->settings.interface, interface) == 0)
            return bus;
    if (self->bus_count == MAX_BUSES) {
        error_set(err, "more than %d CAN interfaces", MAX_BUSES);
        return NULL;
    }
    self->buses[self->bus_count] = added;
    return &self->buses[self->bus_count++];
}

void *open_can_section(void *context, const ini_entry *header, error *err)
{
    config_layer *layer = context;
    layer->bus = agent_config_bus(layer->config, header->argument, err);
    return layer->bus ? layer : NULL;
}

static bool read_bitrate(const char *text, int64_t max, const char *example, uint32_t *bitrate,
                         error *err)
{
    int64_t value = 0;
    if (!parse_integer(text, 5000, max, &value, err))
        return error_set(err, "expected bits per second such as %s, got \"%s\"", example, text);
    *bitrate = (uint32_t)value;
    return true;
}

SETTER(bitrate)
{
    layer->bus->settings.bitrate = BITRATE_AUTO;
    return strcasecmp(entry->value, "auto") == 0 ||
           read_bitrate(entry->value, 1000000, "500000", &layer->bus->settings.bitrate, err);
}

SETTER(data_bitrate)
{
    return read_bitrate(entry->value, 16000000, "2000000", &layer->bus->settings.data_bitrate, err);
}

SETTER(restart)
{
    int64_t restart_us = 0;
    bool ok = read_duration(entry, MILLISECOND_US, HOUR_US, "1ms to 1h", &restart_us, err);
    layer->bus->settings.restart_ms = (uint32_t)(restart_us / MILLISECOND_US);
    return ok;
}

SETTER(transmit)
{
    bus_config *bus = layer->bus;
    bool allow = strcasecmp(entry->value, "allow") == 0, on = false;
    if (!allow && !parse_switch(entry->value, &on, err))
        return error_set(err, "expected off, on or allow, got \"%s\"", entry->value);
    bool has_local_config = layer->config->layer_count > 1;
    if (!layer->remote)
        bus->may_transmit = on || allow;
    else if (allow)
        return require_local(layer, err);
    else if (on && !bus->may_transmit && has_local_config)
        return error_set(err, "the config on the vehicle does not allow transmitting here");
    bus->settings.transmit = on;
    return true;
}

SETTER(dbc)
{
    bus_config *bus = layer->bus;
    if (bus->dbc_layer != layer->config->layer_count)
        while (bus->dbc_paths.count)
            free(bus->dbc_paths.items[--bus->dbc_paths.count]);
    bus->dbc_layer = layer->config->layer_count;
    if (!*entry->value)
        return true;
    if (bus->dbc_paths.count == MAX_DBCS_PER_BUS)
        return error_set(err, "more than %d DBC files for one interface", MAX_DBCS_PER_BUS);
    char *path = layer->remote ? layer->remote->find(layer->remote->context, entry->value)
                               : path_beside(entry->file, entry->value);
    if (!path)
        return error_set(err, "the file \"%s\" does not come with this config", entry->value);
    array_push(&bus->dbc_paths, path);
    return true;
}

SETTER(encoding)
{
    return replace_text(&layer->bus->encoding, text_copy(entry->value));
}

SETTER(socket)
{
    return read_local_path(layer, entry, &layer->bus->settings.socket, err);
}

const ini_key CAN_KEYS[] = {
    {"bitrate", set_bitrate}, {"data_bitrate", set_data_bitrate},
    {"restart", set_restart}, {"transmit", set_transmit},
    {"dbc", set_dbc},         {"encoding", set_encoding},
    {"socket", set_socket},   {0},
};

SETTER(device)
{
    return read_local_path(layer, entry, &layer->config->gnss.device, err);
}

SETTER(baud)
{
    static const char *const RATES[] = {"4800",   "9600",   "19200",  "38400",  "57600",
                                        "115200", "230400", "460800", "921600", NULL};
    int index = 0;
    bool ok = parse_choice(entry->value, RATES, &index, err);
    layer->config->gnss.baud = (uint32_t)strtoul(RATES[index], NULL, 10);
    return ok;
}

SETTER(gpsd)
{
    return require_local(layer, err) &&
           parse_endpoint(entry->value, "", GPSD_PORT, &layer->config->gnss.gpsd, err);
}

const ini_key GNSS_KEYS[] = {{"device", set_device}, {"baud", set_baud}, {"gpsd", set_gpsd}, {0}};

SETTER(fms)
{
    bool automatic = strcasecmp(entry->value, "auto") == 0, on = false;
    if (!automatic && !parse_switch(entry->value, &on, err))
        return error_set(err, "expected auto, on or off, got \"%s\"", entry->value);
    layer->config->j1939 = automatic ? J1939_AUTO : on ? J1939_ON : J1939_OFF;
    return true;
}

const ini_key J1939_KEYS[] = {{"fms", set_fms}, {0}};

SETTER(interface)
{
    layer->config->obd_interface[0] = '\0';
    return strcasecmp(entry->value, "off") == 0 ||
           read_interface(entry->value, layer->config->obd_interface, err);
}

SETTER(passive)
{
    return parse_switch(entry->value, &layer->config->obd_passive, err);
}

SETTER(trouble_codes)
{
    return read_duration(entry, SECOND_US, DAY_US, "1s to 1d",
                         &layer->config->trouble_code_period_us, err);
}

SETTER(probe)
{
    agent_config *config = layer->config;
    config->probe_period_us = 0;
    if (strcasecmp(entry->value, "off") != 0 &&
        !read_duration(entry, 5 * SECOND_US, DAY_US, "5s to 1d", &config->probe_period_us, err))
        return false;
    if (!layer->remote)
        config->may_probe = config->probe_period_us > 0;
    return !config->probe_period_us || config->may_probe || config->layer_count == 1 ||
           error_set(err, "the config on the vehicle does not allow probing");
}

const ini_key OBD_KEYS[] = {
    {"probe", set_probe},
    {"interface", set_interface},
    {"passive", set_passive},
    {"trouble_codes", set_trouble_codes},
    {0},
};

SETTER(mode)
{
    int mode = 0;
    bool ok = parse_choice(entry->value, (const char *[]){"off", "continuous", NULL}, &mode, err);
    layer->config->capture_always = mode;
    return ok;
}

SETTER(ids)
{
    return id_filter_parse(entry->value, &layer->config->capture_ids, err);
}

const ini_key CAPTURE_KEYS[] = {{"mode", set_mode}, {"ids", set_ids}, {0}};
