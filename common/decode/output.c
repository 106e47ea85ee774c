#include "common/decode/output.h"

#include "common/signal/well_known.h"

uint32_t output_define(decoder_output *self, const char *protocol, signal_def def)
{
    const well_known_signal *known = well_known_find(def.name);
    def.name = known ? signal_set_text(&self->signals, def.name)
                     : signal_set_name(&self->signals, protocol, def.name);
    def.unit = signal_set_text(&self->signals, known ? known->unit : def.unit ? def.unit : "");
    def.kind = known ? known->kind : def.kind;
    def.sender = signal_set_text(&self->signals, protocol);
    def.interface = "";
    array_push(&self->signals.list, def);
    return (uint32_t)self->signals.list.count - 1;
}

static void append(decoder_output *self, sample item)
{
    sample_list *samples = self->samples;
    if (samples->count == samples->capacity)
        array_reserve(samples, samples->count + 1);
    samples->items[samples->count++] = item;
}

void output_value(decoder_output *self, uint32_t signal, uint64_t raw, uint16_t sender)
{
    signal_state *state = &self->states[signal];
    state->has_value = true;
    state->sender = sender;
    if (!state->is_unwanted)
        append(self, (sample){self->time_us, raw, signal, sender, QUALITY_MEASURED});
}

void output_invalid(decoder_output *self, uint32_t signal, uint16_t sender)
{
    const signal_state *state = &self->states[signal];
    if (!state->is_unwanted && (!state->has_value || state->sender == sender))
        append(self, (sample){self->time_us, 0, signal, sender, QUALITY_INVALID});
}

void output_event(decoder_output *self, vehicle_event event)
{
    event.time_us = self->time_us;
    if (self->events.take)
        self->events.take(self->events.context, &event);
}
