#include "server/fleet/config_bundle.h"

#include "common/agent_config/agent_config.h"
#include "common/can/dbc/dbc.h"
#include "common/record/item.h"
#include "common/record/message.h"
#include "proto/exchange.pb-c.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

static bundle_file *file_called(config_bundle *self, const char *name)
{
    for (size_t i = 0; i < self->file_count; i++)
        if (strcmp(self->files[i].name, name) == 0)
            return &self->files[i];
    return NULL;
}

static char *find_file(void *context, const char *name)
{
    return file_called(context, name) ? text_copy(name) : NULL;
}

static bool load_dbcs(config_bundle *self, const agent_config *config, signal_set *signals,
                      error *err)
{
    bool used[BUNDLE_MAX_FILES] = {0};
    for (const bus_config *bus = config->buses; bus < config->buses + config->bus_count; bus++) {
        for (size_t i = 0; i < bus->dbc_paths.count; i++) {
            const bundle_file *file = file_called(self, bus->dbc_paths.items[i]);
            dbc *loaded =
                dbc_read(file->name, buffer_bytes(&file->content), bus->encoding, signals, err);
            if (!loaded)
                return false;
            dbc_free(loaded);
            used[file - self->files] = true;
        }
    }
    for (size_t i = 0; i < self->file_count; i++)
        if (!used[i])
            return error_set(err, "%s: no \"dbc =\" names the file \"%s\"", self->name,
                             self->files[i].name);
    return true;
}

/* Whether it may name a signal that needs no DBC file. */
static bool may_be_built_in(const char *pattern)
{
    static const char *const FAMILIES[] = {"OBD.", "FMS.", "UDS.", "GNSS."};
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++)
        if (strncasecmp(pattern, FAMILIES[i], strlen(FAMILIES[i])) == 0)
            return true;
    return strpbrk(pattern, ".") == NULL || strchr("*?[", *pattern);
}

static void warn_unless_matched(config_bundle *self, const signal_rule *rule, const char *pattern,
                                const signal_list *signals)
{
    if (!pattern || may_be_built_in(pattern) || self->warnings.count == BUNDLE_MAX_WARNINGS)
        return;
    for (size_t i = 0; i < signals->count; i++)
        if (fnmatch(pattern, signals->items[i].name, FNM_CASEFOLD) == 0)
            return;
    array_push(&self->warnings,
               text_format("%s: \"%s\" matches no signal of the DBC files in this config",
                           rule->origin, pattern));
}

bool bundle_check(config_bundle *self, error *err)
{
    agent_config *config = agent_config_new();
    signal_set signals = {0};
    bool ok = agent_config_read_remote(config, self->name, self->ini,
                                       (config_files){find_file, self}, err) &&
              load_dbcs(self, config, &signals, err);
    for (size_t i = 0; ok && self->file_count && i < config->rules.count; i++) {
        const signal_rule *rule = &config->rules.items[i];
        warn_unless_matched(self, rule, rule->pattern, &signals.list);
        warn_unless_matched(self, rule, rule->from, &signals.list);
    }
    signal_set_free(&signals);
    agent_config_free(config);
    return ok;
}

bool bundle_pack(config_bundle *self, uint64_t nonce, error *err)
{
    content_hash hashes[BUNDLE_MAX_FILES];
    Wire__Config__File files[BUNDLE_MAX_FILES], *list[BUNDLE_MAX_FILES];
    for (size_t i = 0; i < self->file_count; i++) {
        if (!item_pack(buffer_bytes(&self->files[i].content), &self->items[1 + i], err))
            return error_prefix(err, "%s", self->files[i].name);
        hashes[i] = hash_bytes(buffer_bytes(&self->items[1 + i]));
        list[i] = &files[i];
        wire__config__file__init(list[i]);
        files[i].name = (char *)self->files[i].name;
        files[i].hash = to_binary(hash_view(&hashes[i]));
    }
    Wire__Config config = WIRE__CONFIG__INIT;
    config.ini = (char *)self->ini;
    config.files = list;
    config.n_files = self->file_count;
    config.nonce = nonce;
    buffer encoded = {0};
    message_append(&config.base, &encoded);
    bool ok = item_pack(buffer_bytes(&encoded), &self->items[0], err);
    buffer_free(&encoded);
    return ok;
}

void bundle_free(config_bundle *self)
{
    for (size_t i = 0; i < self->file_count; i++)
        buffer_free(&self->files[i].content);
    for (size_t i = 0; i < COUNT_OF(self->items); i++)
        buffer_free(&self->items[i]);
    for (size_t i = 0; i < self->warnings.count; i++)
        free(self->warnings.items[i]);
    free(self->warnings.items);
}
