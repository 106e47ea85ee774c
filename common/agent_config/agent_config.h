/* The agent's settings; firmware-cfg/agent.conf describes each. Files are read one over another. */
#pragma once

#include "common/agent_config/id_filter.h"
#include "common/agent_config/source_settings.h"
#include "common/decode/decoder.h"
#include "common/driving/limits.h"
#include "common/record/limits.h"

enum { CONFIG_MAX_SECTIONS = 4096 }; /* of [signal] and of [uds] */

enum { RATE_UNSET = -2, RATE_OFF = -1, RATE_ALL = 0 };

/* A [signal] section. A number that it does not set is NaN, or negative for an integer. */
typedef struct {
    char *pattern;
    char *origin;      /* "file:line", for messages */
    int64_t period_us; /* or one of the rates above */
    double deadband;
    int64_t longest_silence_us;
    int filter, low_priority;
    double minimum, maximum, max_per_second;
    char *from; /* the signal that a well-known one is mapped from, or NULL */
    double scale, offset;
} signal_rule;

typedef struct {
    bus_settings settings;
    bool may_transmit; /* what the local config allows */
    ARRAY(char *) dbc_paths;
    unsigned dbc_layer; /* the file that named them: a later one replaces the list */
    char *encoding;
} bus_config;

typedef struct {
    uds_value value;
    char *origin;
    bool has_identifier;
} uds_config;

typedef struct {
    uint32_t generation;
    size_t size; /* 0 for none */
    uint8_t secret[KEY_MAX_SIZE];
} vehicle_key;

typedef enum { SYSTEM_CLOCK_SYNCED, SYSTEM_CLOCK_TRUST, SYSTEM_CLOCK_IGNORE } system_clock_use;
typedef enum { J1939_AUTO, J1939_ON, J1939_OFF } j1939_use;
typedef enum { DETECTION_AUTO, DETECTION_ON, DETECTION_OFF } detection_use;

typedef struct {
    char *voltage_path; /* a file that holds a number; NULL leaves the battery unwatched */
    double scale;       /* from that number to volts */
    double sleep_below_v, wake_above_v;
} power_settings;

typedef struct {
    char *name;
    endpoint server;
    vehicle_key key;
    bool forward_secrecy;
    int64_t flush_us, tick_us, check_in_us, max_backoff_us, rollback_us;

    char *spool_path;
    int64_t spool_max_size;
    int64_t monthly_bytes; /* 0: no budget */
    int reset_day;
    system_clock_use system_clock;
    power_settings power;

    bus_config buses[MAX_BUSES];
    size_t bus_count;
    gnss_settings gnss;
    j1939_use j1939;
    bool obd_passive;
    char obd_interface[INTERFACE_NAME_SIZE]; /* the one to poll; "" for none */
    int64_t trouble_code_period_us;
    int64_t probe_period_us; /* 0: never ask a silent bus */
    bool may_probe;          /* what the local config allows */
    ARRAY(uds_config) uds;

    ARRAY(signal_rule) rules;
    bool capture_always;
    id_filter capture_ids;
    detection_use detection; /* of harsh manoeuvres */
    harsh_limits harsh;

    unsigned layer_count;
} agent_config;

/* With every default set. */
agent_config *agent_config_new(void);
void agent_config_free(agent_config *self);

bool agent_config_read_file(agent_config *self, const char *path, error *err);

/* Where the files that a remote config names are. `find` gives a path to free, or NULL. */
typedef struct {
    char *(*find)(void *context, const char *name);
    void *context;
} config_files;

/* Reads a config from the server. It cannot touch the vehicle's name, key, spool or devices, nor
 * transmit where the local config does not allow it; with no local config read, as when a config
 * is only being checked, that last rule is left to the vehicle. `name` is for messages. */
bool agent_config_read_remote(agent_config *self, const char *name, const char *text,
                              config_files files, error *err);

/* The interface's section, added if there is none; NULL for a wrong name or one too many. */
bus_config *agent_config_bus(agent_config *self, const char *interface, error *err);

/* Checks what only the sum of the files can show. */
bool agent_config_check(const agent_config *self, error *err);
