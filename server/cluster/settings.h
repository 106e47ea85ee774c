/* The section [cluster] of the server's settings. */
#pragma once

#include "common/base/clock.h"
#include "common/config/ini_file.h"
#include "server/store/cluster/leases.h"

#include <limits.h>

typedef char setting_text[INI_MAX_LINE_LENGTH + 1];

/* Empty where not set. */
typedef struct {
    setting_text servers, user, password;
    char creds_file[PATH_MAX], ca_file[PATH_MAX], certificate[PATH_MAX], key[PATH_MAX];
    int replicas;
} bus_settings;

typedef struct {
    unsigned roles; /* 0 for a server on its own */
    char name[NODE_NAME_SIZE];
    setting_text postgresql;
    bus_settings bus;
    unsigned partitions;
    int64_t lease_us;
} cluster_settings;

#define CLUSTER_DEFAULTS                                                                           \
    {                                                                                              \
        .bus.replicas = 3, .partitions = 16, .lease_us = 6 * SECOND_US                             \
    }

/* Their target is a cluster_settings. */
extern const ini_key CLUSTER_KEYS[];

/* By a node's roles, less 1. Ends with NULL. */
extern const char *const NODE_ROLE_NAMES[];

/* For the flag. */
bool cluster_settings_set_role(cluster_settings *self, const char *role, error *err);
/* Unless one is set: HOST-PORT. */
void cluster_settings_provide_name(cluster_settings *self, uint16_t http_port);

/* Once all files and flags are read. */
bool cluster_settings_check(const cluster_settings *self, error *err);
