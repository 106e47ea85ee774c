/* A simulated vehicle's CAN bus: its messages, their DBC, and the frames of a drive. No I/O. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/can/frame.h"
#include "tools/sim/model/sensors.h"

#define SIM_BUS_TICK_US (10 * MILLISECOND_US)

enum { SIM_MESSAGE_COUNT = 7, SIM_MESSAGE_MAX_FIELDS = 8 };

/* One signal's value in a frame. */
typedef struct {
    const char *name; /* within its message */
    const signal_def *signal;
    uint64_t raw;
} sim_field_value;

typedef struct {
    bus_frame frame;
    const char *message;
    sim_field_value values[SIM_MESSAGE_MAX_FIELDS];
    size_t value_count;
} sim_frame;

typedef struct {
    sim_vehicle vehicle;
    sim_sensors sensors;
    prng jitter;
    int64_t start_us;
    uint32_t sent[SIM_MESSAGE_COUNT];
} sim_bus;

sim_bus sim_bus_start(uint64_t seed, int64_t start_us);

/* Drives for one tick, and gives the count of its frames, which are in time order. While the
 * ignition is off, only the body and the GNSS receiver speak. */
size_t sim_bus_tick(sim_bus *self, sim_frame frames[SIM_MESSAGE_COUNT]);

void sim_bus_append_dbc(buffer *text);
