/* A vehicle's gateway: the agent's real core and uplink, turned as agent/run/live.c turns them. */
#pragma once

#include "agent/run/uplink.h"
#include "tests/sim/bus.h"
#include "tests/sim/link.h"

typedef struct {
    int64_t flush_us, max_backoff_us, spool_size;
    int64_t bus_period_us;
    unsigned noise_frames;
} gateway_settings;

typedef struct {
    uint32_t vehicle;
    gateway_settings settings;
    machine machine;
    network_path path;
    van_bus bus;
    int64_t tick_us, drives_until_us;
    int64_t longest_rest_us; /* between an end and the next start */
    double relapse;          /* the chance that a start is cut short too */
    disk image;              /* of the card, at some earlier boot */
    size_t runs_in_image;    /* of the ledger's */

    const char *config_path;
    agent_options options;
    core *core; /* NULL while no agent runs */
    uplink *uplink;
    dtls_link link;
    agent_run *run;
    unsigned plan_version;
    int64_t wake_us, farewell_until_us;
} gateway;

/* Its agent starts at the first turn. */
gateway *gateway_new(uint32_t vehicle, gateway_settings settings);

int64_t gateway_due_us(const gateway *self);
void gateway_turn(gateway *self);

void gateway_drive(gateway *self, int64_t duration_us);
/* As by SIGTERM. It starts again after a rest. */
void gateway_stop(gateway *self);
/* Pulls the plug, and changes the card for a blank one, or for an old image if it has one. */
void gateway_reflash(gateway *self, bool with_old_image);
/* The server has everything, and the agent knows it. */
bool gateway_is_drained(const gateway *self);
