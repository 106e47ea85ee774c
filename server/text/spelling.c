#include "server/text/spelling.h"

#include "common/base/csv_cell.h"
#include "server/stream/value.h"
#include "server/text/json_values.h"

#include <string.h>

void put_text(buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text));
}

static int put_part(const char *text, size_t size, void *out)
{
    buffer_append(out, text, size);
    return 0;
}

void put_json(buffer *out, json_t *value)
{
    json_dump_callback(value, put_part, out, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
}

void put_time(buffer *out, int64_t time_us, bool as_iso)
{
    char text[TIME_TEXT_SIZE];
    buffer_append(out, text, as_iso ? format_time_iso(time_us, text) : format_time(time_us, text));
}

void put_json_time(buffer *out, int64_t time_us, bool as_iso)
{
    put_text(out, as_iso ? "\"" : "");
    put_time(out, time_us, as_iso);
    put_text(out, as_iso ? "\"" : "");
}

void put_json_number(buffer *out, const char *number)
{
    put_text(out, *number ? number : "null");
}

static void put_text_member(buffer *out, const char *opening, const char *text)
{
    if (!text || !*text)
        return;
    put_text(out, opening);
    put_json(out, json_text(text));
}

const signal_spelling *spelling_of(spelling_list *self, const selection *signals, uint32_t number)
{
    while (self->count <= number)
        array_push(self, (signal_spelling){0});
    signal_spelling *spelled = &self->items[number];
    if (spelled->json.size == 0) {
        const signal_def *signal = signals->signals.items[number].def;
        csv_append_cell(&spelled->csv, signal->name);
        put_text(&spelled->json, "\"signal\":");
        put_json(&spelled->json, json_text(signal->name));
        put_text_member(&spelled->json, ",\"unit\":", signal->unit);
        put_text_member(&spelled->json, ",\"interface\":", signal->interface);
    }
    return spelled;
}

void spelling_list_free(spelling_list *self)
{
    for (size_t i = 0; i < self->count; i++) {
        buffer_free(&self->items[i].csv);
        buffer_free(&self->items[i].json);
    }
    free(self->items);
    *self = (spelling_list){0};
}

void put_sample_members(buffer *out, spelling_list *spellings, const selection *signals,
                        const sample *item, bool as_iso)
{
    const signal_def *signal = signals->signals.items[item->signal].def;
    put_text(out, "\"time\":");
    put_json_time(out, item->time_us, as_iso);
    put_text(out, ",");
    put_text(out, buffer_text(&spelling_of(spellings, signals, item->signal)->json));
    if (item->sender != SENDER_NONE)
        buffer_printf(out, ",\"sender\":%d", item->sender);
    char value[NUMBER_TEXT_SIZE];
    sample_format(signal, item, value);
    put_text(out, ",\"value\":");
    put_json_number(out, value);
    if (item->quality == QUALITY_MEASURED)
        put_text_member(out, ",\"label\":", signal_label_of(signal, item->raw));
    put_text(out, ",\"quality\":\"");
    put_text(out, quality_name(item->quality));
    put_text(out, "\"");
    put_text_member(out, ",\"flaw\":", flaw_name(item->flaw));
}

void put_event_members(buffer *out, const Wire__Event *event, int64_t time_us, bool as_iso)
{
    put_text(out, "\"time\":");
    put_json_time(out, time_us, as_iso);
    put_text(out, ",\"type\":");
    put_json(out, json_text(event->type));
    json_t *fields = json_object();
    for (size_t i = 0; i < event->n_fields; i++) {
        json_t *name = json_text(event->fields[i]->name);
        json_object_set_new(fields, json_string_value(name), json_text(event->fields[i]->value));
        json_decref(name);
    }
    put_text(out, ",\"fields\":");
    put_json(out, fields);
}
