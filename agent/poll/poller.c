/* Carries one question at a time from the agenda to the bus, when the wake watch allows it, and
 * sees its answers through. The times are those of ISO 15765-4, with room for slow ECUs. */
#include "agent/poll/poller.h"

#include "agent/poll/agenda.h"
#include "agent/poll/ecu_table.h"
#include "agent/poll/wake_watch.h"
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/can/isotp.h"
#include "common/can/obd_pids.h"

#include <string.h>

#define ANSWER_US (150 * MILLISECOND_US)
#define NEXT_FRAME_US (250 * MILLISECOND_US)
#define PENDING_ANSWER_US (5 * SECOND_US)
#define LONGEST_QUESTION_US (10 * SECOND_US)
#define BETWEEN_QUESTIONS_US (10 * MILLISECOND_US)
#define OTHER_TESTER_US (5 * SECOND_US)
#define FIRST_BACKOFF_US (100 * MILLISECOND_US)
#define LONGEST_BACKOFF_US (5 * SECOND_US)

enum { FLOW_CONTROL = 0x30, RESPONSE_PENDING = 0x78, TESTER_PRESENT = 0x3E };

struct poller {
    char interface[INTERFACE_NAME_SIZE];
    ARRAY(uint32_t) uds_response_ids;
    agenda *agenda;
    wake_watch watch;
    isotp *transport;
    int64_t now_us, hold_until_us, backoff_us;

    bool is_open;
    question open;
    int64_t asked_us, deadline_us;
    uint32_t flow_controls[MAX_ECUS]; /* where each is to go */
    size_t flow_control_count;
};

poller *poller_new(const poller_settings *settings)
{
    poller *self = memory_new(1, sizeof *self);
    memcpy(self->interface, settings->interface,
           strnlen(settings->interface, INTERFACE_NAME_SIZE - 1));
    for (size_t i = 0; i < settings->uds_count; i++)
        array_push(&self->uds_response_ids, settings->uds[i].response_id);
    self->agenda = agenda_new(settings);
    self->watch = wake_watch_start(settings->probe_period_us);
    self->transport = isotp_new();
    return self;
}

void poller_free(poller *self)
{
    if (!self)
        return;
    agenda_free(self->agenda);
    isotp_free(self->transport);
    free(self->uds_response_ids.items);
    free(self);
}

static bool has_id(const bus_frame *frame, uint32_t id)
{
    return frame->id == id && !(frame->flags & FRAME_EXTENDED) == (id <= STANDARD_ID_MAX);
}

static bool is_answer(const poller *self, const bus_frame *frame)
{
    for (size_t i = 0; i < self->uds_response_ids.count; i++)
        if (has_id(frame, self->uds_response_ids.items[i]))
            return true;
    return obd_is_reply(frame);
}

static bool is_to_an_ecu(const bus_frame *frame)
{
    if (frame->flags & FRAME_EXTENDED)
        return (frame->id & 0x1FFE00FF) == 0x18DA00F1;
    return frame->id >= OBD_BROADCAST_ID && frame->id < 0x7E8;
}

/* Some vehicles send "tester present" themselves. */
static bool is_other_tester(const bus_frame *frame)
{
    return frame->length > 1 && frame->data[0] > 0 && frame->data[0] <= QUESTION_MAX_SIZE &&
           frame->data[1] != TESTER_PRESENT;
}

static bool may_answer_open(const poller *self, const bus_frame *frame)
{
    if (!self->is_open)
        return false;
    if (self->open.response_id)
        return has_id(frame, self->open.response_id);
    return obd_is_reply(frame) &&
           (frame->id > STANDARD_ID_MAX) == (self->open.id > STANDARD_ID_MAX);
}

static void wait_for_more(poller *self, int64_t wait_us)
{
    self->deadline_us =
        CLAMP(self->now_us + wait_us, self->deadline_us, self->asked_us + LONGEST_QUESTION_US);
}

static void take_message(poller *self, uint32_t sender_id, bytes message)
{
    uint8_t service = self->open.data[0];
    bool refused =
        message.size >= 3 && message.data[0] == DIAGNOSTIC_REFUSAL && message.data[1] == service;
    if (!refused && (message.size == 0 || message.data[0] != service + DIAGNOSTIC_REPLY))
        return;
    self->backoff_us = 0;
    wake_watch_answered(&self->watch, self->now_us);
    if (refused && message.data[2] == RESPONSE_PENDING)
        wait_for_more(self, PENDING_ANSWER_US);
    else if (agenda_answer(self->agenda, sender_id, message))
        wake_watch_running(&self->watch, self->now_us);
}

static void take_answer(poller *self, const bus_frame *frame)
{
    bytes message;
    isotp_result result = isotp_take(self->transport, frame, &message);
    if (result == ISOTP_OPENED && self->flow_control_count < COUNT_OF(self->flow_controls))
        self->flow_controls[self->flow_control_count++] =
            self->open.response_id ? self->open.id : obd_request_id(frame);
    if (result == ISOTP_OPENED || result == ISOTP_CONTINUED)
        wait_for_more(self, NEXT_FRAME_US);
    else if (result == ISOTP_COMPLETE)
        take_message(self, frame->id, message);
}

static void drop_question(poller *self)
{
    self->is_open = false;
    self->flow_control_count = 0;
}

static void hold_for(poller *self, int64_t duration_us)
{
    self->hold_until_us = MAX(self->hold_until_us, self->now_us + duration_us);
}

void poller_hear(poller *self, const bus_frame *frame)
{
    if (frame->flags & (FRAME_ERROR | FRAME_REMOTE) ||
        strncmp(frame->interface, self->interface, INTERFACE_NAME_SIZE) != 0)
        return;
    self->now_us = MAX(self->now_us, frame->time_us);
    if (is_answer(self, frame)) {
        if (may_answer_open(self, frame))
            take_answer(self, frame);
    } else if (is_to_an_ecu(frame)) {
        if (is_other_tester(frame))
            hold_for(self, OTHER_TESTER_US);
    } else if (wake_watch_traffic(&self->watch, frame)) {
        drop_question(self);
        agenda_forget(self->agenda);
    }
}

void poller_vehicle_runs(poller *self, int64_t now_us)
{
    wake_watch_running(&self->watch, now_us);
}

static void close_question(poller *self)
{
    drop_question(self);
    hold_for(self, BETWEEN_QUESTIONS_US);
    if (!agenda_close(self->agenda, self->now_us) &&
        wake_watch_unanswered(&self->watch, self->now_us))
        agenda_forget(self->agenda);
}

/* Always eight bytes, since ECUs ignore shorter frames. */
static bus_frame padded_frame(const poller *self, uint32_t id, uint8_t first_byte)
{
    bus_frame frame = {self->now_us, id, id > STANDARD_ID_MAX ? FRAME_EXTENDED : 0,
                       CLASSIC_MAX_LENGTH, .data = {first_byte}};
    memcpy(frame.interface, self->interface, INTERFACE_NAME_SIZE);
    return frame;
}

static bus_frame open_question(poller *self)
{
    self->is_open = true;
    self->open = agenda_open(self->agenda, self->now_us);
    self->asked_us = self->now_us;
    self->deadline_us = self->now_us + ANSWER_US;
    wake_watch_asked(&self->watch, self->now_us);
    bus_frame frame = padded_frame(self, self->open.id, self->open.size);
    memcpy(frame.data + 1, self->open.data, self->open.size);
    return frame;
}

bool poller_next(poller *self, int64_t now_us, bus_frame *frame)
{
    self->now_us = MAX(self->now_us, now_us);
    if (self->is_open && (self->now_us >= self->deadline_us ||
                          (!self->flow_control_count && agenda_is_answered(self->agenda))))
        close_question(self);
    if (poller_due_us(self) > self->now_us)
        return false;
    if (self->flow_control_count)
        *frame = padded_frame(self, self->flow_controls[--self->flow_control_count], FLOW_CONTROL);
    else
        *frame = open_question(self);
    return true;
}

void poller_send_failed(poller *self, int64_t now_us)
{
    self->now_us = MAX(self->now_us, now_us);
    drop_question(self);
    self->backoff_us = CLAMP(2 * self->backoff_us, FIRST_BACKOFF_US, LONGEST_BACKOFF_US);
    hold_for(self, self->backoff_us);
}

int64_t poller_due_us(const poller *self)
{
    if (self->is_open)
        return self->flow_control_count || agenda_is_answered(self->agenda) ? self->now_us
                                                                            : self->deadline_us;
    int64_t due_us = agenda_due_us(self->agenda);
    return wake_watch_next_us(&self->watch, MAX(due_us, MAX(self->hold_until_us, self->now_us)));
}
