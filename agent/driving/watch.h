/* Looks for harsh manoeuvres and crashes in all that passes the filter, before it is thinned. The
 * catalog then says so, and the server does not look again. Does no I/O and reads no clock.
 */
#pragma once

#include "agent/sample/collector.h"
#include "common/driving/manoeuvre.h"
#include "common/signal/event.h"

/* Starts zeroed, but for `events`. */
typedef struct {
    event_sink events;
    harsh_limits limits;
    bool runs;
    signal_taps others;
    tag_list tags;
    const catalog *catalog;
    uint8_t *sensed; /* a sensed_signal for each of its signals */
    manoeuvre_finder finder;
} driving_watch;

void driving_watch_free(driving_watch *self);

/* When the plan changes: gives `others` with its own needs added. Choose the signals with those,
 * and pass the result, which is borrowed, to driving_watch_use. */
signal_taps driving_watch_place(driving_watch *self, const agent_config *config,
                                signal_taps others);
void driving_watch_use(driving_watch *self, const catalog *chosen);

void driving_watch_take(driving_watch *self, const tapped_list *tapped);
/* Tells what is over by then; at INT64_MAX, also what is under way. */
void driving_watch_advance(driving_watch *self, int64_t now_us);
