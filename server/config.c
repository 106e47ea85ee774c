#include "server/config.h"

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/config/ini_file.h"
#include "common/record/limits.h"
#include "server/journal/partition.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { HTTP_PORT = 8080, MIN_FEED_SIZE = 100000 };

server_config server_config_defaults(void)
{
    return (server_config){
        .data_folder = "caravan-data",
        .coap = {"::", COAPS_PORT},
        .http = {"127.0.0.1", HTTP_PORT},
        .stream = STREAM_DEFAULTS,
        .cluster = CLUSTER_DEFAULTS,
        .demand = DEMAND_DEFAULTS,
        .silent_after_us = 10 * MINUTE_US,
    };
}

static bool read_path(const ini_entry *entry, const char *what, char to[PATH_MAX], error *err)
{
    char *path = path_beside(entry->file, entry->value);
    bool fits = snprintf(to, PATH_MAX, "%s", path) < PATH_MAX;
    free(path);
    return (fits && *entry->value) || error_set(err, "expected %s, got \"%s\"", what, entry->value);
}

static bool set_data(void *target, const ini_entry *entry, error *err)
{
    return read_path(entry, "a folder", ((server_config *)target)->data_folder, err);
}

static bool set_key_export(void *target, const ini_entry *entry, error *err)
{
    return read_path(entry, "a file", ((server_config *)target)->key_export, err);
}

static bool set_certificate(void *target, const ini_entry *entry, error *err)
{
    return read_path(entry, "a file", ((server_config *)target)->https.certificate, err);
}

static bool set_certificate_key(void *target, const ini_entry *entry, error *err)
{
    return read_path(entry, "a file", ((server_config *)target)->https.key, err);
}

static bool set_tile_url(void *target, const ini_entry *entry, error *err)
{
    return console_set_tile_url(&((server_config *)target)->console, entry->value, err);
}

static bool set_tile_credit(void *target, const ini_entry *entry, error *err)
{
    return console_set_tile_credit(&((server_config *)target)->console, entry->value, err);
}

/* "8080" and ":8080" keep the host. */
static bool read_listener(const char *text, const char *scheme, endpoint *where, error *err)
{
    const char *digits = text + (*text == ':');
    if (!*digits || digits[strspn(digits, "0123456789")])
        return parse_endpoint(text, scheme, where->port, where, err);
    int64_t port = 0;
    bool ok = parse_integer(digits, 0, UINT16_MAX, &port, err);
    where->port = (uint16_t)port;
    return ok;
}

static bool set_coap(void *target, const ini_entry *entry, error *err)
{
    return read_listener(entry->value, "coaps://", &((server_config *)target)->coap, err);
}

static bool set_http(void *target, const ini_entry *entry, error *err)
{
    return read_listener(entry->value, "http://", &((server_config *)target)->http, err);
}

static bool is_wildcard(const char *host)
{
    return strcmp(host, "::") == 0 || strcmp(host, "0.0.0.0") == 0;
}

static bool set_public_address(void *target, const ini_entry *entry, error *err)
{
    endpoint *address = &((server_config *)target)->public_address;
    return parse_endpoint(entry->value, "coaps://", 0, address, err) &&
           (!is_wildcard(address->host) ||
            error_set(err, "expected the name or address that vehicles reach, got \"%s\"",
                      entry->value));
}

static bool read_time(const char *text, int64_t min_us, int64_t max_us, const char *range,
                      int64_t *time_us, error *err)
{
    return parse_duration(text, time_us, err) &&
           ((*time_us >= min_us && *time_us <= max_us) ||
            error_set(err, "expected a time from %s, got \"%s\"", range, text));
}

static bool set_silent_after(void *target, const ini_entry *entry, error *err)
{
    return read_time(entry->value, SECOND_US, DAY_US, "1s to 1d",
                     &((server_config *)target)->silent_after_us, err);
}

/* A bare 0 is refused, since it could as well mean "keep nothing". */
static bool read_retention(const char *text, int64_t *time_us, error *err)
{
    *time_us = 0;
    return strcasecmp(text, "forever") == 0 ||
           (parse_duration(text, time_us, err) && *time_us > 0) ||
           error_set(err, "expected a time such as 90d, or forever, got \"%s\"", text);
}

static bool read_size(const char *text, int64_t min, int64_t *size, error *err)
{
    return parse_size(text, size, err) &&
           (*size >= min ||
            error_set(err, "expected at least %dkB, got \"%s\"", (int)(min / 1000), text));
}

static bool read_off(const char *text, bool *is_off, error *err)
{
    bool is_on = true, ok = parse_switch(text, &is_on, err);
    *is_off = !is_on;
    return ok;
}

static bool read_threads(const char *text, unsigned *threads, error *err)
{
    int64_t count = 0;
    bool ok = strcasecmp(text, "auto") == 0 || parse_integer(text, 1, PARTITION_COUNT, &count, err);
    *threads = (unsigned)count;
    return ok;
}

/* Defines set_NAME, which reads `text` into `to`, the stream's settings. */
#define STREAM_SETTER(name, reading)                                                               \
    static bool set_##name(void *target, const ini_entry *entry, error *err)                       \
    {                                                                                              \
        stream_settings *to = &((server_config *)target)->stream;                                  \
        const char *text = entry->value;                                                           \
        return reading;                                                                            \
    }

/* clang-format off */
STREAM_SETTER(reorder_wait, read_time(text, 0, 10 * MINUTE_US, "0 to 10min", &to->reorder_wait_us, err))
STREAM_SETTER(fill_limit, read_time(text, 0, HOUR_US, "0 to 1h", &to->fill_limit_us, err))
STREAM_SETTER(checkpoint, read_time(text, 100000, HOUR_US, "100ms to 1h", &to->checkpoint_us, err))
STREAM_SETTER(feed_age, read_time(text, SECOND_US, 30 * DAY_US, "1s to 30d", &to->feed_age_us, err))
STREAM_SETTER(feed_size, read_size(text, MIN_FEED_SIZE, &to->feed_size, err))
STREAM_SETTER(backlog_age, read_time(text, SECOND_US, 366 * DAY_US, "1s to 366d", &to->backlog_age_us, err))
STREAM_SETTER(backlog_size, read_size(text, MIN_FEED_SIZE, &to->backlog_size, err))
STREAM_SETTER(compact_after, read_time(text, 0, 30 * DAY_US, "0 to 30d", &to->compact_after_us, err))
STREAM_SETTER(keep_captures, read_retention(text, &to->keep_captures_us, err))
STREAM_SETTER(keep_samples, read_retention(text, &to->keep_samples_us, err))
STREAM_SETTER(keep_results, read_retention(text, &to->keep_results_us, err))
STREAM_SETTER(applications, read_off(text, &to->applications_are_off, err))
STREAM_SETTER(threads, read_threads(text, &to->threads, err))
STREAM_SETTER(disk_reserve, read_size(text, 0, &to->disk_reserve, err))

#define KEY(name) {#name, set_##name}
static const ini_key SERVER_KEYS[] = {
    KEY(data), KEY(coap), KEY(http), KEY(public_address), KEY(certificate), KEY(certificate_key),
    KEY(key_export), {0}};
static const ini_key CONSOLE_KEYS[] = {KEY(tile_url), KEY(tile_credit), {0}};
static const ini_key STREAM_KEYS[] = {
    KEY(reorder_wait), KEY(fill_limit), KEY(checkpoint), KEY(feed_age), KEY(feed_size),
    KEY(applications), KEY(threads), {0}};
static const ini_key SINKS_KEYS[] = {KEY(backlog_age), KEY(backlog_size), {0}};
static const ini_key HISTORY_KEYS[] = {
    KEY(compact_after), KEY(keep_captures), KEY(keep_samples), KEY(keep_results), KEY(disk_reserve),
    {0}};
static const ini_key TRACKING_KEYS[] = {KEY(silent_after), {0}};
/* clang-format on */

static void *open_demand(void *context, const ini_entry *header, error *err)
{
    (void)header;
    (void)err;
    return &((server_config *)context)->demand;
}

static void *open_cluster(void *context, const ini_entry *header, error *err)
{
    (void)header;
    (void)err;
    return &((server_config *)context)->cluster;
}

static const ini_section SECTIONS[] = {
    {"server", .keys = SERVER_KEYS},
    {"console", .keys = CONSOLE_KEYS},
    {"stream", .keys = STREAM_KEYS},
    {"sinks", .keys = SINKS_KEYS},
    {"history", .keys = HISTORY_KEYS},
    {"tracking", .keys = TRACKING_KEYS},
    {"demand", NULL, open_demand, DEMAND_KEYS},
    {"pricing", NULL, open_demand, PRICING_KEYS},
    {"cluster", NULL, open_cluster, CLUSTER_KEYS},
    {0},
};

bool server_config_read(server_config *self, const char *path, error *err)
{
    return ini_read_file(path, SECTIONS, self, err);
}

bool server_config_set(server_config *self, const char *key, const char *value, error *err)
{
    for (const ini_key *row = SERVER_KEYS; row->name; row++)
        if (strcmp(row->name, key) == 0)
            return row->set(self, &(ini_entry){.file = "", .value = value}, err);
    return error_set(err, "unknown key");
}

char *url_of(const char *scheme, const char *host, uint16_t port)
{
    return text_format(strchr(host, ':') ? "%s://[%s]:%u" : "%s://%s:%u", scheme, host, port);
}

char *server_public_url(const server_config *self, const endpoint *bound, bool *is_guess)
{
    const endpoint *set = &self->public_address;
    *is_guess = !*set->host && is_wildcard(bound->host);
    const char *host = *set->host ? set->host : *is_guess ? "127.0.0.1" : bound->host;
    return url_of("coaps", host, set->port ? set->port : bound->port);
}
