#include "common/decode/decoder.h"

#include "common/can/j1939_transport.h"
#include "common/decode/dbc_signals.h"
#include "common/decode/diagnostics.h"
#include "common/decode/fms_signals.h"
#include "common/decode/gnss_signals.h"

struct decoder {
    decoder_output output;
    decoder_counts counts;
    dbc_signals *dbcs;
    diagnostics *diagnostics;
    fms_signals *fms;           /* NULL where it is off */
    j1939_transport *transport; /* NULL where nothing reads J1939 */
    bool has_gnss;
    gnss_signals gnss;
};

decoder *decoder_new(const decoder_options *options, error *err)
{
    decoder *self = memory_new(1, sizeof *self);
    decoder_output *output = &self->output;
    output->events = options->events;
    self->dbcs = dbc_signals_new(options->dbcs, options->dbc_count, output, err);
    self->diagnostics = self->dbcs ? diagnostics_new(options, output, err) : NULL;
    if (!self->diagnostics)
        return decoder_free(self), NULL;
    if (options->j1939)
        self->fms = fms_signals_new(output);
    if (options->j1939 || dbc_signals_have_j1939(self->dbcs))
        self->transport = j1939_transport_new();
    self->has_gnss = options->gnss;
    if (options->gnss)
        self->gnss = gnss_signals_start(output);
    output->states = memory_new(output->signals.list.count + 1, sizeof *output->states);
    dbc_signals_mark_repeats(self->dbcs, output);
    return self;
}

void decoder_free(decoder *self)
{
    if (!self)
        return;
    j1939_transport_free(self->transport);
    fms_signals_free(self->fms);
    diagnostics_free(self->diagnostics);
    dbc_signals_free(self->dbcs);
    free(self->output.states);
    signal_set_free(&self->output.signals);
    free(self);
}

const signal_list *decoder_signals(const decoder *self)
{
    return &self->output.signals.list;
}

void decoder_want(decoder *self, uint32_t signal, bool wanted)
{
    signal_state *state = &self->output.states[signal];
    state->is_unwanted = !wanted || state->is_repeat;
}

static frame_verdict best_of(frame_verdict first, frame_verdict second)
{
    return first > second ? first : second;
}

static frame_verdict take_message(decoder *self, const bus_message *message)
{
    frame_verdict verdict = dbc_signals_take(self->dbcs, message, &self->output);
    if (self->fms && message->is_extended)
        verdict = best_of(verdict, fms_signals_take(self->fms, message, &self->output));
    return verdict;
}

static frame_verdict take_packet(decoder *self, const bus_frame *frame)
{
    bus_message whole = {frame->interface, .is_extended = true, .is_multi_packet = true};
    switch (j1939_transport_take(self->transport, frame, &whole.id, &whole.data)) {
    case J1939_NOT_TRANSPORT:
        return FRAME_UNKNOWN;
    case J1939_WRONG_LENGTH:
        return FRAME_WRONG_LENGTH;
    case J1939_COMPLETE:
        take_message(self, &whole);
        return FRAME_DECODED;
    default:
        return FRAME_DECODED;
    }
}

static void take_frame(decoder *self, const bus_frame *frame)
{
    if (frame->flags & (FRAME_REMOTE | FRAME_ERROR)) {
        self->counts.remote_or_error++;
        return;
    }
    bus_message message = {frame->interface, frame->id, frame->flags & FRAME_EXTENDED,
                           .data = {frame->data, frame->length}};
    frame_verdict verdict = take_message(self, &message);
    verdict = best_of(verdict, diagnostics_take(self->diagnostics, frame, &self->output));
    if (self->transport && message.is_extended)
        verdict = best_of(verdict, take_packet(self, frame));
    self->counts.decoded += verdict == FRAME_DECODED;
    self->counts.wrong_length += verdict == FRAME_WRONG_LENGTH;
    self->counts.unknown += verdict == FRAME_UNKNOWN;
}

void decoder_take(decoder *self, const reading *input, sample_list *samples)
{
    self->output.samples = samples;
    self->output.time_us = input->time_us;
    if (input->kind == READING_FRAME) {
        take_frame(self, &input->frame);
    } else if (self->has_gnss) {
        self->counts.sentences++;
        self->counts.sentences_malformed +=
            !gnss_signals_take(&self->gnss, input->sentence.text, &self->output);
    }
}

decoder_counts decoder_count(const decoder *self)
{
    return self->counts;
}

bool decoder_gnss_time(const decoder *self, int64_t *utc_us, int64_t *reading_us)
{
    *utc_us = self->gnss.utc_us;
    *reading_us = self->gnss.reading_us;
    return self->gnss.has_utc;
}

bool decoder_obd_pid(const decoder *self, uint32_t signal, uint8_t *pid)
{
    return diagnostics_obd_pid(self->diagnostics, signal, pid);
}

bool decoder_uds_value(const decoder *self, uint32_t signal, size_t *index)
{
    return diagnostics_uds_value(self->diagnostics, signal, index);
}
