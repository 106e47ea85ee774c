/* Turns observations into the monitor's picture of the server, and its alerts. Does no I/O and
 * reads no clock.
 */
#pragma once

#include "server/monitor/alerts.h"
#include "server/monitor/flow.h"
#include "server/monitor/stages.h"
#include "server/monitor/thresholds.h"

typedef struct {
    moment time;
    host_reading host;
    double cpu_share, process_cores; /* over the last few seconds, like the next */
    double dropped_per_second;
    uint64_t datagrams_dropped;
    stage_table stages;
    int bottleneck; /* or NO_STAGE */
    threshold limits[FIGURE_COUNT];
    server_alerts alerts;
} assessment;

/* Starts zeroed. */
typedef struct {
    assessment shown;
    thresholds thresholds;
    flow_watch flow;
    int64_t held_us;      /* when each of a cluster's partitions last had a worker; or the start */
    int64_t calm_from_us; /* until then, what a stoppage held up may still be catching up */
} assessor;

/* About once a second. */
void assessor_take(assessor *self, const observation *now);
