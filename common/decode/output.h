/* Where the decoder's protocols put their signals, samples and events. */
#pragma once

#include "common/signal/event.h"
#include "common/signal/signal_set.h"

typedef struct {
    bool is_unwanted;
    bool is_repeat; /* an earlier DBC file gives the same */
    bool has_value;
    uint16_t sender; /* of its latest value */
} signal_state;

typedef struct {
    signal_set signals;
    signal_state *states; /* one for each signal, once all are defined */
    event_sink events;

    /* Of the reading at hand. */
    sample_list *samples;
    int64_t time_us;
} decoder_output;

/* What a frame was to a protocol, from the least use to the most. */
typedef enum { FRAME_UNKNOWN, FRAME_WRONG_LENGTH, FRAME_DECODED } frame_verdict;

/* Adds a built-in signal, and gives its index. A well-known name stands as it is, and brings its
 * unit and kind; any other gets "protocol." before it. Copies the texts, but not the labels. */
uint32_t output_define(decoder_output *self, const char *protocol, signal_def def);

static inline bool output_wants(const decoder_output *self, uint32_t signal)
{
    return !self->states[signal].is_unwanted;
}

void output_value(decoder_output *self, uint32_t signal, uint64_t raw, uint16_t sender);
/* Ignored where another sender gave the latest value: many ECUs send a message and fill only their
 * own part of it. */
void output_invalid(decoder_output *self, uint32_t signal, uint16_t sender);

/* Sets its time. */
void output_event(decoder_output *self, vehicle_event event);
