/* One sink at work: a thread that packs batches, hands them to the target until it takes them, and
 * only then moves the cursor. That is saved about once a second, so a crash repeats that much.
 */
#pragma once

#include "server/sink/progress.h"
#include "server/store/sink_store.h"

typedef struct courier courier;

typedef struct {
    const services *parts;
    sink_store *store;
    /* From the courier's thread, once its holds have moved. */
    void (*saved)(void *context);
    void *context;
    struct bulletin *alerts;
} courier_host;

/* Takes `settings` and `state`. `progress` is as it was saved. */
courier *courier_new(const courier_host *host, sink_settings *settings,
                     const sink_progress *progress, json_t *state);
/* Stops it first. */
void courier_free(courier *self);

/* Does nothing where the sink is paused. */
void courier_start(courier *self);
/* Returns at once, so that many can be stopping together. */
void courier_interrupt(courier *self);
/* Saves its progress. It can be started again. */
void courier_stop(courier *self);

/* Only while it is stopped. */
json_t *courier_state(courier *self);

/* The rest is safe from any thread. */

const sink_settings *courier_settings(const courier *self);
sink_progress courier_progress(courier *self);
/* The offset from which a restart would read that log, or FEED_NO_HOLD. */
uint64_t courier_hold(courier *self, sink_log log);
/* The API's "status". */
json_t *courier_status(courier *self);
