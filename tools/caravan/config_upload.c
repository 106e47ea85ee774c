#include "tools/caravan/config_upload.h"

#include "common/agent_config/agent_config.h"
#include "common/base/base64.h"
#include "common/base/file.h"
#include "common/can/dbc/dbc.h"
#include "common/config/ini_file.h"

/* As base64 and with the config, this much still fits in a request. */
enum { FILES_MAX_SIZE = 10000000 };

static char *note_name(void *context, const char *name)
{
    json_object_set_new(context, name, json_null());
    return text_copy(name);
}

static bool attach_files(const char *config_path, json_t *files, error *err)
{
    buffer content = {0}, encoded = {0};
    size_t total_size = 0;
    bool ok = true;
    for (void *at = json_object_iter(files); ok && at; at = json_object_iter_next(files, at)) {
        char *path = path_beside(config_path, json_object_iter_key(at));
        ok = file_read(path, FILES_MAX_SIZE, &content, err);
        total_size += content.size;
        if (ok && total_size > FILES_MAX_SIZE)
            ok = error_set(err, "%s: the DBC files together are larger than the limit of %d MB",
                           config_path, FILES_MAX_SIZE / 1000000);
        if (ok) {
            base64_encode(buffer_bytes(&content), &encoded);
            json_object_iter_set_new(files, at, json_string(buffer_text(&encoded)));
        }
        free(path);
    }
    buffer_free(&content);
    buffer_free(&encoded);
    return ok;
}

/* The server checks them too, but its warnings would go to its own log. */
static bool check_dbcs(const char *config_path, const bus_config *bus, error *err)
{
    signal_set signals = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < bus->dbc_paths.count; i++) {
        char *path = path_beside(config_path, bus->dbc_paths.items[i]);
        dbc *loaded = dbc_load(path, bus->encoding, &signals, err);
        ok = loaded != NULL;
        dbc_free(loaded);
        free(path);
    }
    signal_set_free(&signals);
    return ok;
}

static bool read_ini(const char *path, json_t *body, error *err)
{
    buffer text = {0};
    bool ok = file_read(path, INI_MAX_FILE_SIZE, &text, err);
    if (ok && (bytes_of_text(buffer_text(&text)).size != text.size ||
               json_object_set_new(body, "ini", json_string(buffer_text(&text))) != 0))
        ok = error_set(err, "%s: not UTF-8 text; save it as UTF-8", path);
    buffer_free(&text);
    return ok;
}

bool config_upload_read(const char *path, json_t *body, error *err)
{
    json_t *files = json_object();
    json_object_set_new(body, "files", files);
    json_object_set_new(body, "name", json_string(path));
    agent_config *config = agent_config_new();
    bool ok =
        read_ini(path, body, err) &&
        agent_config_read_remote(config, path, json_string_value(json_object_get(body, "ini")),
                                 (config_files){note_name, files}, err) &&
        attach_files(path, files, err);
    for (size_t i = 0; ok && i < config->bus_count; i++)
        ok = check_dbcs(path, &config->buses[i], err);
    agent_config_free(config);
    return ok;
}
