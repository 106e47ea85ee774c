#include "server/stream/duty.h"

#include "common/record/arena.h"
#include "common/record/message.h"
#include "common/signal/business_event.h"

#include <string.h>

/* At one time, a driver goes off before the next comes on. */
static int by_time(const void *a, const void *b)
{
    const duty_mark *left = a, *right = b;
    if (left->time_us != right->time_us)
        return left->time_us < right->time_us ? -1 : 1;
    return left->is_on != right->is_on ? left->is_on - right->is_on
                                       : strcmp(left->driver, right->driver);
}

duty_span duty_at(history *store, uint32_t vehicle, int64_t time_us, const duty_list *unsaved)
{
    duty_list marks = {0};
    history_list_duty_around(store, vehicle, time_us, &marks);
    for (size_t i = 0; unsaved && i < unsaved->count; i++)
        array_push(&marks, unsaved->items[i]);
    if (marks.count > 1)
        qsort(marks.items, marks.count, sizeof *marks.items, by_time);
    duty_span span = {INT64_MIN, INT64_MAX};
    int64_t began_us = 0;
    for (size_t i = 0; i < marks.count; i++) {
        const duty_mark *mark = &marks.items[i];
        if (mark->time_us > time_us) {
            span.to_us = mark->time_us;
            break;
        }
        span.from_us = mark->time_us;
        if (mark->is_on) {
            began_us = mark->time_us;
            span.is_off = false;
            memcpy(span.driver, mark->driver, sizeof span.driver);
        } else if (!*mark->driver || !*span.driver || strcasecmp(mark->driver, span.driver) == 0) {
            span.is_off = true;
            span.driver[0] = '\0';
        }
    }
    free(marks.items);
    if (*span.driver && time_us - began_us >= LONGEST_SHIFT_US)
        span.driver[0] = '\0';
    else if (*span.driver)
        span.to_us = MIN(span.to_us, began_us + LONGEST_SHIFT_US);
    return span;
}

bool withholder_hides(withholder *self, int64_t time_us)
{
    if (!self->is_decided)
        self->withholds = history_withholds(self->store, self->vehicle);
    self->is_decided = true;
    if (self->withholds && (time_us < self->from_us || time_us >= self->to_us)) {
        duty_span span = duty_at(self->store, self->vehicle, time_us, self->unsaved);
        self->from_us = span.from_us;
        self->to_us = span.to_us;
        self->is_off = span.is_off;
    }
    return self->withholds && self->is_off;
}

/* By its last part too, as in "GNSS.Lat". */
static bool name_tells_position(const char *name)
{
    static const char *const WHOLE[] = {"lat", "lon", "lng"};
    static const char *const PARTS[] = {"latitude", "longitude", "heading", "bearing", "altitude"};
    const char *last = name + strlen(name);
    while (last > name && !strchr("._ ", last[-1]))
        last--;
    for (size_t i = 0; i < COUNT_OF(WHOLE); i++)
        if (strcasecmp(last, WHOLE[i]) == 0)
            return true;
    for (size_t i = 0; i < COUNT_OF(PARTS); i++)
        if (strcasestr(name, PARTS[i]))
            return true;
    return false;
}

bool signal_tells_position(const signal_def *signal)
{
    return signal->kind == SIGNAL_LATITUDE || signal->kind == SIGNAL_LONGITUDE ||
           name_tells_position(signal->name);
}

bool is_business_event(const char *type)
{
    static const char *const TYPES[] = {
        EVENT_DUTY_ON, EVENT_DUTY_OFF, EVENT_ORDER_ACCEPTED, EVENT_ORDER_CANCELLED, EVENT_PICKUP,
        EVENT_DROPOFF, EVENT_FARE};
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        if (strcmp(type, TYPES[i]) == 0)
            return true;
    return false;
}

bool event_strip_position(bytes body, buffer *stripped)
{
    arena memory = {0};
    ProtobufCAllocator allocator = arena_allocator(&memory);
    Wire__Event *event = wire__event__unpack(&allocator, body.size, body.data);
    size_t count = event && !is_business_event(event->type) ? event->n_fields : 0, kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!name_tells_position(event->fields[i]->name))
            event->fields[kept++] = event->fields[i];
    if (kept < count) {
        event->n_fields = kept;
        message_append(&event->base, stripped);
    }
    arena_free(&memory);
    return kept < count;
}

const char *event_field_text(const Wire__Event *event, const char *name)
{
    for (size_t i = 0; i < event->n_fields; i++)
        if (strcmp(event->fields[i]->name, name) == 0)
            return event->fields[i]->value;
    return "";
}
