#include "server/cluster/settings.h"

#include "common/base/file.h"
#include "common/config/quantity.h"
#include "server/store/location.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

enum { MAX_REPLICAS = 5 };

const char *const NODE_ROLE_NAMES[] = {"gateway", "worker", "both", NULL};

static bool set_role(void *target, const ini_entry *entry, error *err)
{
    int index = 0;
    bool ok = parse_choice(entry->value, NODE_ROLE_NAMES, &index, err);
    ((cluster_settings *)target)->roles = (unsigned)index + 1;
    return ok;
}

static bool set_name(void *target, const ini_entry *entry, error *err)
{
    size_t length = strspn(entry->value, NAME_LETTERS);
    if (length == 0 || length >= NODE_NAME_SIZE || entry->value[length])
        return error_set(err, "expected up to %d letters, digits, dots and dashes, got \"%s\"",
                         NODE_NAME_SIZE - 1, entry->value);
    memcpy(((cluster_settings *)target)->name, entry->value, length + 1);
    return true;
}

static bool copy_text(const ini_entry *entry, setting_text to)
{
    snprintf(to, sizeof(setting_text), "%s", entry->value);
    return true;
}

/* Neither error quotes the value, which may hold a password. */
static bool set_postgresql(void *target, const ini_entry *entry, error *err)
{
    if (!location_is_postgres(entry->value))
        return error_set(err, "expected a URL such as postgresql://HOST/caravan?user=caravan");
    return location_check_url(entry->value, err) &&
           copy_text(entry, ((cluster_settings *)target)->postgresql);
}

static bool set_nats(void *target, const ini_entry *entry, error *err)
{
    bool is_plain = strncmp(entry->value, "nats://", 7) == 0;
    if (!is_plain && strncmp(entry->value, "tls://", 6) != 0)
        return error_set(err, "expected URLs such as nats://HOST:4222 or tls://HOST:4222, with "
                              "commas between them");
    if (strstr(entry->value, is_plain ? "tls://" : "nats://"))
        return error_set(err, "expected nats:// for all servers, or tls:// for all");
    return copy_text(entry, ((cluster_settings *)target)->bus.servers);
}

static bool set_nats_user(void *target, const ini_entry *entry, error *err)
{
    (void)err;
    return copy_text(entry, ((cluster_settings *)target)->bus.user);
}

static bool set_nats_password(void *target, const ini_entry *entry, error *err)
{
    (void)err;
    return copy_text(entry, ((cluster_settings *)target)->bus.password);
}

static bool read_path(const ini_entry *entry, char to[PATH_MAX], error *err)
{
    char *path = path_beside(entry->file, entry->value);
    bool fits = snprintf(to, PATH_MAX, "%s", path) < PATH_MAX;
    free(path);
    return (fits && *entry->value) || error_set(err, "expected a file, got \"%s\"", entry->value);
}

#define FILE_SETTER(name, field)                                                                   \
    static bool set_##name(void *target, const ini_entry *entry, error *err)                       \
    {                                                                                              \
        return read_path(entry, ((cluster_settings *)target)->bus.field, err);                     \
    }

FILE_SETTER(nats_creds_file, creds_file)
FILE_SETTER(nats_ca_file, ca_file)
FILE_SETTER(nats_certificate, certificate)
FILE_SETTER(nats_certificate_key, key)

static bool set_replicas(void *target, const ini_entry *entry, error *err)
{
    int64_t count = 0;
    bool ok = parse_integer(entry->value, 1, MAX_REPLICAS, &count, err);
    ((cluster_settings *)target)->bus.replicas = (int)count;
    return ok;
}

static bool set_partitions(void *target, const ini_entry *entry, error *err)
{
    int64_t count = 0;
    if (!parse_integer(entry->value, 1, PARTITION_COUNT, &count, err) || PARTITION_COUNT % count)
        return error_set(err, "expected 1, 2, 4, 8, 16, 32 or 64, got \"%s\"", entry->value);
    ((cluster_settings *)target)->partitions = (unsigned)count;
    return true;
}

static bool set_lease(void *target, const ini_entry *entry, error *err)
{
    int64_t *lease_us = &((cluster_settings *)target)->lease_us;
    return parse_duration(entry->value, lease_us, err) &&
           ((*lease_us >= SECOND_US && *lease_us <= 10 * MINUTE_US) ||
            error_set(err, "expected a time from 1s to 10min, got \"%s\"", entry->value));
}

/* clang-format off */
#define KEY(name) {#name, set_##name}
const ini_key CLUSTER_KEYS[] = {
    KEY(role), KEY(name), KEY(postgresql), KEY(nats), KEY(nats_user), KEY(nats_password),
    KEY(nats_creds_file), KEY(nats_ca_file), KEY(nats_certificate), KEY(nats_certificate_key),
    KEY(replicas), KEY(partitions), KEY(lease), {0}};
/* clang-format on */

bool cluster_settings_set_role(cluster_settings *self, const char *role, error *err)
{
    return set_role(self, &(ini_entry){.value = role}, err);
}

void cluster_settings_provide_name(cluster_settings *self, uint16_t http_port)
{
    char host[NODE_NAME_SIZE - 12] = "";
    if (*self->name)
        return;
    gethostname(host, sizeof host - 1);
    host[strspn(host, NAME_LETTERS)] = '\0';
    snprintf(self->name, sizeof self->name, "%s-%d", *host ? host : "node",
             http_port ? http_port : getpid());
}

bool cluster_settings_check(const cluster_settings *self, error *err)
{
    const bus_settings *bus = &self->bus;
    if (!self->roles)
        return (!*self->postgresql && !*bus->servers) ||
               error_set(err, "[cluster] names its engines, so this node needs a role: --role "
                              "gateway, worker or both");
    if (!*self->postgresql || !*bus->servers)
        return error_set(err, "a node of a cluster needs [cluster] %s in its config",
                         *self->postgresql ? "nats" : "postgresql");
    if (!*bus->certificate != !*bus->key)
        return error_set(err, "[cluster] needs both nats_certificate and nats_certificate_key");
    if (*bus->user && !*bus->password)
        return error_set(err, "[cluster] nats_user needs a nats_password");
    return !(*bus->ca_file || *bus->certificate) || strncmp(bus->servers, "tls://", 6) == 0 ||
           error_set(err,
                     "[cluster] has certificates for NATS, so its URLs must start with tls://");
}
