/* What an application sees: all that is known of one vehicle at one moment, on the repaired stream.
 *
 * There is one view for each second in which the vehicle said something, and none in between, so a
 * silence shows as a long `elapsed_us`. Views come in order of time.
 */
#pragma once

#include "common/base/clock.h"
#include "common/signal/business_event.h"
#include "common/signal/event.h"
#include "common/signal/signal.h"

/* The well-known signals, in their units. */
typedef enum {
    VIEW_LAT,
    VIEW_LON,
    VIEW_HEADING,
    VIEW_ALTITUDE,
    VIEW_SPEED,
    VIEW_GNSS_SPEED,
    VIEW_ODOMETER,
    VIEW_RPM,
    VIEW_IGNITION,
    VIEW_OCCUPIED,
    VIEW_ENGINE_HOURS,
    VIEW_FUEL_LEVEL,
    VIEW_SOC,
    VIEW_THROTTLE,
    VIEW_FUEL_RATE,
    VIEW_COOLANT,
    VIEW_BATTERY,
    VIEW_ACCEL_X,
    VIEW_ACCEL_Y,
    VIEW_ACCEL_Z,
    VIEW_FUEL_USED,
    VIEW_SIGNAL_COUNT,
} view_signal;

enum { VIEW_NAME_SIZE = 64, VIEW_MAX_CODES = 8, VIEW_CODE_SIZE = 24 };

/* Views further apart than this have a silence between them, across which no time is counted. */
#define VIEW_SILENCE_US (10 * MINUTE_US)

/* A signal's latest value. Outliers never show. One that is a week old is forgotten. */
typedef struct {
    double value;
    int64_t time_us;
    uint16_t sender;
    uint8_t quality; /* measured, filled or invalid */
    bool is_known;   /* false if there has been none, or the latest was invalid */
    bool is_fresh;   /* known, and no older than the signal's own rhythm or dead band explains */
    bool is_new;     /* it came in this view's second */
} view_value;

typedef struct {
    int64_t time_us;
    double value;
    uint8_t signal;  /* a view_signal */
    uint8_t quality; /* measured, filled or invalid */
    bool is_watched; /* the vehicle itself looked for manoeuvres in it, at its full rate */
} view_sample;

/* What a derived figure was worked out from. */
typedef enum {
    SOURCE_NONE,
    SOURCE_ODOMETER,
    SOURCE_SPEED,
    SOURCE_GNSS_SPEED,
    SOURCE_POSITION,
    SOURCE_FUEL_USED,
    SOURCE_FUEL_RATE,
    SOURCE_FUEL_LEVEL,
    SOURCE_SOC,
    SOURCE_RPM,
    SOURCE_IGNITION,
    SOURCE_COUNT,
} view_source;

typedef enum { MOTION_PARKED, MOTION_IDLE /* standing, engine on */, MOTION_MOVING } view_motion;
typedef enum { DUTY_UNKNOWN, DUTY_ON, DUTY_OFF } view_duty;
typedef enum { ORDER_NONE, ORDER_ACCEPTED, ORDER_ON_BOARD } view_order;

typedef struct {
    int64_t time_us;    /* of its newest sample or event */
    int64_t elapsed_us; /* since the view before; 0 for the first */
    view_value signals[VIEW_SIGNAL_COUNT];

    /* Held still while the vehicle stands, however the fix wanders. */
    struct {
        double latitude, longitude;
        int64_t time_us; /* of the latest fix */
        bool is_known, is_fresh, is_new;
    } position;

    view_motion motion;
    bool is_engine_on;
    double speed_kmh; /* the best there is; 0 while it stands */
    view_source speed_source, engine_source;

    /* Since the view before. Never negative; they add up to the true amounts. */
    struct {
        double distance_m;
        double fuel_l; /* from the counter or the rate; a tank's level is not used here */
        double tank_pct, battery_pct; /* what the levels fell by while it ran, refills aside */
        int64_t moving_us, idle_us, engine_us;
        view_source distance_source, fuel_source;
    } step;

    char driver[VIEW_NAME_SIZE]; /* "" for none. An assignment wins over a duty_on event */
    view_duty duty;
    view_order order_stage; /* without order events, `occupied` gives ORDER_ON_BOARD */
    char order[VIEW_NAME_SIZE];
    char trouble_codes[VIEW_MAX_CODES][VIEW_CODE_SIZE]; /* active; up to the first empty one */

    /* All of this second, in order of time, and already reflected above. Borrowed for the call.
     * The events are the business events, trouble codes, and the types that applications list. */
    const view_sample *samples;
    size_t sample_count;
    const vehicle_event *events;
    size_t event_count;
} vehicle_view;

static inline int64_t view_age_us(const vehicle_view *self, view_signal signal)
{
    return self->time_us - self->signals[signal].time_us;
}

/* Their names, as users see them: "fuel_level", "odometer". */
const char *view_signal_name(view_signal signal);
const char *view_source_name(view_source source);
/* VIEW_SIGNAL_COUNT for any other name. */
view_signal view_signal_named(const char *name);

/* "" and NAN where the event has no such field. */
const char *event_text(const vehicle_event *event, const char *name);
double event_number(const vehicle_event *event, const char *name);

/* Copies as much as fits, and zeroes the rest, as saved states need. */
void view_copy_name(char name[VIEW_NAME_SIZE], const char *text);
