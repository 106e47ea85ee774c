/* Decides when requests may go onto a bus without waking the vehicle, or keeping it awake.
 *
 * Traffic alone proves little, since requests keep ECUs talking. So asking goes on only while the
 * vehicle is known to run. Otherwise it pauses, for twice as long each time, with a short check
 * between pauses, until the bus falls asleep. Does no I/O and reads no clock.
 */
#pragma once

#include "common/can/frame.h"

#include <stdbool.h>

/* The identifiers heard in the last 10 to 20 s. Switching the ignition on brings new ones. */
typedef struct {
    uint64_t present[32], former[32];
    int64_t since_us;
    unsigned newcomers;
    int64_t first_newcomer_us;
} recent_ids;

typedef struct {
    int64_t probe_period_us;
    int64_t traffic_since_us, traffic_us, asked_us;
    bool awake, has_slept;
    recent_ids ids;
    int64_t open_until_us, pause_us;
    bool mute; /* the ECUs have stopped answering */
    unsigned unanswered;
    int64_t unanswered_since_us;
} wake_watch;

/* With a `probe_period_us`, it needs no traffic, and checks that often. */
wake_watch wake_watch_start(int64_t probe_period_us);

/* A frame that is no request and no answer. True where the bus has now woken by itself. */
bool wake_watch_traffic(wake_watch *self, const bus_frame *frame);
/* The engine turns or the vehicle moves. */
void wake_watch_running(wake_watch *self, int64_t now_us);

/* The first time from `from_us` on at which a request may go; INT64_MAX without more traffic. */
int64_t wake_watch_next_us(const wake_watch *self, int64_t from_us);

void wake_watch_asked(wake_watch *self, int64_t now_us);
void wake_watch_answered(wake_watch *self, int64_t now_us);
/* True where it now takes the ECUs to be off. */
bool wake_watch_unanswered(wake_watch *self, int64_t now_us);
