/* Something that happened on a vehicle: a type and a few named texts. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { EVENT_MAX_FIELDS = 8 };

typedef struct {
    const char *name, *value;
} event_field;

/* Its text is borrowed, for the call that it is passed to. */
typedef struct {
    int64_t time_us;
    const char *type;
    event_field fields[EVENT_MAX_FIELDS]; /* up to the first without a name */
} vehicle_event;

typedef struct {
    void (*take)(void *context, const vehicle_event *event);
    void *context;
} event_sink;
