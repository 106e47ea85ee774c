/* The vehicle's live inputs: CAN interfaces and a GNSS receiver.
 *
 * A thread of its own reads them into a bounded queue that holds over 2 s of two full buses, so a
 * stalled disk costs no frame. An input that is missing, vanishes or goes bus-off is logged once
 * and heals by itself. Readings carry clock_boot_us() times. Call everything from one thread.
 */
#pragma once

#include "common/agent_config/source_settings.h"
#include "common/decode/reading.h"

#include <stddef.h>

typedef enum {
    BUS_MISSING,
    BUS_DOWN,
    BUS_SEARCHING, /* for its bit rate */
    BUS_ACTIVE,
    BUS_ERROR_PASSIVE,
    BUS_OFF,
} bus_state;

/* Counts are totals since sources_open. */
typedef struct {
    bus_state state;
    uint32_t bitrate; /* 0 where it has none */
    bool can_transmit;
    uint64_t frames, error_frames, dropped_by_kernel, dropped_by_queue;
    uint64_t malformed; /* datagrams that were not frames */
    error problem;      /* why it is missing or down; else empty */
} bus_status;

typedef struct {
    uint64_t sentences, dropped_by_queue;
    error problem; /* why the receiver cannot be read; else empty */
} gnss_status;

typedef struct sources sources;

/* Copies the settings, and tries each bus once. `gnss` may be NULL. Fails only where a thread
 * cannot start. */
sources *sources_open(const bus_settings *buses, size_t bus_count, const gnss_settings *gnss,
                      error *err);
/* Reads no more. What had come by then can still be taken. */
void sources_stop(sources *self);
void sources_close(sources *self);

/* Readable while readings wait: within 50 ms of one, or 5 ms where a bus may transmit. */
int sources_descriptor(const sources *self);
/* Up to `capacity` readings, oldest first, error frames included. Never blocks. */
size_t sources_take(sources *self, reading *readings, size_t capacity);

/* Never blocks. False where the frame's bus may not transmit now, or its queue is full. */
bool sources_send(sources *self, const bus_frame *frame);

bus_status sources_bus_status(sources *self, size_t bus);
gnss_status sources_gnss_status(sources *self);
const char *bus_state_name(bus_state state);
