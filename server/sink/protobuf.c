#include "server/sink/protobuf.h"

#include "common/record/message.h"
#include "proto/item.pb-c.h"
#include "server/stream/value.h"

static Caravan__Item item_of(const stream_item *item, const char *kind, const char *vehicle)
{
    Caravan__Item whole = CARAVAN__ITEM__INIT;
    whole.kind = (char *)kind;
    whole.vehicle = (char *)vehicle;
    whole.id = item->id;
    whole.revision = item->revision;
    whole.retracted = item->is_retracted;
    whole.time_us = item->time_us;
    return whole;
}

void protobuf_put_sample(buffer *out, const stream_item *item, const char *vehicle)
{
    const sample *read = &item->sample;
    Caravan__Sample body = CARAVAN__SAMPLE__INIT;
    body.signal = item->signal->name;
    char text[NUMBER_TEXT_SIZE]; /* through text, so that 0.3 is the same number as in JSON */
    if (sample_format(item->signal, read, text) > 0) {
        body.value_if_any_case = CARAVAN__SAMPLE__VALUE_IF_ANY_VALUE;
        body.value = strtod(text, NULL);
    }
    body.quality = (Caravan__Sample__Quality)read->quality;
    body.unit = item->signal->unit;
    if (read->quality == QUALITY_MEASURED)
        body.label = (char *)signal_label_of(item->signal, read->raw);
    body.interface = item->signal->interface;
    if (read->sender != SENDER_NONE)
        body.sender_if_any_case = CARAVAN__SAMPLE__SENDER_IF_ANY_SENDER;
    body.sender = read->sender;
    body.late = item->standing == SAMPLE_LATE;
    body.future = item->standing == SAMPLE_FUTURE;
    Caravan__Item whole = item_of(item, item_kind_name(FEED_SAMPLES), vehicle);
    whole.body_case = CARAVAN__ITEM__BODY_SAMPLE;
    whole.sample = &body;
    message_append(&whole.base, out);
}

static char *text_in(const json_t *object, const char *key)
{
    return (char *)json_string_value(json_object_get(object, key));
}

static void put_event(buffer *out, Caravan__Item whole, json_t *json)
{
    json_t *fields = json_object_get(json, "fields"), *value;
    size_t count = json_object_size(fields);
    Caravan__Event__FieldsEntry *entries = memory_new(count + 1, sizeof *entries);
    Caravan__Event body = CARAVAN__EVENT__INIT;
    body.type = text_in(json, "type");
    body.fields = memory_new(count + 1, sizeof(Caravan__Event__FieldsEntry *));
    const char *key;
    json_object_foreach (fields, key, value) {
        Caravan__Event__FieldsEntry *next = body.fields[body.n_fields] = &entries[body.n_fields];
        caravan__event__fields_entry__init(next);
        next->key = (char *)key;
        next->value = (char *)json_string_value(value);
        body.n_fields++;
    }
    whole.body_case = CARAVAN__ITEM__BODY_EVENT;
    whole.event = &body;
    message_append(&whole.base, out);
    free(body.fields);
    free(entries);
}

void protobuf_put_note(buffer *out, const stream_item *item, json_t *json, const char *text)
{
    Caravan__Item whole = item_of(item, text_in(json, "kind"), text_in(json, "vehicle"));
    if (item->kind == FEED_EVENT) {
        put_event(out, whole, json);
        return;
    }
    whole.body_case = CARAVAN__ITEM__BODY_JSON;
    whole.json = (char *)text;
    message_append(&whole.base, out);
}
