/* Decides which OBD-II and UDS requests to send on one bus, and when to stay silent.
 *
 * It finds the addressing and each ECU's PIDs, asks for the VIN and trouble codes, and sends flow
 * control. The decoder reads the answers, as it does passively. It never wakes a vehicle: it asks
 * only while others' traffic shows that the vehicle is awake. Does no I/O and reads no clock.
 */
#pragma once

#include "common/decode/decoder.h"

typedef struct {
    uint8_t pid; /* of mode 01 */
    int64_t period_us;
} pid_request;

typedef struct {
    uint32_t request_id, response_id;
    uint16_t identifier;
    int64_t period_us;
} uds_request;

typedef struct {
    char interface[INTERFACE_NAME_SIZE];
    bool obd; /* discovery, VIN and trouble codes, besides the PIDs */
    const pid_request *pids;
    size_t pid_count;
    const uds_request *uds;
    size_t uds_count;
    int64_t trouble_code_period_us;
    /* For a port that a gateway keeps silent: ask this often whether the vehicle runs, without
     * having heard it. That may wake a parked one. 0 never does. */
    int64_t probe_period_us;
} poller_settings;

typedef struct poller poller;

/* Copies the settings. */
poller *poller_new(const poller_settings *settings);
void poller_free(poller *self);

/* Every frame received, from any interface. */
void poller_hear(poller *self, const bus_frame *frame);
/* Another source shows that the vehicle runs: its ignition is on, or it moves. Without this, one
 * that has no OBD-II speeds is asked ever more rarely, like a parked one. */
void poller_vehicle_runs(poller *self, int64_t now_us);

/* The next frame to send now, if any. Not called while the bus cannot transmit. */
bool poller_next(poller *self, int64_t now_us, bus_frame *frame);
/* The frame that it gave last could not be sent: it drops the request and backs off. */
void poller_send_failed(poller *self, int64_t now_us);
/* When to call poller_next again, unless a frame is heard first; INT64_MAX while asleep. */
int64_t poller_due_us(const poller *self);
