#include "common/decode/dbc_signals.h"

#include "common/can/dbc/dbc.h"
#include "common/can/j1939.h"

#include <math.h>
#include <string.h>

typedef struct {
    dbc *database;
    const char *interface; /* "" for any */
} dbc_file;

typedef struct {
    bool is_there;
    uint64_t raw;
} selector_value;

struct dbc_signals {
    ARRAY(dbc_file) files;
    selector_value *selectors; /* of the message at hand, by field */
    uint8_t padded[BIT_FIELD_MARGIN + J1939_MAX_SIZE + BIT_FIELD_MARGIN]; /* its data */
};

dbc_signals *dbc_signals_new(const dbc_source *sources, size_t count, decoder_output *output,
                             error *err)
{
    dbc_signals *self = memory_new(1, sizeof *self);
    signal_list *signals = &output->signals.list;
    size_t first_of_all = signals->count;
    for (const dbc_source *source = sources; count > 0; source++, count--) {
        size_t first = signals->count;
        dbc *database = dbc_load(source->path, source->encoding, &output->signals, err);
        if (!database)
            return dbc_signals_free(self), NULL;
        char *interface =
            signal_set_text(&output->signals, source->interface ? source->interface : "");
        for (size_t i = first; i < signals->count; i++)
            signals->items[i].interface = interface;
        array_push(&self->files, (dbc_file){database, interface});
    }
    size_t most_fields = MIN(signals->count - first_of_all, (size_t)DBC_MAX_MESSAGE_SIGNALS);
    self->selectors = memory_new(most_fields + 1, sizeof *self->selectors);
    return self;
}

void dbc_signals_free(dbc_signals *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->files.count; i++)
        dbc_free(self->files.items[i].database);
    free(self->files.items);
    free(self->selectors);
    free(self);
}

bool dbc_signals_have_j1939(const dbc_signals *self)
{
    for (size_t i = 0; i < self->files.count; i++) {
        const dbc *database = self->files.items[i].database;
        for (size_t j = 0; j < dbc_message_count(database); j++)
            if (dbc_message_at(database, j)->is_j1939)
                return true;
    }
    return false;
}

static void mark_repeated_fields(const dbc_message *earlier, const dbc_message *later,
                                 decoder_output *output)
{
    const signal_def *signals = output->signals.list.items;
    for (size_t i = 0; i < later->field_count; i++) {
        uint32_t signal = later->fields[i].signal;
        for (size_t j = 0; j < earlier->field_count; j++)
            if (strcmp(signals[signal].name, signals[earlier->fields[j].signal].name) == 0)
                output->states[signal] = (signal_state){.is_unwanted = true, .is_repeat = true};
    }
}

static void mark_repeated_messages(const dbc *earlier, const dbc *later, decoder_output *output)
{
    for (size_t i = 0; i < dbc_message_count(later); i++) {
        const dbc_message *message = dbc_message_at(later, i);
        const dbc_message *twin = dbc_find(earlier, message->id, message->is_extended);
        if (twin && (twin->is_j1939 || !message->is_j1939))
            mark_repeated_fields(twin, message, output);
    }
}

void dbc_signals_mark_repeats(const dbc_signals *self, decoder_output *output)
{
    const dbc_file *files = self->files.items;
    for (size_t later = 1; later < self->files.count; later++)
        for (size_t earlier = 0; earlier < later; earlier++)
            if (strcmp(files[earlier].interface, files[later].interface) == 0)
                mark_repeated_messages(files[earlier].database, files[later].database, output);
}

static bool is_selected(const dbc_field *field, const selector_value *selectors)
{
    if (field->selector == DBC_NO_SELECTOR)
        return true;
    const selector_value *selector = &selectors[field->selector];
    for (size_t i = 0; selector->is_there && i < field->page_count; i++)
        if (raw_range_has(field->pages[i], selector->raw))
            return true;
    return false;
}

static void decode(const dbc_message *message, bytes data, uint16_t sender,
                   selector_value *selectors, decoder_output *output)
{
    for (size_t i = 0; i < message->field_count; i++) {
        const dbc_field *field = &message->fields[i];
        if (!field->is_selector && !output_wants(output, field->signal))
            continue;
        bool is_there = field->place.size_needed <= data.size && is_selected(field, selectors);
        uint64_t raw = is_there ? bit_field_read_fast(&field->place, data.data) : 0;
        if (field->is_selector)
            selectors[i] = (selector_value){is_there, raw};
        if (!is_there)
            continue;
        if (raw_range_has(field->no_value, raw) ||
            (field->may_overflow &&
             !isfinite(signal_value(&output->signals.list.items[field->signal], raw))))
            output_invalid(output, field->signal, sender);
        else
            output_value(output, field->signal, raw, sender);
    }
}

/* Most messages are plain, and most frames whole: then there is nothing to decide. */
static void decode_plain(const dbc_message *message, const uint8_t *data, decoder_output *output)
{
    sample_list *samples = output->samples;
    if (samples->count + message->field_count >= samples->capacity)
        array_reserve(samples, samples->count + message->field_count);
    sample *out = samples->items + samples->count;
    const signal_state *states = output->states;
    const dbc_field *end = message->fields + message->field_count;
    int64_t time_us = output->time_us;
    for (const dbc_field *field = message->fields; field < end; field++)
        if (!states[field->signal].is_unwanted)
            *out++ = (sample){time_us, bit_field_read_fast(&field->place, data), field->signal,
                              SENDER_NONE, QUALITY_MEASURED};
    samples->count = (size_t)(out - samples->items);
}

frame_verdict dbc_signals_take(dbc_signals *self, const bus_message *message,
                               decoder_output *output)
{
    frame_verdict verdict = FRAME_UNKNOWN;
    for (size_t i = 0; i < self->files.count; i++) {
        const dbc_file *file = &self->files.items[i];
        if (*file->interface && strcmp(file->interface, message->interface) != 0)
            continue;
        const dbc_message *found = dbc_find(file->database, message->id, message->is_extended);
        if (!found || (message->is_multi_packet && !found->is_j1939))
            continue;
        uint16_t sender = found->is_j1939 ? j1939_source(message->id) : SENDER_NONE;
        bytes data = {
            memcpy(self->padded + BIT_FIELD_MARGIN, message->data.data, message->data.size),
            message->data.size};
        if (found->is_plain && data.size >= found->length)
            decode_plain(found, data.data, output);
        else
            decode(found, data, sender, self->selectors, output);
        if (verdict != FRAME_DECODED)
            verdict = message->data.size == found->length ? FRAME_DECODED : FRAME_WRONG_LENGTH;
    }
    return verdict;
}
