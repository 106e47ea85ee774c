#include "server/apps/fusion.h"

#include <math.h>
#include <string.h>

#define LEAST_FRESH_US (15 * SECOND_US)
#define ALWAYS_NEAR_US (2 * MINUTE_US)
#define VALUE_MEMORY_US (7 * DAY_US)
#define LONGEST_DUTY_US DAY_US /* after so long, its end is taken to be lost */
#define LONGEST_ORDER_US (12 * HOUR_US)
#define CODE_MEMORY_US (25 * HOUR_US) /* vehicles repeat their trouble codes daily */

static const char *const READ_TYPES[] = {
    EVENT_DUTY_ON, EVENT_DUTY_OFF, EVENT_ORDER_ACCEPTED, EVENT_ORDER_CANCELLED,
    EVENT_PICKUP,  EVENT_DROPOFF,  EVENT_FARE,           "trouble_code",
};

bool fusion_reads(const char *event_type)
{
    for (size_t i = 0; i < COUNT_OF(READ_TYPES); i++)
        if (strcmp(READ_TYPES[i], event_type) == 0)
            return true;
    return false;
}

static int64_t fresh_for_us(const fusion *self, size_t signal)
{
    return self->fresh_for_ms[signal] * MILLISECOND_US;
}

static void take_input(fusion *self, const fusion_input *input)
{
    const view_sample *next = &input->sample;
    view_value *value = &self->view.signals[next->signal];
    int64_t interval_us = next->time_us - value->time_us;
    if (value->is_known && input->sender > value->sender &&
        interval_us <= fresh_for_us(self, next->signal))
        return; /* of several units that report it, the lowest address counts */
    bool is_held = input->is_drift && value->is_known;
    double held = next->signal == VIEW_GNSS_SPEED ? 0 : value->value;
    bool has_rhythm = value->is_known && interval_us <= 2 * VIEW_SILENCE_US;
    int64_t rhythm_us = has_rhythm ? MIN(interval_us * 5 / 2, VIEW_SILENCE_US) : 0;
    int64_t fresh_us = MAX(MAX(rhythm_us, MIN(input->silence_us, DAY_US) * 3 / 2), LEAST_FRESH_US);
    self->fresh_for_ms[next->signal] = (uint32_t)(fresh_us / MILLISECOND_US);
    value->is_known = next->quality != QUALITY_INVALID && isfinite(next->value);
    value->value = is_held ? held : value->is_known ? next->value : 0;
    value->time_us = next->time_us;
    value->sender = input->sender;
    value->quality = next->quality;
    value->is_new = true;
    if (next->signal == VIEW_LAT || next->signal == VIEW_LON)
        *(next->signal == VIEW_LAT ? &self->motion.latitude : &self->motion.longitude) =
            next->value;
}

static void age_values(fusion *self)
{
    for (size_t i = 0; i < VIEW_SIGNAL_COUNT; i++) {
        view_value *value = &self->view.signals[i];
        if (self->fresh_for_ms[i] == 0)
            continue;
        int64_t age_us = self->view.time_us - value->time_us;
        value->is_fresh = value->is_known && age_us <= fresh_for_us(self, i);
        if (age_us > VALUE_MEMORY_US) {
            memset(value, 0, sizeof *value);
            self->fresh_for_ms[i] = 0;
        }
    }
}

static void drop_trouble_code(fusion *self, size_t index)
{
    for (; index + 1 < VIEW_MAX_CODES; index++) {
        memcpy(self->view.trouble_codes[index], self->view.trouble_codes[index + 1],
               VIEW_CODE_SIZE);
        self->code_us[index] = self->code_us[index + 1];
    }
    memset(self->view.trouble_codes[index], 0, VIEW_CODE_SIZE);
    self->code_us[index] = 0;
}

/* Nothing reports a code as cleared if that was done while the gateway was off. */
static void forget_trouble_codes(fusion *self)
{
    const vehicle_view *view = &self->view;
    if (!*view->trouble_codes[0] || !view->is_engine_on)
        return;
    for (size_t i = VIEW_MAX_CODES; i-- > 0;)
        if (*view->trouble_codes[i] && view->time_us - self->code_us[i] > CODE_MEMORY_US)
            drop_trouble_code(self, i);
}

static void take_trouble_code(fusion *self, const vehicle_event *event)
{
    vehicle_view *view = &self->view;
    char code[VIEW_CODE_SIZE] = {0};
    strncpy(code, event_text(event, "code"), sizeof code - 1);
    size_t index = 0;
    while (index < VIEW_MAX_CODES && *view->trouble_codes[index] &&
           strcmp(view->trouble_codes[index], code) != 0)
        index++;
    if (index == VIEW_MAX_CODES || strcmp(event_text(event, "status"), "pending") == 0)
        return;
    if (strcmp(event_text(event, "state"), "cleared") == 0) {
        drop_trouble_code(self, index);
        return;
    }
    memcpy(view->trouble_codes[index], code, sizeof code);
    self->code_us[index] = event->time_us;
}

static void set_order(fusion *self, view_order stage, const char *order, int64_t time_us)
{
    self->view.order_stage = stage;
    view_copy_name(self->view.order, order);
    self->order_us = time_us;
}

static void set_duty(fusion *self, view_duty duty, const char *driver, int64_t time_us)
{
    self->view.duty = duty;
    view_copy_name(self->duty_driver, driver);
    self->duty_us = time_us;
}

/* The next order may be accepted, or cancelled, while a passenger is still on board. */
static void take_event(fusion *self, const vehicle_event *event)
{
    const vehicle_view *view = &self->view;
    const char *type = event->type, *order = event_text(event, "order");
    const char *driver = event_text(event, "driver");
    bool is_current = !*order || !*view->order || !strncmp(order, view->order, VIEW_NAME_SIZE - 1);
    bool is_on_board = self->order_us && view->order_stage == ORDER_ON_BOARD;
    if (strcmp(type, EVENT_DUTY_ON) == 0) {
        set_duty(self, DUTY_ON, driver, event->time_us);
    } else if (strcmp(type, EVENT_DUTY_OFF) == 0) {
        if (!*driver || !*self->duty_driver ||
            strncmp(driver, self->duty_driver, VIEW_NAME_SIZE - 1) == 0)
            set_duty(self, DUTY_OFF, "", event->time_us);
    } else if (strcmp(type, EVENT_ORDER_ACCEPTED) == 0 && !is_on_board) {
        set_order(self, ORDER_ACCEPTED, order, event->time_us);
    } else if (strcmp(type, EVENT_PICKUP) == 0) {
        set_order(self, ORDER_ON_BOARD, order, event->time_us);
    } else if (strcmp(type, EVENT_DROPOFF) == 0 || strcmp(type, EVENT_ORDER_CANCELLED) == 0) {
        if (is_current)
            set_order(self, ORDER_NONE, "", 0);
    } else if (strcmp(type, "trouble_code") == 0) {
        take_trouble_code(self, event);
    }
}

static void follow_business(fusion *self, const fusion_second *second)
{
    vehicle_view *view = &self->view;
    if (view->duty == DUTY_ON && view->time_us - self->duty_us > LONGEST_DUTY_US)
        set_duty(self, DUTY_UNKNOWN, "", 0);
    if (self->order_us && view->time_us - self->order_us > LONGEST_ORDER_US)
        set_order(self, ORDER_NONE, "", 0);
    for (size_t i = 0; i < second->event_count; i++)
        take_event(self, &second->events[i]);
    if (!self->order_us)
        view->order_stage = view->signals[VIEW_OCCUPIED].value > 0.5 ? ORDER_ON_BOARD : ORDER_NONE;
    view_copy_name(view->driver,
                   *second->assigned_driver ? second->assigned_driver : self->duty_driver);
}

void fusion_step(fusion *self, const fusion_second *second)
{
    vehicle_view *view = &self->view;
    int64_t time_us = self->has_view ? view->time_us : INT64_MIN, near_us = ALWAYS_NEAR_US;
    if (second->input_count > 0)
        time_us = MAX(time_us, second->inputs[second->input_count - 1].sample.time_us);
    if (second->event_count > 0)
        time_us = MAX(time_us, second->events[second->event_count - 1].time_us);
    view->elapsed_us = self->has_view ? time_us - view->time_us : 0;
    view->time_us = time_us;
    self->has_view = true;
    for (size_t i = 0; i < VIEW_SIGNAL_COUNT; i++) {
        if (view->signals[i].is_new)
            near_us = MAX(near_us, MIN(fresh_for_us(self, i), VIEW_SILENCE_US));
        view->signals[i].is_new = false;
    }
    for (size_t i = 0; i < second->input_count; i++)
        take_input(self, &second->inputs[i]);
    age_values(self);
    motion_step(&self->motion, view, view->elapsed_us <= near_us);
    forget_trouble_codes(self);
    follow_business(self, second);
}
