/* Who is on duty in a vehicle at some time, and what is withheld while nobody is.
 *
 * A vehicle is off duty from a duty_off to the next duty_on. A duty_off that names another driver
 * than the one on duty is ignored.
 */
#pragma once

#include "common/base/clock.h"
#include "common/signal/signal.h"
#include "proto/record.pb-c.h"
#include "server/store/personal.h"

/* After so long a driver's duty_off is taken to be lost, as in server/apps/fusion.c. */
#define LONGEST_SHIFT_US DAY_US

typedef struct {
    int64_t from_us, to_us; /* no mark lies within it; `to_us` is not included */
    bool is_off;
    char driver[DUTY_NAME_SIZE]; /* "" unless one is on duty */
} duty_span;

/* `unsaved` may be NULL. */
duty_span duty_at(history *store, uint32_t vehicle, int64_t time_us, const duty_list *unsaved);

/* Answers for one vehicle, and reads history only once for each span. Starts with the first two,
 * and the rest zeroed. */
typedef struct {
    history *store;
    uint32_t vehicle;
    const duty_list *unsaved;
    bool is_decided, withholds; /* else history is asked */
    int64_t from_us, to_us;
    bool is_off;
} withholder;

bool withholder_hides(withholder *self, int64_t time_us);

/* Whether it tells where the vehicle is, or lets one reckon that. */
bool signal_tells_position(const signal_def *signal);
/* Appends the event without such fields. False, and nothing, if it has none or is a business event,
 * whose place is the customer's. */
bool event_strip_position(bytes body, buffer *stripped);
bool is_business_event(const char *type);
/* "" where it has no such field. */
const char *event_field_text(const Wire__Event *event, const char *name);
