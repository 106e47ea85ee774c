#include "agent/source/bus_plan.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#include <linux/can/error.h>

enum {
    CLEAN_RUN = 3,  /* frames with a right CRC in a row do not come by chance */
    ERROR_RUN = 50, /* error frames with no clean one between: the bit rate is wrong */
    QUICK_ROUNDS = 3,
};

#define ROUTINE_US (30 * SECOND_US)
#define SOON_US (100 * MILLISECOND_US)
#define FIRST_RETRY_US (250 * MILLISECOND_US)
#define LONGEST_RETRY_US (4 * SECOND_US)
/* A controller repeats a frame that nobody acknowledges for ever, which wakes a sleeping bus.
 * Going back to listen-only discards that frame. */
#define BUS_ASLEEP_US (3 * SECOND_US)
#define FIRST_SILENCE_US SECOND_US
#define LONGEST_SILENCE_US MINUTE_US

static const uint32_t BITRATES[] = {500000, 250000, 125000, 1000000, 666666,
                                    100000, 83333,  50000,  33333,   800000};

bus_plan bus_plan_start(const bus_settings *settings)
{
    bool auto_bitrate = settings->bitrate == BITRATE_AUTO;
    return (bus_plan){
        .wanted = {auto_bitrate ? 0 : settings->bitrate, settings->data_bitrate,
                   settings->restart_ms, true},
        .auto_bitrate = auto_bitrate,
        .searching = auto_bitrate,
        .transmit = settings->transmit,
        .quiet = settings->quiet && !auto_bitrate,
    };
}

static bool is_up(const link_state *link)
{
    return link->state != BUS_MISSING && link->state != BUS_DOWN;
}

static bool is_adjustable(const bus_plan *self)
{
    return self->link.is_controller && !self->as_it_is;
}

static void review_by(bus_plan *self, int64_t time_us)
{
    self->due_us = MIN(self->due_us, time_us);
}

void bus_plan_hear(bus_plan *self, const bus_frame *frame)
{
    if (frame->time_us < self->set_up_us)
        return; /* it says nothing about the present set-up */
    if (frame->flags & FRAME_ERROR) {
        self->clean_run = 0;
        self->error_run = MIN(self->error_run + 1, ERROR_RUN);
        if (frame->id & CAN_ERR_BUSOFF)
            self->link.state = BUS_OFF;
        if (frame->id & (CAN_ERR_BUSOFF | CAN_ERR_CRTL | CAN_ERR_RESTARTED) ||
            self->error_run == ERROR_RUN)
            review_by(self, frame->time_us + SOON_US);
        return;
    }
    self->heard_us = frame->time_us;
    self->error_run = 0;
    if (self->clean_run == CLEAN_RUN || ++self->clean_run < CLEAN_RUN)
        return;
    if (self->searching)
        review_by(self, frame->time_us);
    else if (self->transmit && !self->talking)
        review_by(self, MAX(frame->time_us, self->silent_until_us));
}

void bus_plan_interrupt(bus_plan *self)
{
    review_by(self, self->set_up_us + SOON_US);
}

int64_t bus_plan_due_us(const bus_plan *self)
{
    bool may_fall_asleep = self->talking && !self->quiet;
    return may_fall_asleep ? MIN(self->due_us, self->heard_us + BUS_ASLEEP_US) : self->due_us;
}

static void retry_later(bus_plan *self, int64_t now_us)
{
    self->retry_us = CLAMP(2 * self->retry_us, FIRST_RETRY_US, LONGEST_RETRY_US);
    review_by(self, now_us + self->retry_us);
}

/* The search slows down on a bus that stays silent. */
static int64_t dwell_us(const bus_plan *self)
{
    return self->tries <= QUICK_ROUNDS * COUNT_OF(BITRATES) ? SECOND_US : 3 * SECOND_US;
}

static void choose_bitrate(bus_plan *self, int64_t now_us)
{
    if (!self->auto_bitrate || !is_adjustable(self))
        return;
    if (self->clean_run == CLEAN_RUN) {
        self->searching = false;
    } else if (!self->searching && self->error_run == ERROR_RUN) {
        self->searching = true;
        self->tries = 0;
    }
    if (!self->searching)
        return;
    if (!self->wanted.bitrate && self->link.setup.bitrate) {
        self->wanted.bitrate = self->link.setup.bitrate; /* what the last run found */
        self->set_up_us = now_us;
    } else if (!self->wanted.bitrate || now_us >= self->set_up_us + dwell_us(self)) {
        self->wanted.bitrate = BITRATES[self->tries++ % COUNT_OF(BITRATES)];
        self->set_up_us = now_us;
        self->clean_run = 0;
    }
    review_by(self, self->set_up_us + dwell_us(self));
}

static bool is_searching(const bus_plan *self)
{
    return self->searching && is_adjustable(self);
}

/* Each fault that follows another soon doubles the time without transmitting. */
static void fall_silent(bus_plan *self, int64_t now_us)
{
    bool repeated = now_us < self->silent_until_us + 2 * LONGEST_SILENCE_US;
    self->silence_us =
        CLAMP(repeated ? 2 * self->silence_us : 0, FIRST_SILENCE_US, LONGEST_SILENCE_US);
    self->silent_until_us = now_us + self->silence_us;
}

static void choose_mode(bus_plan *self, bool had_fault, int64_t now_us)
{
    bool asleep = !self->quiet && now_us >= self->heard_us + BUS_ASLEEP_US;
    if (self->talking && had_fault)
        fall_silent(self, now_us);
    if (had_fault || asleep || is_searching(self)) {
        if (self->talking || asleep)
            self->clean_run = 0;
        self->talking = false;
    } else if (self->transmit && (self->quiet || self->clean_run == CLEAN_RUN)) {
        self->talking = now_us >= self->silent_until_us;
    }
    if (now_us < self->silent_until_us)
        review_by(self, self->silent_until_us);
    self->wanted.listen_only = !self->talking;
}

static bool satisfies(const link_setup *has, const link_setup *wanted)
{
    return (!wanted->bitrate || has->bitrate == wanted->bitrate) &&
           (!wanted->data_bitrate || has->data_bitrate == wanted->data_bitrate) &&
           has->restart_ms == wanted->restart_ms && has->listen_only == wanted->listen_only;
}

static bool needs_setup(const bus_plan *self)
{
    const link_setup *has = &self->link.setup;
    if (self->link.state == BUS_DOWN)
        return true;
    if (!self->link.is_controller)
        return false;
    if (self->link.state == BUS_OFF)
        return true;
    bool closest = satisfies(&self->asked, &self->wanted) && satisfies(has, &self->given);
    return !closest && !satisfies(has, &self->wanted);
}

bool bus_plan_review(bus_plan *self, const link_state *link, int64_t now_us, link_setup *setup)
{
    /* The kernel may have restarted it since the error frame. */
    bool was_off = self->link.state == BUS_OFF;
    bool in_error = link->state == BUS_OFF || link->state == BUS_ERROR_PASSIVE;
    self->link = *link;
    self->due_us = now_us + ROUTINE_US;
    if (!is_up(link)) {
        self->talking = false;
        self->clean_run = 0;
    }
    if (link->state == BUS_MISSING) {
        self->as_it_is = false;
        retry_later(self, now_us);
        return false;
    }
    choose_bitrate(self, now_us);
    /* Only a frame that gets through ends error-passive, so one that we cannot reset goes on. */
    bool had_fault =
        link->state == BUS_OFF || (self->talking && (was_off || (in_error && is_adjustable(self))));
    choose_mode(self, had_fault, now_us);

    *setup = self->wanted;
    if (!self->as_it_is && needs_setup(self))
        return true;
    if (link->state == BUS_DOWN || link->state == BUS_OFF)
        retry_later(self, now_us);
    else
        self->retry_us = 0;
    return false;
}

void bus_plan_applied(bus_plan *self, setup_result result, const link_state *after, int64_t now_us)
{
    self->link = *after;
    self->set_up_us = now_us;
    self->error_run = 0;
    self->as_it_is = result == SETUP_IMPOSSIBLE;
    if (result == SETUP_DONE) {
        self->asked = self->wanted;
        self->given = after->setup;
    }
    if (result != SETUP_DONE || !is_up(after) || after->state == BUS_OFF)
        retry_later(self, now_us);
}

bus_state bus_plan_state(const bus_plan *self)
{
    return is_up(&self->link) && is_searching(self) ? BUS_SEARCHING : self->link.state;
}

bool bus_plan_may_transmit(const bus_plan *self)
{
    return self->talking && is_up(&self->link) && self->link.state != BUS_OFF &&
           !self->link.setup.listen_only;
}
