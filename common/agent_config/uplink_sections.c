/* [vehicle], [uplink], [spool], [budget], [clock] and [power]. */
#include "common/agent_config/sections.h"

#include "common/base/file.h"
#include "common/base/log.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { KEY_FILE_MAX_SIZE = 4096, MIN_SPOOL_SIZE = 100000, MIN_BUDGET = 100000 };

SETTER(name)
{
    if (!*entry->value || strlen(entry->value) > VEHICLE_NAME_MAX_LENGTH)
        return error_set(err, "expected the enrolled name, of at most %d bytes, got \"%s\"",
                         VEHICLE_NAME_MAX_LENGTH, entry->value);
    return require_local(layer, err) && replace_text(&layer->config->name, text_copy(entry->value));
}

const ini_key VEHICLE_KEYS[] = {{"name", set_name}, {0}};

SETTER(server)
{
    return parse_endpoint(entry->value, "coaps://", COAPS_PORT, &layer->config->server, err);
}

/* Never quotes what came: that may be most of a key. */
static bool read_key(const char *text, const char *path, vehicle_key *key, error *err)
{
    if (!hex_parse(text, key->secret, KEY_MAX_SIZE, &key->size) || key->size < KEY_MIN_SIZE)
        return error_set(err, "expected %d to %d hex digits, as \"caravan enroll\" prints them",
                         2 * KEY_MIN_SIZE, 2 * KEY_MAX_SIZE);
    struct stat file;
    if (stat(path, &file) == 0 && file.st_mode & S_IROTH)
        log_warning("%s holds the key, and other users can read it; chmod 600 mends that", path);
    return true;
}

SETTER(key)
{
    return require_local(layer, err) &&
           read_key(entry->value, entry->file, &layer->config->key, err);
}

SETTER(key_file)
{
    char *path = NULL;
    buffer text = {0};
    bool ok =
        read_local_path(layer, entry, &path, err) && file_read(path, KEY_FILE_MAX_SIZE, &text, err);
    if (ok) {
        buffer_truncate(&text, strcspn(buffer_text(&text), " \t\r\n"));
        ok = read_key(buffer_text(&text), path, &layer->config->key, err) ||
             error_prefix(err, "%s", path);
    }
    buffer_free(&text);
    free(path);
    return ok;
}

SETTER(key_generation)
{
    int64_t generation = 0;
    if (!require_local(layer, err) || !parse_integer(entry->value, 1, UINT32_MAX, &generation, err))
        return false;
    layer->config->key.generation = (uint32_t)generation;
    return true;
}

SETTER(forward_secrecy)
{
    return parse_switch(entry->value, &layer->config->forward_secrecy, err);
}

SETTER(flush)
{
    return read_duration(entry, 10 * MILLISECOND_US, 10 * MINUTE_US, "10ms to 10min",
                         &layer->config->flush_us, err);
}

SETTER(resolution)
{
    return read_duration(entry, 1, SECOND_US, "1us to 1s", &layer->config->tick_us, err);
}

SETTER(check_in)
{
    return read_duration(entry, SECOND_US, 7 * DAY_US, "1s to 7d", &layer->config->check_in_us,
                         err);
}

SETTER(max_backoff)
{
    return read_duration(entry, SECOND_US, DAY_US, "1s to 1d", &layer->config->max_backoff_us, err);
}

SETTER(rollback_after)
{
    return require_local(layer, err) &&
           read_duration(entry, SECOND_US, DAY_US, "1s to 1d", &layer->config->rollback_us, err);
}

const ini_key UPLINK_KEYS[] = {
    {"server", set_server},
    {"key", set_key},
    {"key_file", set_key_file},
    {"key_generation", set_key_generation},
    {"forward_secrecy", set_forward_secrecy},
    {"flush", set_flush},
    {"resolution", set_resolution},
    {"check_in", set_check_in},
    {"max_backoff", set_max_backoff},
    {"rollback_after", set_rollback_after},
    {0},
};

static bool read_size(const ini_entry *entry, int64_t min, int64_t *size, error *err)
{
    return parse_size(entry->value, size, err) &&
           (*size >= min ||
            error_set(err, "expected at least %dkB, got \"%s\"", (int)(min / 1000), entry->value));
}

SETTER(path)
{
    return read_local_path(layer, entry, &layer->config->spool_path, err);
}

SETTER(max_size)
{
    return require_local(layer, err) &&
           read_size(entry, MIN_SPOOL_SIZE, &layer->config->spool_max_size, err);
}

const ini_key SPOOL_KEYS[] = {{"path", set_path}, {"max_size", set_max_size}, {0}};

SETTER(monthly)
{
    layer->config->monthly_bytes = 0;
    return strcasecmp(entry->value, "off") == 0 ||
           read_size(entry, MIN_BUDGET, &layer->config->monthly_bytes, err);
}

SETTER(reset_day)
{
    int64_t day = 0;
    bool ok = parse_integer(entry->value, 1, 31, &day, err);
    layer->config->reset_day = (int)day;
    return ok;
}

const ini_key BUDGET_KEYS[] = {{"monthly", set_monthly}, {"reset_day", set_reset_day}, {0}};

SETTER(system)
{
    int use = 0;
    bool ok =
        parse_choice(entry->value, (const char *[]){"synced", "trust", "ignore", NULL}, &use, err);
    layer->config->system_clock = (system_clock_use)use;
    return ok;
}

const ini_key CLOCK_KEYS[] = {{"system", set_system}, {0}};

SETTER(voltage_file)
{
    return read_local_path(layer, entry, &layer->config->power.voltage_path, err);
}

/* Local only: a vehicle that was put to sleep could not be told to wake. */
static bool read_positive(const config_layer *layer, const ini_entry *entry, double *value,
                          error *err)
{
    return require_local(layer, err) && parse_number(entry->value, value, err) &&
           (*value > 0 || error_set(err, "expected a number above 0, got \"%s\"", entry->value));
}

SETTER(scale)
{
    return read_positive(layer, entry, &layer->config->power.scale, err);
}

SETTER(sleep_below)
{
    return read_positive(layer, entry, &layer->config->power.sleep_below_v, err);
}

SETTER(wake_above)
{
    return read_positive(layer, entry, &layer->config->power.wake_above_v, err);
}

const ini_key POWER_KEYS[] = {
    {"voltage_file", set_voltage_file},
    {"scale", set_scale},
    {"sleep_below", set_sleep_below},
    {"wake_above", set_wake_above},
    {0},
};
