/* The queries that the vehicle runs itself, on all that passes the filter, before it is thinned.
 *
 * They see the times that records carry, in order of time, so they match just as the server would
 * on the same samples. A query that stays the same keeps its state through every change. Does no
 * I/O and reads no clock.
 *
 *     onboard_assign(self, set, ...);            when the queries change, and then
 *     onboard_place(self, config, decoded);      when the plan does; choose the signals again with
 *     onboard_taps(self), and pass the result to onboard_use
 */
#pragma once

#include "agent/record/notices.h"
#include "agent/sample/collector.h"
#include "common/can/frame.h"
#include "proto/query.pb-c.h"

typedef struct onboard onboard;

/* Times are on the input clock. */
typedef struct {
    event_sink events;
    void (*send_sample)(void *context, const void *sample);
    void (*send_frame)(void *context, const void *frame);
    void *context;
} onboard_outputs;

onboard *onboard_new(const onboard_outputs *outputs);
void onboard_free(onboard *self);

/* `set` may be NULL. Where samples have been recorded `under_way`, a new query leaves a match that
 * has already begun to the server. */
void onboard_assign(onboard *self, const Wire__QuerySet *set, bool under_way);
/* Decides which of them run: those whose inputs the config and the decoder can give. */
void onboard_place(onboard *self, const agent_config *config, const signal_list *decoded);
/* One for each query of the set. */
bytes onboard_verdicts(const onboard *self);

signal_taps onboard_taps(onboard *self);
/* Borrows `chosen`. Drain the old one first. */
void onboard_use(onboard *self, const catalog *chosen, uint32_t tick_us);

typedef struct {
    int64_t input_us;
    time_base base;
    const collector *source; /* whose filters may still hold earlier samples */
} onboard_moment;

/* Takes what the collector tapped, and now and then evaluates. */
void onboard_take(onboard *self, const tapped_list *tapped, const onboard_moment *now);
/* For a frame that is not being captured anyway. */
void onboard_take_frame(onboard *self, const bus_frame *frame);
/* Evaluates all that no earlier sample can still come for. */
void onboard_advance(onboard *self, const onboard_moment *now);
/* Evaluates all. */
void onboard_drain(onboard *self);
