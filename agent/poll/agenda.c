#include "agent/poll/agenda.h"

#include "agent/poll/ecu_table.h"
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/can/obd_pids.h"

#define SHORTEST_PERIOD_US (20 * MILLISECOND_US)
#define PULSE_PERIOD_US (2 * SECOND_US) /* of the two speeds, which show that the vehicle runs */
#define VIN_RETRY_US (5 * SECOND_US)
#define FIRST_REDISCOVERY_US (2 * SECOND_US) /* some ECUs start later than others */
#define LONGEST_REDISCOVERY_US (2 * MINUTE_US)
#define LONGEST_UDS_RETRY_US MINUTE_US

enum { VIN_TRIES = 3, VIN_REPLY_SIZE = 19, SHORT_REPLIES = 3, FORGIVEN_MISSES = 2 };

typedef struct {
    question question;
    int64_t period_us, due_us;
    unsigned misses; /* in a row */
    bool done;
} job;

struct agenda {
    ARRAY(job) jobs;
    bool obd, extended;

    ecu_table ecus;
    int64_t discovery_us, rediscovery_us;
    uint8_t next_range;
    bool tried_both;
    unsigned short_replies; /* in a row: some ECUs take only one PID a request */

    question open;
    job *open_job; /* NULL for discovery */
    ecu_set expected, answered;
    bool accepted, was_short;
};

static uint8_t service_of(const job *it)
{
    return it->question.data[0];
}

static void add_job(agenda *self, question asked, int64_t period_us)
{
    period_us = MAX(period_us, SHORTEST_PERIOD_US);
    for (job *it = self->jobs.items; it != self->jobs.items + self->jobs.count; it++) {
        if (it->question.id == asked.id &&
            bytes_equal((bytes){it->question.data, it->question.size},
                        (bytes){asked.data, asked.size})) {
            it->period_us = MIN(it->period_us, period_us);
            return;
        }
    }
    array_push(&self->jobs, (job){asked, period_us});
}

static void add_pid(agenda *self, uint8_t pid, int64_t period_us)
{
    add_job(self, (question){.data = {OBD_CURRENT_DATA, pid}, 2}, period_us);
}

static void add_obd_jobs(agenda *self, const poller_settings *settings)
{
    add_pid(self, ENGINE_SPEED_PID, PULSE_PERIOD_US);
    add_pid(self, VEHICLE_SPEED_PID, PULSE_PERIOD_US);
    add_job(self, (question){.data = {OBD_VEHICLE_INFORMATION, OBD_VIN_PID}, 2}, VIN_RETRY_US);
    if (settings->trouble_code_period_us > 0) {
        add_job(self, (question){.data = {OBD_STORED_CODES}, 1}, settings->trouble_code_period_us);
        add_job(self, (question){.data = {OBD_PENDING_CODES}, 1}, settings->trouble_code_period_us);
    }
    for (size_t i = 0; i < settings->pid_count; i++)
        add_pid(self, settings->pids[i].pid, settings->pids[i].period_us);
}

agenda *agenda_new(const poller_settings *settings)
{
    agenda *self = memory_new(1, sizeof *self);
    array_reserve(&self->jobs, 1);
    self->obd = settings->obd;
    if (self->obd)
        add_obd_jobs(self, settings);
    for (size_t i = 0; i < settings->uds_count; i++) {
        const uds_request *uds = &settings->uds[i];
        question asked = {
            uds->request_id,
            uds->response_id,
            {UDS_READ_BY_IDENTIFIER, (uint8_t)(uds->identifier >> 8), (uint8_t)uds->identifier},
            3};
        add_job(self, asked, uds->period_us);
    }
    agenda_forget(self);
    return self;
}

void agenda_free(agenda *self)
{
    free(self->jobs.items);
    free(self);
}

void agenda_forget(agenda *self)
{
    *self =
        (agenda){self->jobs, self->obd, self->extended, .discovery_us = self->obd ? 0 : INT64_MAX,
                 .rediscovery_us = FIRST_REDISCOVERY_US};
    for (size_t i = 0; i < self->jobs.count; i++)
        self->jobs.items[i] = (job){self->jobs.items[i].question, self->jobs.items[i].period_us};
}

static ecu_set who_answers(const agenda *self, const job *it)
{
    if (it->question.response_id)
        return 1;
    return service_of(it) == OBD_CURRENT_DATA ? self->ecus.supporters[it->question.data[1]]
                                              : ecu_table_all(&self->ecus);
}

/* A reply with several PIDs can be taken apart only by their lengths. */
static bool can_share(const job *it)
{
    return service_of(it) == OBD_CURRENT_DATA && obd_pid_length(it->question.data[1]) > 0;
}

static job *earliest_job(const agenda *self, bool to_share)
{
    job *earliest = NULL;
    for (job *it = self->jobs.items; it != self->jobs.items + self->jobs.count; it++)
        if ((!earliest || it->due_us < earliest->due_us) && !it->done && who_answers(self, it) &&
            (!to_share || can_share(it)))
            earliest = it;
    return earliest;
}

int64_t agenda_due_us(const agenda *self)
{
    const job *next = earliest_job(self, false);
    return MIN(self->discovery_us, next ? next->due_us : INT64_MAX);
}

/* Keeps its rate through small delays, but does not make up for what it has missed. */
static void take_job(agenda *self, job *it, int64_t now_us)
{
    self->expected |= who_answers(self, it);
    it->due_us += it->period_us;
    if (it->due_us <= now_us)
        it->due_us = now_us + it->period_us;
}

static void add_due_pids(agenda *self, int64_t now_us)
{
    while (self->open.size < QUESTION_MAX_SIZE) {
        job *next = earliest_job(self, true);
        if (!next || next->due_us > now_us)
            return;
        take_job(self, next, now_us);
        self->open.data[self->open.size++] = next->question.data[1];
    }
}

question agenda_open(agenda *self, int64_t now_us)
{
    self->expected = self->answered = 0;
    self->accepted = self->was_short = false;
    self->open_job = self->discovery_us <= now_us ? NULL : earliest_job(self, false);
    if (self->open_job) {
        self->open = self->open_job->question;
        take_job(self, self->open_job, now_us);
        if (can_share(self->open_job) && self->short_replies < SHORT_REPLIES)
            add_due_pids(self, now_us);
    } else {
        self->open = (question){.data = {OBD_CURRENT_DATA, self->next_range}, 2};
        self->expected = self->ecus.supporters[self->next_range];
    }
    if (!self->open.response_id)
        self->open.id = self->extended ? OBD_EXTENDED_BROADCAST_ID : OBD_BROADCAST_ID;
    return self->open;
}

static size_t count_supported(const agenda *self, ecu_set ecu)
{
    size_t count = 0;
    for (size_t i = 1; i < self->open.size; i++)
        count += (self->ecus.supporters[self->open.data[i]] & ecu) != 0;
    return count;
}

bool agenda_answer(agenda *self, uint32_t sender_id, bytes message)
{
    ecu_set ecu = self->open.response_id ? 1 : ecu_table_find(&self->ecus, sender_id);
    self->answered |= ecu;
    uint8_t service = message.data[0];
    if (service == DIAGNOSTIC_REFUSAL)
        return false;
    self->accepted |=
        service != OBD_VEHICLE_INFORMATION + DIAGNOSTIC_REPLY || message.size >= VIN_REPLY_SIZE;
    if (service != OBD_CURRENT_DATA + DIAGNOSTIC_REPLY)
        return false;
    pid_reply reply = ecu_table_read(&self->ecus, ecu, (bytes){message.data + 1, message.size - 1});
    self->was_short |= reply.pid_count <= 1 && reply.pid_count < count_supported(self, ecu);
    return reply.running;
}

bool agenda_is_answered(const agenda *self)
{
    return self->expected && (self->expected & ~self->answered) == 0;
}

static void close_discovery(agenda *self, int64_t now_us)
{
    if (self->ecus.count == 0) {
        self->extended = !self->extended;
        self->tried_both = !self->tried_both;
        if (self->tried_both)
            return;
    }
    self->next_range = (uint8_t)(self->next_range + PID_RANGE);
    if (self->ecus.supporters[self->next_range])
        return;
    self->next_range = 0;
    self->discovery_us = now_us + self->rediscovery_us;
    self->rediscovery_us = MIN(2 * self->rediscovery_us, LONGEST_REDISCOVERY_US);
}

static void close_job(agenda *self, job *it, int64_t now_us)
{
    it->misses = self->accepted ? 0 : it->misses + 1;
    if (service_of(it) == OBD_VEHICLE_INFORMATION) {
        it->done = self->accepted || it->misses == VIN_TRIES;
    } else if (service_of(it) == UDS_READ_BY_IDENTIFIER && it->misses > FORGIVEN_MISSES) {
        it->due_us = MAX(it->due_us, now_us + MIN(it->misses * SECOND_US, LONGEST_UDS_RETRY_US));
    } else if (service_of(it) == OBD_CURRENT_DATA && self->open.size > 2) {
        self->short_replies = self->was_short || !self->accepted ? self->short_replies + 1 : 0;
    }
}

bool agenda_close(agenda *self, int64_t now_us)
{
    if (self->open_job)
        close_job(self, self->open_job, now_us);
    else
        close_discovery(self, now_us);
    return self->answered != 0;
}
