#include "server/apps/inbox.h"

#include <string.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

enum { SPARE_INPUTS = 128 };

void inbox_free(inbox *self)
{
    for (size_t i = 0; i < self->events.count; i++)
        free((void *)self->events.items[i].type);
    free(self->events.items);
    free(self->inputs.items);
}

static int compare_inputs(const fusion_input *a, const fusion_input *b)
{
    if (a->sample.time_us != b->sample.time_us)
        return ORDER(a->sample.time_us, b->sample.time_us);
    if (a->sample.signal != b->sample.signal)
        return ORDER(a->sample.signal, b->sample.signal);
    if (a->sender != b->sender)
        return ORDER(a->sender, b->sender);
    if (a->sample.quality != b->sample.quality) /* so that what was measured has the last word */
        return ORDER(b->sample.quality, a->sample.quality);
    if (a->is_drift != b->is_drift)
        return ORDER(b->is_drift, a->is_drift);
    return ORDER(a->sample.value, b->sample.value);
}

void inbox_add_input(inbox *self, const fusion_input *input)
{
    size_t place = self->inputs.count;
    int order = 1;
    while (place > 0 && (order = compare_inputs(input, &self->inputs.items[place - 1])) < 0)
        place--;
    if (order == 0)
        return;
    if (self->inputs.count == self->inputs.capacity)
        array_reserve(&self->inputs, self->inputs.count + 1);
    fusion_input *items = self->inputs.items;
    for (size_t i = self->inputs.count++; i > place; i--)
        items[i] = items[i - 1];
    items[place] = *input;
}

/* At one moment, what ends goes before what begins. */
static size_t rank_of(const char *type)
{
    static const char *const TYPES[] = {EVENT_DROPOFF, EVENT_FARE, EVENT_DUTY_OFF, EVENT_DUTY_ON,
                                        EVENT_ORDER_ACCEPTED};
    size_t rank = 0;
    while (rank < COUNT_OF(TYPES) && strcmp(TYPES[rank], type) != 0)
        rank++;
    return rank;
}

static int compare_events(const vehicle_event *a, const vehicle_event *b)
{
    int order = ORDER(a->time_us, b->time_us);
    order = order ? order : ORDER(rank_of(a->type), rank_of(b->type));
    order = order ? order : strcmp(a->type, b->type);
    for (size_t i = 0; order == 0 && i < EVENT_MAX_FIELDS; i++) {
        const event_field *left = &a->fields[i], *right = &b->fields[i];
        if (!left->name || !right->name)
            return ORDER(left->name != NULL, right->name != NULL);
        order = strcmp(left->name, right->name);
        order = order ? order : strcmp(left->value, right->value);
    }
    return order;
}

static const char *append_text(char **end, const char *text)
{
    const char *start = *end;
    *end = stpcpy(*end, text) + 1;
    return start;
}

static vehicle_event copy_event(const vehicle_event *event)
{
    size_t size = strlen(event->type) + 1, count = 0;
    for (; count < EVENT_MAX_FIELDS && event->fields[count].name; count++)
        size += strlen(event->fields[count].name) + strlen(event->fields[count].value) + 2;
    char *end = memory_new(size, 1);
    vehicle_event copy = {event->time_us, append_text(&end, event->type)};
    for (size_t i = 0; i < count; i++) {
        copy.fields[i].name = append_text(&end, event->fields[i].name);
        copy.fields[i].value = append_text(&end, event->fields[i].value);
    }
    return copy;
}

void inbox_add_event(inbox *self, const vehicle_event *event)
{
    size_t place = self->events.count;
    int order = 1;
    while (place > 0 && (order = compare_events(event, &self->events.items[place - 1])) < 0)
        place--;
    if (order == 0)
        return;
    array_reserve(&self->events, self->events.count + 1);
    vehicle_event *items = self->events.items;
    memmove(items + place + 1, items + place, (self->events.count++ - place) * sizeof *items);
    items[place] = copy_event(event);
}

int64_t inbox_next_us(const inbox *self, inbox_place place)
{
    int64_t next_us = INT64_MAX;
    if (place.inputs < self->inputs.count)
        next_us = self->inputs.items[place.inputs].sample.time_us;
    if (place.events < self->events.count)
        next_us = MIN(next_us, self->events.items[place.events].time_us);
    return next_us == INT64_MAX ? next_us : time_floor(next_us, SECOND_US);
}

fusion_second inbox_read(const inbox *self, inbox_place *place)
{
    int64_t end_us = inbox_next_us(self, *place) + SECOND_US;
    inbox_place first = *place;
    while (place->inputs < self->inputs.count &&
           self->inputs.items[place->inputs].sample.time_us < end_us)
        place->inputs++;
    while (place->events < self->events.count && self->events.items[place->events].time_us < end_us)
        place->events++;
    size_t inputs = place->inputs - first.inputs, events = place->events - first.events;
    return (fusion_second){inputs ? self->inputs.items + first.inputs : NULL, inputs,
                           events ? self->events.items + first.events : NULL, events};
}

void inbox_drop(inbox *self, inbox_place place)
{
    for (size_t i = 0; i < place.events; i++)
        free((void *)self->events.items[i].type);
    self->events.count -= place.events;
    if (place.events > 0)
        memmove(self->events.items, self->events.items + place.events,
                self->events.count * sizeof(vehicle_event));
    if (self->events.count == 0) {
        free(self->events.items);
        memset(&self->events, 0, sizeof self->events);
    }
    self->inputs.count -= place.inputs;
    if (place.inputs > 0)
        memmove(self->inputs.items, self->inputs.items + place.inputs,
                self->inputs.count * sizeof(fusion_input));
}

void inbox_shrink(inbox *self)
{
    size_t enough = MAX(self->inputs.count, SPARE_INPUTS);
    if (self->inputs.capacity <= enough)
        return;
    self->inputs.items = memory_resize(self->inputs.items, enough, sizeof(fusion_input));
    self->inputs.capacity = enough;
}

/* The count of inputs, and those as this build lays them out, after their size. Then for each event
 * its time, its count of fields and its texts, each ended by a NUL. */
void inbox_save(const inbox *self, buffer *saved)
{
    buffer_clear(saved);
    buffer_append_varint(saved, sizeof(fusion_input));
    buffer_append_varint(saved, self->inputs.count);
    buffer_append(saved, self->inputs.items, self->inputs.count * sizeof(fusion_input));
    for (size_t i = 0; i < self->events.count; i++) {
        const vehicle_event *event = &self->events.items[i];
        size_t count = 0;
        const char *last = event->type;
        for (; count < EVENT_MAX_FIELDS && event->fields[count].name; count++)
            last = event->fields[count].value;
        buffer_append_varint(saved, zigzag(event->time_us));
        buffer_append_varint(saved, count);
        buffer_append(saved, event->type, (size_t)(last - event->type) + strlen(last) + 1);
    }
}

static bool take_text(bytes *rest, const char **text)
{
    *text = (const char *)rest->data;
    return rest->size > 0 && bytes_take(rest, strnlen(*text, rest->size) + 1, &(bytes){0});
}

static bool take_event(bytes *rest, vehicle_event *event)
{
    uint64_t time, count;
    *event = (vehicle_event){0};
    bool is_whole = bytes_take_varint(rest, &time) && bytes_take_varint(rest, &count) &&
                    count <= EVENT_MAX_FIELDS && take_text(rest, &event->type);
    for (size_t i = 0; is_whole && i < count; i++)
        is_whole =
            take_text(rest, &event->fields[i].name) && take_text(rest, &event->fields[i].value);
    event->time_us = is_whole ? unzigzag(time) : 0;
    return is_whole;
}

void inbox_load(inbox *self, bytes saved)
{
    uint64_t size, count;
    if (!bytes_take_varint(&saved, &size) || size != sizeof(fusion_input) ||
        !bytes_take_varint(&saved, &count))
        return;
    for (bytes item; count > 0 && bytes_take(&saved, size, &item); count--) {
        fusion_input input;
        memcpy(&input, item.data, size);
        if (input.sample.signal < VIEW_SIGNAL_COUNT)
            inbox_add_input(self, &input);
    }
    for (vehicle_event event; count == 0 && take_event(&saved, &event);)
        inbox_add_event(self, &event);
}
