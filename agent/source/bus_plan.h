/* Decides how one CAN interface is set up: its bit rate, when it may leave listen-only mode, and
 * when to try again after a fault. Does no I/O and reads no clock.
 *
 * When bus_plan_due_us has come, the caller reads the interface's state and calls bus_plan_review.
 * Where that asks for a set-up, it tries it, and answers with bus_plan_applied.
 */
#pragma once

#include "agent/source/sources.h"

typedef struct {
    uint32_t bitrate, data_bitrate, restart_ms; /* a rate of 0 is none, or is left as it is */
    bool listen_only;
} link_setup;

typedef struct {
    bus_state state;    /* never BUS_SEARCHING */
    bool is_controller; /* a vcan is not: it has nothing to set up */
    link_setup setup;
} link_state;

typedef enum {
    SETUP_DONE,
    SETUP_FAILED,
    SETUP_IMPOSSIBLE, /* no privilege, or no listen-only mode: the interface is used as it is */
} setup_result;

typedef struct {
    link_setup wanted;
    bool auto_bitrate, transmit, quiet;

    link_state link;
    link_setup asked, given; /* a controller rounds rates, and may not restart by itself */
    bool as_it_is, searching, talking;
    unsigned tries;                /* of bit rates */
    unsigned clean_run, error_run; /* frames in a row */
    int64_t set_up_us, heard_us, due_us;
    int64_t silent_until_us, silence_us, retry_us;
} bus_plan;

bus_plan bus_plan_start(const bus_settings *settings);

/* Every frame received, error frames too. */
void bus_plan_hear(bus_plan *self, const bus_frame *frame);
/* The socket says that the interface went down or away. */
void bus_plan_interrupt(bus_plan *self);

int64_t bus_plan_due_us(const bus_plan *self);
/* True where the interface is to be stopped, given `setup` and started. */
bool bus_plan_review(bus_plan *self, const link_state *link, int64_t now_us, link_setup *setup);
void bus_plan_applied(bus_plan *self, setup_result result, const link_state *after, int64_t now_us);

bus_state bus_plan_state(const bus_plan *self);
bool bus_plan_may_transmit(const bus_plan *self);
