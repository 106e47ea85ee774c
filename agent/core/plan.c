#include "agent/core/plan.h"

#include "agent/state/item_store.h"
#include "common/record/message.h"

#include <string.h>

typedef struct {
    const char *folder;
    const Wire__Config *config;
} remote_files;

static char *find_remote_file(void *context, const char *name)
{
    const remote_files *files = context;
    content_hash hash;
    for (size_t i = 0; i < files->config->n_files; i++)
        if (strcmp(files->config->files[i]->name, name) == 0 &&
            hash_from(from_binary(files->config->files[i]->hash), &hash))
            return item_path(files->folder, &hash);
    return NULL;
}

static bool read_remote(agent_config *config, const char *folder, const content_hash *hash,
                        error *err)
{
    Wire__Config *remote = item_read_config(folder, hash, err);
    if (!remote)
        return false;
    bool ok = agent_config_read_remote(
        config, "remote config", remote->ini,
        (config_files){find_remote_file, &(remote_files){folder, remote}}, err);
    wire__config__free_unpacked(remote, NULL);
    return ok;
}

static void set_text(char **field, const char *text)
{
    if (text) {
        free(*field);
        *field = text_copy(text);
    }
}

static bool apply_flags(agent_config *config, const agent_options *options, error *err)
{
    if (options->server &&
        !parse_endpoint(options->server, "coaps://", COAPS_PORT, &config->server, err))
        return error_prefix(err, "--server");
    set_text(&config->spool_path, options->spool);
    if (!config->spool_path && config->name) {
        config->spool_path = text_format("%s.spool", config->name);
        for (char *slash = NULL; (slash = strchr(config->spool_path, '/'));)
            *slash = '_';
    }
    if (options->nmea && !options->replay) {
        set_text(&config->gnss.device, options->nmea);
        config->gnss.gpsd.host[0] = '\0';
    }
    config->obd_passive |= options->obd;
    if (options->lossless)
        config->tick_us = 1;
    return true;
}

static bool read_config(agent_config *config, const agent_options *options,
                        const char *state_folder, const content_hash *remote, error *err)
{
    for (size_t i = 0; i < options->configs.count; i++)
        if (!agent_config_read_file(config, options->configs.items[i], err))
            return false;
    return (!remote || read_remote(config, state_folder, remote, err)) &&
           apply_flags(config, options, err) && agent_config_check(config, err);
}

typedef ARRAY(dbc_source) dbc_list;

/* A --dbc stands in place of the config's files for its interface, or for all if it names none. */
static bool is_overridden(const bus_config *bus, const dbc_source *flags, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!flags[i].interface || strcmp(flags[i].interface, bus->settings.interface) == 0)
            return true;
    return false;
}

static char *copy_if_any(const char *text)
{
    return text ? text_copy(text) : NULL;
}

static bool list_dbcs(agent_config *config, const agent_options *options, dbc_list *dbcs,
                      error *err)
{
    for (size_t i = 0; i < options->dbcs.count; i++) {
        array_push(dbcs, dbc_source_parse(options->dbcs.items[i]));
        dbc_source *dbc = &dbcs->items[i];
        const bus_config *bus = config->bus_count ? config->buses : NULL;
        if (dbc->interface && !(bus = agent_config_bus(config, dbc->interface, err)))
            return error_prefix(err, "--dbc");
        dbc->encoding = copy_if_any(bus ? bus->encoding : NULL);
    }
    for (const bus_config *bus = config->buses; bus < config->buses + config->bus_count; bus++)
        for (size_t i = 0;
             i < bus->dbc_paths.count && !is_overridden(bus, dbcs->items, options->dbcs.count); i++)
            array_push(dbcs, (dbc_source){text_copy(bus->settings.interface),
                                          text_copy(bus->dbc_paths.items[i]),
                                          copy_if_any(bus->encoding)});
    return true;
}

static decoder *make_decoder(agent_config *config, const agent_options *options, event_sink events,
                             error *err)
{
    dbc_list dbcs = {0};
    decoder *made = NULL;
    uds_value *uds = memory_new(config->uds.count + 1, sizeof *uds);
    for (size_t i = 0; i < config->uds.count; i++)
        uds[i] = config->uds.items[i].value;
    if (list_dbcs(config, options, &dbcs, err)) {
        bool obd = config->obd_passive || config->obd_interface[0];
        bool gnss = options->nmea || gnss_is_set(&config->gnss);
        made = decoder_new(&(decoder_options){.dbcs = dbcs.items,
                                              .dbc_count = dbcs.count,
                                              .obd = obd,
                                              .j1939 = config->j1939 == J1939_AUTO
                                                           ? !dbcs.count
                                                           : config->j1939 == J1939_ON,
                                              .gnss = gnss,
                                              .uds = uds,
                                              .uds_count = config->uds.count,
                                              .events = events},
                           err);
    }
    while (dbcs.count)
        dbc_source_free(&dbcs.items[--dbcs.count]);
    free(dbcs.items);
    free(uds);
    return made;
}

static bool choose_signals(plan *self, unsigned slowdown, signal_taps taps, error *err)
{
    const signal_list *decoded = decoder_signals(self->decoder);
    signal_selection chosen;
    if (!signal_selection_make(
            self->config, decoded,
            (signal_selection_options){self->lossless, slowdown, .warn = !self->collector, taps},
            &chosen, err))
        return false;
    collector_free(self->collector);
    signal_selection_free(&self->chosen);
    self->chosen = chosen;
    self->slowdown = slowdown;
    self->collector = collector_new(&self->chosen, decoded->count, self->lossless);
    for (uint32_t i = 0; i < decoded->count; i++)
        decoder_want(self->decoder, i, collector_wants(self->collector, i));
    return true;
}

plan *plan_load(const agent_options *options, const char *state_folder, const content_hash *remote,
                event_sink events, error *err)
{
    plan *self =
        memory_copy(&(plan){agent_config_new(), .lossless = options->lossless}, sizeof *self);
    if (read_config(self->config, options, state_folder, remote, err) &&
        (self->decoder = make_decoder(self->config, options, events, err)) &&
        choose_signals(self, 1, (signal_taps){0}, err))
        return self;
    plan_free(self);
    return NULL;
}

void plan_free(plan *self)
{
    if (!self)
        return;
    collector_free(self->collector);
    signal_selection_free(&self->chosen);
    if (self->decoder)
        decoder_free(self->decoder);
    agent_config_free(self->config);
    free(self);
}

void plan_choose_again(plan *self, unsigned slowdown, signal_taps taps)
{
    /* What was valid stays so at any rate. */
    choose_signals(self, slowdown, taps, &(error){0});
}
