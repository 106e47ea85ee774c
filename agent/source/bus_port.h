/* One bus: its socket, and its interface kept as the plan wants it. Logs each change once. */
#pragma once

#include "agent/source/bus_plan.h"
#include "agent/source/frame_socket.h"

typedef struct {
    bus_settings settings;
    bus_plan plan;
    frame_socket socket;
    uint64_t frames, error_frames;
    error problem; /* why it is missing, down, or not set up as asked */
    error logged;
} bus_port;

/* Copies the settings. */
void bus_port_init(bus_port *self, const bus_settings *settings);
void bus_port_close(bus_port *self);

/* For when the plan is due. May close the socket, and block while a controller starts. */
void bus_port_review(bus_port *self);

/* True where more may be waiting. */
bool bus_port_receive(bus_port *self, reading frames[FRAME_BATCH], size_t *count);

/* Fills in all but `dropped_by_queue`. */
void bus_port_report(const bus_port *self, bus_status *status);
