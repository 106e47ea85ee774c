/* The vehicle's buses, receiver and poller, as a plan asks for them. */
#pragma once

#include "agent/core/core.h"
#include "agent/poll/poller.h"

/* Starts zeroed. */
typedef struct {
    sources *sources;
    bus_settings buses[MAX_BUSES]; /* without their sockets' paths, which never change */
    size_t bus_count;
    uint32_t gnss_baud;
    poller *poller; /* NULL where nothing is polled */
    size_t polled_bus;
    uint64_t requests_dropped;
} inputs;

/* Whether inputs_apply would close the sources that are open. */
bool inputs_would_reopen(const inputs *self, const plan *wanted);
bool inputs_apply(inputs *self, const plan *wanted, error *err);
void inputs_close(inputs *self);

/* As sources_take; the poller hears the frames. */
size_t inputs_take(inputs *self, reading *readings, size_t capacity);
/* The poller learns from these samples whether the vehicle runs. */
void inputs_watch(inputs *self, const plan *current, const sample_list *chosen);
/* Sends the requests that are due, and gives when the next is. */
int64_t inputs_poll(inputs *self, int64_t now_us);
