#include "tools/caravan/decode_selection.h"

#include "common/config/suggest.h"
#include "common/signal/scan.h"
#include "common/signal/text.h"

#include <fnmatch.h>

static bool read_sender(const char *text, bool *has_sender, error *err)
{
    const char *digits = text;
    int base = scan_text(&digits, "0x") ? 16 : 10;
    char *end = NULL;
    unsigned long address = strtoul(digits, &end, base);
    if (end == digits || *end || address >= SENDER_NONE)
        return error_set(
            err, "--sender: expected an address from 0 to 255, or 0x00 to 0xFF, got \"%s\"", text);
    has_sender[address] = true;
    return true;
}

bool decode_selection_read(decode_selection *self, error *err)
{
    self->from_us = INT64_MIN;
    self->to_us = INT64_MAX;
    if (self->from && !parse_time(self->from, &self->from_us, err))
        return error_prefix(err, "--from");
    if (self->to && !parse_time(self->to, &self->to_us, err))
        return error_prefix(err, "--to");
    if (self->to_us < self->from_us)
        return error_set(err, "--to is before --from");
    for (size_t i = 0; i <= SENDER_NONE; i++)
        self->has_sender[i] = self->senders.count == 0;
    for (size_t i = 0; i < self->senders.count; i++)
        if (!read_sender(self->senders.items[i], self->has_sender, err))
            return false;
    return true;
}

void decode_selection_free(decode_selection *self)
{
    free(self->signals.items);
    free(self->interfaces.items);
    free(self->senders.items);
}

/* A signal's own name will do, without its message's. */
static bool matches(const char *pattern, const char *name)
{
    const char *point = strchr(name, '.');
    return fnmatch(pattern, name, 0) == 0 || (point && strcmp(pattern, point + 1) == 0);
}

bool decode_selection_has_signal(const decode_selection *self, const char *name)
{
    for (size_t i = 0; i < self->signals.count; i++)
        if (matches(self->signals.items[i], name))
            return true;
    return self->signals.count == 0;
}

static bool check_pattern(const char *pattern, const signal_list *signals, error *err)
{
    for (size_t i = 0; i < signals->count; i++)
        if (matches(pattern, signals->items[i].name))
            return true;
    suggestion nearest = {.typed = pattern};
    for (size_t i = 0; i < signals->count; i++)
        suggestion_offer(&nearest, signals->items[i].name);
    return error_set(err, "--signal: no signal matches \"%s\"; the nearest is \"%s\"", pattern,
                     nearest.best ? nearest.best : "");
}

bool decode_selection_apply(const decode_selection *self, decoder *decoding, error *err)
{
    const signal_list *signals = decoder_signals(decoding);
    for (size_t i = 0; i < self->signals.count; i++)
        if (!check_pattern(self->signals.items[i], signals, err))
            return false;
    for (uint32_t i = 0; i < signals->count; i++)
        decoder_want(decoding, i, decode_selection_has_signal(self, signals->items[i].name));
    return true;
}

bool decode_selection_has_source(const decode_selection *self, const reading *input)
{
    if (input->kind != READING_FRAME)
        return true;
    for (size_t i = 0; i < self->interfaces.count; i++)
        if (strcmp(self->interfaces.items[i], input->frame.interface) == 0)
            return true;
    return self->interfaces.count == 0;
}
