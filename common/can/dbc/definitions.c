/* The statements that decide numbers. */
#include "common/can/dbc/draft.h"

#include "common/can/frame.h"
#include "common/can/j1939.h"
#include "common/signal/scan.h"

#include <inttypes.h>
#include <math.h>

/* Editors keep signals that belong to no message under an identifier with this bit. */
#define NO_MESSAGE_FLAG UINT64_C(0x40000000)
enum { MAX_PAGE_RANGES = 1000 };

static bool expected(error *err, const char *what, const char *got)
{
    scan_blanks(&got);
    return error_set(err, "expected %s, got \"%.40s\"", what, got);
}

bool draft_read_message(dbc_draft *self, const char *text, error *err)
{
    const char *at = text;
    uint64_t id = 0, length = 0;
    dbc_name name, sender = "";
    if (!dbc_take_unsigned(&at, &id) || id > UINT32_MAX || !dbc_take_name(&at, name) ||
        !dbc_take_char(&at, ':') || !dbc_take_unsigned(&at, &length))
        return expected(
            err, "a message such as BO_ 100 Name: 8 Sender, whose name has up to 127 characters",
            text);
    if (length > J1939_MAX_SIZE)
        return error_set(err, "message %s: expected up to %d bytes, got %" PRIu64, name,
                         J1939_MAX_SIZE, length);
    if (!dbc_take_name(&at, sender) || strcmp(sender, "Vector__XXX") == 0)
        sender[0] = '\0';

    draft_message *earlier = draft_find_message(self, id);
    if (earlier) {
        draft_warn(self, "message %s has the identifier of %s, and takes its place", name,
                   earlier->name);
        free(earlier->signals.items);
        HASH_DELETE(hh, self->messages, earlier);
    }
    draft_message *message = signal_set_memory(&self->scratch, sizeof *message);
    *message = (draft_message){.written_id = id,
                               .name = draft_text(self, bytes_of_text(name), &self->scratch),
                               .sender = draft_text(self, bytes_of_text(sender), self->signals),
                               .length = (uint16_t)length,
                               .frame_format = DBC_NO_FORMAT,
                               .is_left_out = id & NO_MESSAGE_FLAG};
    HASH_ADD(hh, self->messages, written_id, sizeof id, message);
    self->current = message;
    return true;
}

/* Nothing, "M", "m3" or "m3M". Some files mark the selector with a bare "m". */
static bool take_multiplexing(dbc_draft *self, const char **at, draft_signal *signal)
{
    if (dbc_take_char(at, 'm')) {
        uint64_t page = 0;
        signal->is_multiplexed = is_digit(**at);
        signal->field.is_selector = !signal->is_multiplexed;
        if (signal->is_multiplexed && !dbc_take_unsigned(at, &page))
            return false;
        raw_range *pages = signal_set_memory(self->signals, sizeof *pages);
        *pages = (raw_range){page, page};
        signal->field.pages = pages;
        signal->field.page_count = 1;
    }
    signal->field.is_selector |= dbc_take_char(at, 'M');
    return dbc_take_char(at, ':');
}

static bool take_place(dbc_draft *self, const char **at, draft_signal *signal, error *err)
{
    const char *start = *at;
    uint64_t first = 0, bits = 0, order = 0;
    bool found = dbc_take_unsigned(at, &first) && dbc_take_char(at, '|') &&
                 dbc_take_unsigned(at, &bits) && dbc_take_char(at, '@') &&
                 dbc_take_unsigned(at, &order) && order <= 1;
    bool is_signed = found && dbc_take_char(at, '-');
    if (!found || (!is_signed && !dbc_take_char(at, '+')))
        return expected(err, "start bit, length, byte order and sign such as 8|16@1+", start);
    if (bits == 0 || bits > J1939_MAX_SIZE * 8 || first >= J1939_MAX_SIZE * 8)
        return expected(err, "a length of at least 1 bit, within the longest message", start);
    if (bits > 64) {
        draft_warn(self, "signal %s is left out: its %" PRIu64 " bits are too many for a number",
                   signal->name, bits);
        signal->is_left_out = true;
    }
    /* A big-endian signal starts at its highest bit, counted from the low end of that byte. */
    signal->field.place = order ? bit_field_little((unsigned)first, (unsigned)bits, is_signed)
                                : bit_field_big((unsigned)first ^ 7, (unsigned)bits, is_signed);
    if (!signal->is_left_out && signal->field.place.size_needed > FRAME_MAX_LENGTH &&
        self->current->length <= FRAME_MAX_LENGTH && !self->current->is_left_out)
        return expected(err, "bits that lie within a frame", start);
    return true;
}

/* Limits do not decide a value, so one that overflows a double only counts as not given. */
static bool take_limit(const char **at, double *limit)
{
    const char *start = *at;
    return dbc_take_number(at, limit) || *at != start;
}

static bool take_scaling(dbc_draft *self, const char **at, signal_def *def, error *err)
{
    const char *start = *at;
    if (!dbc_take_char(at, '(') || !dbc_take_number(at, &def->factor) || !dbc_take_char(at, ',') ||
        !dbc_take_number(at, &def->offset) || !dbc_take_char(at, ')'))
        return expected(err, "factor and offset such as (0.1,-40)", start);
    start = *at;
    if (!dbc_take_char(at, '[') || !take_limit(at, &def->minimum) || !dbc_take_char(at, '|') ||
        !take_limit(at, &def->maximum) || !dbc_take_char(at, ']'))
        return expected(err, "limits such as [0|100]", start);
    if (!isfinite(def->minimum) || !isfinite(def->maximum))
        def->minimum = def->maximum = 0;
    bytes unit;
    if (!dbc_take_text(at, &unit))
        return expected(err, "a unit in quotes", *at);
    def->unit = draft_text(self, unit, self->signals);
    return true;
}

bool draft_read_signal(dbc_draft *self, const char *text, error *err)
{
    draft_message *message = self->current;
    if (!message)
        return error_set(err, "a signal comes before any message (BO_)");
    if (++self->signal_count > DBC_MAX_SIGNALS || message->signals.count == DBC_MAX_MESSAGE_SIGNALS)
        return error_set(err, "too many signals: a file may have %d, and a message %d",
                         DBC_MAX_SIGNALS, DBC_MAX_MESSAGE_SIGNALS);
    const char *at = text;
    dbc_name name;
    draft_signal signal = {.field.selector = DBC_NO_SELECTOR, .line = self->line};
    if (!dbc_take_name(&at, name) || !take_multiplexing(self, &at, &signal))
        return expected(err, "a signal's name of up to 127 characters, and a colon", text);
    signal.name = signal_set_text(&self->scratch, name);

    signal_def def = {.interface = "", .sender = message->sender};
    if (!take_place(self, &at, &signal, err) || !take_scaling(self, &at, &def, err))
        return error_prefix(err, "signal %s", name);
    def.bits = signal.field.place.bits;
    def.type = signal.field.place.is_signed ? SIGNAL_SIGNED : SIGNAL_UNSIGNED;
    signal.field.signal = (uint32_t)self->signals->list.count;
    array_push(&self->signals->list, def);
    array_push(&message->signals, signal);
    return true;
}

bool draft_read_value_type(dbc_draft *self, const char *text, error *err)
{
    const char *at = text;
    uint64_t id = 0, type = 0;
    dbc_name name;
    bool named = dbc_take_unsigned(&at, &id) && dbc_take_name(&at, name);
    dbc_take_char(&at, ':');
    if (!named || !dbc_take_unsigned(&at, &type) || type > 2)
        return expected(err, "a value type such as SIG_VALTYPE_ 100 Name : 1;", text);
    draft_signal *signal = draft_find_signal(draft_find_message(self, id), name);
    if (!signal)
        draft_warn(self, "SIG_VALTYPE_: message %" PRIu64 " has no signal %s", id, name);
    if (!signal || type == 0)
        return true;
    signal_def *def = &self->signals->list.items[signal->field.signal];
    if (def->bits != 32 && def->bits != 64)
        return error_set(err, "signal %s: a float has 32 or 64 bits, not %d", name, def->bits);
    def->type = def->bits == 32 ? SIGNAL_FLOAT32 : SIGNAL_FLOAT64;
    signal->field.place.is_signed = false;
    return true;
}

static bool take_pages(const char *at, raw_range *pages, uint16_t *count)
{
    do {
        if (*count > MAX_PAGE_RANGES)
            return true;
        raw_range *range = &pages[(*count)++];
        if (!dbc_take_unsigned(&at, &range->low) || !dbc_take_char(&at, '-') ||
            !dbc_take_unsigned(&at, &range->high))
            return false;
        dbc_take_char(&at, ',');
    } while (!dbc_at_end(at));
    return true;
}

bool draft_read_multiplexing(dbc_draft *self, const char *text, error *err)
{
    const char *at = text;
    uint64_t id = 0;
    dbc_name name, selector_name;
    raw_range pages[MAX_PAGE_RANGES + 1];
    uint16_t count = 0;
    if (!dbc_take_unsigned(&at, &id) || !dbc_take_name(&at, name) ||
        !dbc_take_name(&at, selector_name) || !take_pages(at, pages, &count))
        return expected(err, "multiplexing such as SG_MUL_VAL_ 100 Name Selector 1-3, 9-9;", text);
    draft_message *message = draft_find_message(self, id);
    draft_signal *signal = draft_find_signal(message, name);
    draft_signal *selector = draft_find_signal(message, selector_name);
    if (!signal || !selector) {
        draft_warn(self, "SG_MUL_VAL_: message %" PRIu64 " has no signal %s", id,
                   signal ? selector_name : name);
        return true;
    }
    /* A second statement for the same pair adds to the first. */
    uint16_t index = (uint16_t)(selector - message->signals.items);
    for (size_t i = 0; signal->field.selector == index && i < signal->field.page_count; i++)
        if (count <= MAX_PAGE_RANGES)
            pages[count++] = signal->field.pages[i];
    if (count > MAX_PAGE_RANGES)
        return error_set(err, "signal %s: at most %d ranges can choose it", name, MAX_PAGE_RANGES);
    size_t size = count * sizeof *pages;
    signal->field.pages = memcpy(signal_set_memory(self->signals, size), pages, size);
    signal->field.page_count = count;
    signal->field.selector = index;
    signal->is_multiplexed = selector->field.is_selector = true;
    return true;
}
