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

static inline void output_sample(decoder_output *self, uint32_t signal, uint64_t raw,
                                 uint16_t sender, sample_quality quality)
{
    sample_list *samples = self->samples;
    if (samples->count == samples->capacity)
        array_reserve(samples, samples->count + 1);
    samples->items[samples->count++] =
        (sample){self->time_us, raw, signal, sender, (uint8_t)quality};
}

static inline void output_value(decoder_output *self, uint32_t signal, uint64_t raw,
                                uint16_t sender)
{
    signal_state *state = &self->states[signal];
    state->has_value = true;
    state->sender = sender;
    if (!state->is_unwanted)
        output_sample(self, signal, raw, sender, QUALITY_MEASURED);
}

/* Ignored where another sender gave the latest value: many ECUs send a message and fill only their
 * own part of it. */
void output_invalid(decoder_output *self, uint32_t signal, uint16_t sender);

/* Sets its time. */
void output_event(decoder_output *self, vehicle_event event);
