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

void output_invalid(decoder_output *self, uint32_t signal, uint16_t sender)
{
    const signal_state *state = &self->states[signal];
    if (!state->is_unwanted && (!state->has_value || state->sender == sender))
        output_sample(self, signal, 0, sender, QUALITY_INVALID);
}

void output_event(decoder_output *self, vehicle_event event)
{
    event.time_us = self->time_us;
    if (self->events.take)
        self->events.take(self->events.context, &event);
}
