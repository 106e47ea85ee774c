#include "server/apps/view.h"

#include <math.h>
#include <string.h>

static const char *const SIGNAL_NAMES[VIEW_SIGNAL_COUNT] = {
    "lat",       "lon",      "heading",  "altitude",     "speed",      "gnss_speed", "odometer",
    "rpm",       "ignition", "occupied", "engine_hours", "fuel_level", "soc",        "throttle",
    "fuel_rate", "coolant",  "battery",  "accel_x",      "accel_y",    "accel_z",    "fuel_used",
};

static const char *const SOURCE_NAMES[SOURCE_COUNT] = {
    "",          "odometer",   "speed", "gnss_speed", "position", "fuel_used",
    "fuel_rate", "fuel_level", "soc",   "rpm",        "ignition",
};

const char *view_signal_name(view_signal signal)
{
    return SIGNAL_NAMES[signal];
}

const char *view_source_name(view_source source)
{
    return SOURCE_NAMES[source];
}

view_signal view_signal_named(const char *name)
{
    view_signal signal = 0;
    while (signal < VIEW_SIGNAL_COUNT && strcmp(SIGNAL_NAMES[signal], name) != 0)
        signal++;
    return signal;
}

const char *event_text(const vehicle_event *event, const char *name)
{
    for (size_t i = 0; i < EVENT_MAX_FIELDS && event->fields[i].name; i++)
        if (strcmp(event->fields[i].name, name) == 0)
            return event->fields[i].value;
    return "";
}

double event_number(const vehicle_event *event, const char *name)
{
    const char *text = event_text(event, name);
    char *end;
    double number = strtod(text, &end);
    return end != text && *end == '\0' && isfinite(number) ? number : NAN;
}

void view_copy_name(char name[VIEW_NAME_SIZE], const char *text)
{
    size_t length = strnlen(text, VIEW_NAME_SIZE - 1);
    while (length > 0 && ((unsigned char)text[length] & 0xC0) == 0x80) /* within a character */
        length--;
    memmove(name, text, length);
    memset(name + length, 0, VIEW_NAME_SIZE - length);
}
