/* A poller and a simulated car on one bus, in simulated time. It fails the test where the poller
 * breaks the protocol. */
#pragma once

#include "agent/poll/poller.h"
#include "common/base/memory.h"
#include "tests/support/ecu.h"

enum { CAR_ECUS = 2 };

typedef struct {
    /* The test's to change. */
    ecu ecus[CAR_ECUS];
    bool extended;
    bool ecus_off;
    bool ignores_flow_control;
    bool queue_full;
    unsigned traffic_ids;    /* how many identifiers it broadcasts, ten times a second */
    int64_t sleeps_after_us; /* without a request; 0 for never. A request wakes it again. */

    poller *poller;
    int64_t now_us, asked_us;
    ARRAY(bus_frame) sent;             /* by the poller, failed sends included */
    unsigned delivered[CAR_ECUS][256]; /* whole answers, by the service asked for */
    buffer unsent[CAR_ECUS];           /* an answer that waits for flow control */
} polled_car;

/* A running car with two ECUs and some traffic. The settings' interface is filled in. */
polled_car polled_car_start(poller_settings settings);
void polled_car_end(polled_car *self);

/* Gives the number of frames that the poller sent meanwhile. */
size_t polled_car_run(polled_car *self, int64_t duration_us);
/* A frame from someone else, now. */
void polled_car_say(polled_car *self, uint32_t id, bytes data);

/* The requests for `service` so far; with a `pid` of 0 or more, those that name it. */
size_t polled_car_count(const polled_car *self, uint8_t service, int pid);
