/* Drives a fleet of simulated vehicles into a server, on one thread. */
#pragma once

#include "common/config/quantity.h"
#include "tools/sim/fleet/connection.h"
#include "tools/sim/fleet/gateway.h"
#include "tools/sim/fleet/ports.h"

#include <signal.h>

typedef struct {
    drive_plan plan;
    endpoint server;
    const credentials *vehicles;
    uint32_t vehicle_count;
    /* Where not 0, only so many drives are modelled and encoded, and the vehicles are their twins.
     * Of the plan's faults, only the one on the order of datagrams then counts. */
    uint32_t drive_count;
    double speed;    /* seconds of the drive in each real one; may be infinite */
    int64_t past_us; /* so much of the drive is due at once */
    /* Gives up once vehicles have stood waiting this long with no mark moving. */
    int64_t timeout_us;
    /* Once this is not 0, the drive ends where it is, and what was taken is still delivered. */
    const volatile sig_atomic_t *stop;
} fleet_settings;

typedef struct {
    gateway_counts data;
    ports_counts network;
    uint64_t handshakes, records_resent;
    uint64_t overtaken; /* datagrams that were put out of order */
    int64_t took_us;
} fleet_summary;

/* Returns once all is durable on the server. Also a run that gives up has a summary. */
bool fleet_run(const fleet_settings *settings, fleet_summary *summary, error *err);
