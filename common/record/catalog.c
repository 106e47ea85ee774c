#include "common/record/catalog.h"

#include "common/record/item.h"
#include "common/record/limits.h"
#include "common/record/message.h"
#include "proto/catalog.pb-c.h"

#include <math.h>
#include <string.h>

/* Every sample that is published repeats its signal's texts. */
enum { MAX_TEXT_LENGTH = 1000 };

static bool is_too_long(const char *text)
{
    return strlen(text) > MAX_TEXT_LENGTH;
}

static bool is_utf8(const char *text)
{
    static const uint32_t LOWEST[] = {0, 0x80, 0x800, 0x10000};
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        uint32_t code = *at++;
        if (code < 0x80)
            continue;
        if (code < 0xC0 || code > 0xF7)
            return false;
        unsigned following = 1u + (code >= 0xE0) + (code >= 0xF0);
        code &= 0x3Fu >> following;
        for (unsigned i = 0; i < following; i++, at++) {
            if ((*at & 0xC0) != 0x80)
                return false;
            code = code << 6 | (*at & 0x3Fu);
        }
        if (code < LOWEST[following] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
            return false;
    }
    return true;
}

static bool check_signal(const signal_def *signal, error *err)
{
    if (!*signal->name)
        return error_set(err, "it has no name");
    if (!is_utf8(signal->name) || !is_utf8(signal->interface) || !is_utf8(signal->sender) ||
        !is_utf8(signal->unit))
        return error_set(err, "its name, interface, sender or unit is not UTF-8");
    if (is_too_long(signal->name) || is_too_long(signal->interface) ||
        is_too_long(signal->sender) || is_too_long(signal->unit))
        return error_set(err, "its name, interface, sender or unit is longer than %d bytes",
                         MAX_TEXT_LENGTH);
    if (!isfinite(signal->factor) || !isfinite(signal->offset))
        return error_set(err, "its factor or offset is not a finite number");
    if ((unsigned)signal->type > SIGNAL_FLOAT64)
        return error_set(err, "its type %u is unknown", (unsigned)signal->type);
    if (signal->bits > 64)
        return error_set(err, "it has more than 64 bits");
    if (signal->period_us < 0 || signal->period_us > TIME_LIMIT_US ||
        signal->longest_silence_us < 0 || signal->longest_silence_us > TIME_LIMIT_US)
        return error_set(err, "its period or longest silence is out of range");
    if (!isfinite(signal->deadband) || signal->deadband < 0)
        return error_set(err, "its dead band is not a number from 0 up");
    for (size_t i = 0; i < signal->label_count; i++) {
        if (!is_utf8(signal->labels[i].text))
            return error_set(err, "a label is not UTF-8");
        if (is_too_long(signal->labels[i].text))
            return error_set(err, "a label is longer than %d bytes", MAX_TEXT_LENGTH);
        if (i > 0 && signal->labels[i].raw < signal->labels[i - 1].raw)
            return error_set(err, "its labels are not in order");
    }
    return true;
}

static bool check_signals(const signal_list *signals, error *err)
{
    if (signals->count > CATALOG_MAX_SIGNALS)
        return error_set(err, "%zu signals are more than the limit of %d", signals->count,
                         CATALOG_MAX_SIGNALS);
    for (size_t i = 0; i < signals->count; i++) {
        const char *name = signals->items[i].name;
        if (!check_signal(&signals->items[i], err))
            return error_prefix(err, "signal %zu (%.80s)", i, is_utf8(name) ? name : "?");
    }
    return true;
}

/* Messages that follow each other merge, so a catalog can be written a signal at a time. */
static void append_signal(const signal_def *signal, buffer *content)
{
    Wire__Signal__Label *labels = memory_new(signal->label_count, sizeof *labels);
    Wire__Signal message = WIRE__SIGNAL__INIT, *only = &message;
    message.name = signal->name;
    message.interface = signal->interface;
    message.sender = signal->sender;
    message.unit = signal->unit;
    message.factor = signal->factor;
    message.offset = signal->offset;
    message.type = (Wire__Signal__Type)signal->type;
    message.bits = signal->bits;
    message.kind = (Wire__Signal__Kind)signal->kind;
    message.period_us = (uint64_t)signal->period_us;
    message.deadband = signal->deadband;
    message.longest_silence_us = (uint64_t)signal->longest_silence_us;
    message.n_labels = signal->label_count;
    message.labels = memory_new(signal->label_count, sizeof *message.labels);
    for (size_t i = 0; i < signal->label_count; i++) {
        wire__signal__label__init(&labels[i]);
        labels[i].raw = signal->labels[i].raw;
        labels[i].text = signal->labels[i].text;
        message.labels[i] = &labels[i];
    }
    Wire__Catalog part = WIRE__CATALOG__INIT;
    part.n_signals = 1;
    part.signals = &only;
    message_append(&part.base, content);
    free(message.labels);
    free(labels);
}

/* Gives `self` its name if `valid`, and frees it if not. */
static catalog *finish(catalog *self, bool valid, error *err)
{
    if (valid) {
        self->hash = hash_bytes(buffer_bytes(&self->item));
        return self;
    }
    error_format_prefix(err, "catalog");
    catalog_free(self);
    return NULL;
}

static void append_queries(const tag_list *queries, buffer *content)
{
    Wire__Catalog part = WIRE__CATALOG__INIT;
    part.n_queries = queries->count;
    part.queries = queries->items;
    message_append(&part.base, content);
}

catalog *catalog_new(signal_list *signals, error *err)
{
    return catalog_with_queries(signals, &(tag_list){0}, err);
}

catalog *catalog_with_queries(signal_list *signals, const tag_list *queries, error *err)
{
    catalog *self = memory_new(1, sizeof *self);
    self->signals = *signals;
    *signals = (signal_list){0};
    buffer content = {0};
    bool valid = check_signals(&self->signals, err);
    for (size_t i = 0; valid && i < self->signals.count; i++)
        append_signal(&self->signals.items[i], &content);
    for (size_t i = 0; i < queries->count; i++)
        array_push(&self->queries, queries->items[i]);
    if (queries->count > 0)
        append_queries(queries, &content);
    valid = valid && item_pack(buffer_bytes(&content), &self->item, err);
    buffer_free(&content);
    return finish(self, valid, err);
}

static signal_def signal_from(const Wire__Signal *message)
{
    signal_def signal = {
        .name = text_copy(message->name),
        .interface = text_copy(message->interface),
        .sender = text_copy(message->sender),
        .unit = text_copy(message->unit),
        .factor = message->factor,
        .offset = message->offset,
        .type = (signal_type)message->type,
        /* A kind that a later release adds does not change what the values are. */
        .kind =
            (unsigned)message->kind <= SIGNAL_LONGITUDE ? (signal_kind)message->kind : SIGNAL_STATE,
        .bits = (uint8_t)MIN(message->bits, UINT8_MAX),
        .label_count = message->n_labels,
        .period_us = (int64_t)message->period_us,
        .deadband = message->deadband,
        .longest_silence_us = (int64_t)message->longest_silence_us,
    };
    if (message->n_labels > 0)
        signal.labels = memory_new(message->n_labels, sizeof *signal.labels);
    for (size_t i = 0; i < message->n_labels; i++)
        signal.labels[i] =
            (signal_label){message->labels[i]->raw, text_copy(message->labels[i]->text)};
    return signal;
}

/* Two bytes of protobuf can ask for a hundred of memory, so unpacking has a budget. */
static void *allocate_within(void *budget, size_t size)
{
    size_t *left = budget;
    if (size > *left)
        return NULL;
    *left -= size;
    return malloc(size);
}

static void release(void *budget, void *block)
{
    (void)budget;
    free(block);
}

static bool read_content(catalog *self, bytes content, error *err)
{
    signal_list *signals = &self->signals;
    size_t budget = 2 * (size_t)ITEM_MAX_CONTENT;
    ProtobufCAllocator allocator = {allocate_within, release, &budget};
    Wire__Catalog *message = wire__catalog__unpack(&allocator, content.size, content.data);
    if (!message)
        return error_set(err, "it does not parse, or is too large");
    for (size_t i = 0; i < message->n_signals && i <= CATALOG_MAX_SIGNALS; i++)
        array_push(signals, signal_from(message->signals[i]));
    for (size_t i = 0; i < MIN(message->n_queries, ONBOARD_MAX_QUERIES); i++)
        array_push(&self->queries, message->queries[i]);
    wire__catalog__free_unpacked(message, &allocator);
    return check_signals(signals, err);
}

catalog *catalog_from_item(bytes item, error *err)
{
    catalog *self = memory_new(1, sizeof *self);
    buffer content = {0};
    bool valid =
        item_unpack(item, &content, err) && read_content(self, buffer_bytes(&content), err);
    buffer_free(&content);
    if (valid)
        buffer_append(&self->item, item.data, item.size);
    return finish(self, valid, err);
}

void catalog_free(catalog *self)
{
    if (!self)
        return;
    signal_list_free(&self->signals);
    free(self->queries.items);
    buffer_free(&self->item);
    free(self);
}

bool catalog_lists_query(const catalog *self, uint64_t tag)
{
    for (size_t i = 0; i < self->queries.count; i++)
        if (self->queries.items[i] == tag)
            return true;
    return false;
}
