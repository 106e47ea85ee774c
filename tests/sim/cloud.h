/* The server's machine: real ingest from DTLS on, turned as server/ingest/ingest.c turns it, in
 * front of the back end. A table stands in for the registry.
 */
#pragma once

#include "server/ingest/uplink_server.h"
#include "tests/sim/backend.h"
#include "tests/sim/machine.h"
#include "tests/sim/network.h"
#include "tests/support/fake_fleet.h"

typedef struct {
    network_path *path;
    buffer config; /* the item that it should run, if any */
    bool is_news;
} enrolment;

typedef struct {
    fake_fleet keys; /* first, so that its hooks take the cloud as their context */
    enrolment vehicles[FAKE_VEHICLES];
    machine machine;
    int64_t longest_rest_us;  /* between an end and the next start */
    double relapse;           /* the chance that a start is cut short too */
    int64_t stalled_until_us; /* the pipelines */
    int64_t lacks_room_until_us;

    backend backend;
    uplink_server *ingest; /* NULL while no server runs */
    uint64_t received;
    int64_t failures; /* of the worker, in a row; they make its tries rarer */
    int64_t start_us, round_us, heard_us, tick_us, work_us, upkeep_us, behind_since_us;
} cloud;

/* Its server starts at the first turn. */
cloud *cloud_new(stream_settings settings);

int64_t cloud_due_us(const cloud *self);
void cloud_turn(cloud *self);

void cloud_push_config(cloud *self, uint32_t vehicle, const char *ini);
/* As by SIGTERM. It starts again after a rest. */
void cloud_stop(cloud *self);
