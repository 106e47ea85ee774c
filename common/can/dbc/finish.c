#include "common/can/dbc/draft.h"

#include "common/can/dbc/meaning.h"
#include "common/can/frame.h"
#include "common/can/j1939.h"

#include <math.h>

enum { NO_DEPTH = -1, PGN_ISO_TP_PHYSICAL = 0xDA00, PGN_ISO_TP_FUNCTIONAL = 0xDB00 };

/* Without SG_MUL_VAL_, a multiplexed signal belongs to the message's first plain selector. */
static void assign_selectors(draft_message *message)
{
    draft_signal *signals = message->signals.items;
    uint16_t plain = DBC_NO_SELECTOR;
    for (size_t i = message->signals.count; i-- > 0;)
        if (signals[i].field.is_selector && !signals[i].is_multiplexed)
            plain = (uint16_t)i;
    for (size_t i = 0; i < message->signals.count; i++)
        if (signals[i].is_multiplexed && signals[i].field.selector == DBC_NO_SELECTOR)
            signals[i].field.selector = plain;
}

/* How many selectors stand above it; NO_DEPTH where one is missing, or they form a circle. */
static int depth_of(const draft_message *message, const draft_signal *signal)
{
    for (int depth = 0; depth <= DBC_MAX_SELECTOR_DEPTH && !signal->is_left_out; depth++) {
        if (!signal->is_multiplexed)
            return depth;
        if (signal->field.selector == DBC_NO_SELECTOR)
            break;
        signal = &message->signals.items[signal->field.selector];
    }
    return NO_DEPTH;
}

static dbc_field finish_signal(dbc_draft *self, const draft_message *message,
                               const draft_signal *signal, bool has_no_value_codes)
{
    signal_def *def = &self->signals->list.items[signal->field.signal];
    self->line = signal->line;
    const char *name = signal->long_name
                           ? signal->long_name
                           : draft_text(self, bytes_of_text(signal->name), &self->scratch);
    def->name = signal_set_name(self->signals, message->name, name);
    def->kind = signal->field.is_selector ? SIGNAL_STATE : guess_signal_kind(name, def);
    dbc_field field = signal->field;
    field.may_overflow =
        def->type >= SIGNAL_FLOAT32 || !isfinite(fabs(def->factor) * 0x1p64 + fabs(def->offset));
    field.no_value = has_no_value_codes && !field.is_selector ? guess_j1939_no_value(name, def)
                                                              : (raw_range){1, 0};
    return field;
}

static void add_fields(dbc_draft *self, draft_message *message, dbc_message *done)
{
    /* Diagnostic replies use J1939's identifiers, but not its codes for "no value". */
    uint32_t pgn = j1939_pgn(done->id);
    bool has_codes = done->is_j1939 && pgn != PGN_ISO_TP_PHYSICAL && pgn != PGN_ISO_TP_FUNCTIONAL;
    size_t count = message->signals.count;
    uint16_t *places = memory_new(count + 1, sizeof *places);
    int *depths = memory_new(count + 1, sizeof *depths);
    for (size_t i = 0; i < count; i++) {
        const draft_signal *signal = &message->signals.items[i];
        depths[i] = depth_of(message, signal);
        self->line = signal->line;
        if (depths[i] == NO_DEPTH && !signal->is_left_out)
            draft_warn(self, "signal %s is left out: no selector (M) leads to it", signal->name);
    }
    for (int depth = 0; depth <= DBC_MAX_SELECTOR_DEPTH; depth++)
        for (size_t i = 0; i < count; i++) {
            if (depths[i] != depth)
                continue;
            dbc_field field = finish_signal(self, message, &message->signals.items[i], has_codes);
            field.selector = depth ? places[field.selector] : DBC_NO_SELECTOR;
            places[i] = (uint16_t)done->field_count;
            done->fields[done->field_count++] = field;
        }
    free(depths);
    free(places);
}

dbc_message draft_finish_message(dbc_draft *self, draft_message *message)
{
    dbc_message done = {
        .id = (uint32_t)(message->written_id & EXTENDED_ID_MAX),
        .length = message->length,
        .is_extended = message->written_id > STANDARD_ID_MAX, /* some files leave out the flag */
        .fields = signal_set_memory(self->signals, message->signals.count * sizeof *done.fields),
    };
    done.is_j1939 = done.is_extended && (message->frame_format == DBC_NO_FORMAT
                                             ? self->is_j1939
                                             : message->frame_format == self->j1939_format);
    assign_selectors(message);
    add_fields(self, message, &done);
    done.is_plain = !done.is_j1939;
    for (const dbc_field *field = done.fields; field < done.fields + done.field_count; field++)
        done.is_plain &=
            !field->is_selector && !field->may_overflow && field->place.size_needed <= done.length;
    return done;
}
