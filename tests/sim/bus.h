/* A simulated van's CAN bus, far slower than a real one, and the agent configs that read it. */
#pragma once

#include "common/decode/reading.h"
#include "tests/sim/world.h"
#include "tools/sim/model/sensors.h"

/* Counts the ticks. Every config sends each of its samples, so the ledger can count them too. */
#define SERIAL_SIGNAL "Tally.Serial"

typedef struct {
    int64_t period_us;
    unsigned noise_frames; /* in each tick; they fill a spool quickly */
    sim_vehicle vehicle;
    sim_sensors sensors;
    uint32_t serial;
} van_bus;

van_bus bus_start(int64_t period_us, unsigned noise_frames);
/* Drives for one period. The frames have the time `now_us`. */
void bus_tick(van_bus *self, int64_t now_us, void (*take)(void *context, const reading *frame),
              void *context);

extern const char BUS_DBC[];
/* The [signal] sections of an agent's own config. */
extern const char BUS_SIGNALS[];
/* Appends a random remote config. Some are wrong, and some empty. */
void bus_invent_config(buffer *ini);
