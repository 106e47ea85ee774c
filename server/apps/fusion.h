/* Makes a vehicle's views out of its repaired samples and its events. Does no I/O. */
#pragma once

#include "server/apps/motion.h"

/* A view sample, and what its signal promises. */
typedef struct {
    view_sample sample;
    uint16_t sender;
    bool is_drift;      /* the fix of a parked vehicle: it says only that nothing has changed */
    int64_t silence_us; /* the period, or under a dead band the longest silence; 0 if unknown */
} fusion_input;

/* Plain bytes, like an application's state. Starts zeroed. */
typedef struct {
    vehicle_view view; /* the latest, without its samples and events */
    bool has_view;
    uint32_t fresh_for_ms[VIEW_SIGNAL_COUNT];
    motion_state motion;
    char duty_driver[VIEW_NAME_SIZE];
    int64_t duty_us, order_us;       /* of the events that set them; else 0 */
    int64_t code_us[VIEW_MAX_CODES]; /* when each trouble code last appeared */
} fusion;

/* The inputs of one second, in order of time. There is at least one. */
typedef struct {
    const fusion_input *inputs;
    size_t input_count;
    const vehicle_event *events;
    size_t event_count;
    const char *assigned_driver; /* "" for none */
} fusion_second;

/* Moves `self->view` on. */
void fusion_step(fusion *self, const fusion_second *second);

/* Whether it reads events of that type. */
bool fusion_reads(const char *event_type);
