/* The server's settings; server.conf beside this file describes each. */
#pragma once

#include "common/config/quantity.h"
#include "server/api/http.h"
#include "server/cluster/settings.h"
#include "server/demand/settings.h"
#include "server/stream/settings.h"

#include <limits.h>

typedef struct {
    char data_folder[PATH_MAX];
    char key_export[PATH_MAX]; /* empty for the default */
    endpoint coap, http;
    endpoint public_address; /* without a host if not set; port 0 is that of `coap` */
    https_files https;
    console_settings console;
    stream_settings stream;
    demand_settings demand;
    cluster_settings cluster;
    int64_t silent_after_us;
} server_config;

server_config server_config_defaults(void);
/* Over what `self` holds. */
bool server_config_read(server_config *self, const char *path, error *err);
/* For flags: sets one key of [server]. */
bool server_config_set(server_config *self, const char *key, const char *value, error *err);

/* "coaps://HOST:PORT", to free: where vehicles reach a server that is bound to `bound`. */
char *server_public_url(const server_config *self, const endpoint *bound, bool *is_guess);
/* The same for any scheme, host and port. */
char *url_of(const char *scheme, const char *host, uint16_t port);
