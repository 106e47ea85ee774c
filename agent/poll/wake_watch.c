#include "agent/poll/wake_watch.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#include <string.h>

#define LONG_AGO_US (INT64_MIN / 2)
#define TRAFFIC_GAP_US (1200 * MILLISECOND_US)
#define WAKING_US (2 * SECOND_US) /* a locked vehicle stirs for less */
#define SLEEP_US (5 * SECOND_US)
#define AFTER_WAKING_US (30 * SECOND_US)
#define AFTER_RUNNING_US (3 * MINUTE_US) /* an engine may stop at a red light */
#define CHECK_US SECOND_US
#define FIRST_PAUSE_US (15 * SECOND_US)
#define LONGEST_PAUSE_US (32 * MINUTE_US) /* longer than any vehicle takes to fall asleep */
#define MUTE_US (3 * SECOND_US)
#define ID_MEMORY_US (10 * SECOND_US)

enum { MUTE_REQUESTS = 4, IGNITION_NEWCOMERS = 4 };

wake_watch wake_watch_start(int64_t probe_period_us)
{
    return (wake_watch){.probe_period_us = probe_period_us,
                        .traffic_us = LONG_AGO_US,
                        .asked_us = LONG_AGO_US,
                        .open_until_us = LONG_AGO_US,
                        .pause_us = FIRST_PAUSE_US,
                        .mute = true};
}

/* True where this is the last of several new identifiers within a second. */
static bool note_id(recent_ids *self, const bus_frame *frame)
{
    if (frame->time_us >= self->since_us + ID_MEMORY_US) {
        memcpy(self->former, self->present, sizeof self->former);
        memset(self->present, 0, sizeof self->present);
        self->since_us = frame->time_us;
    }
    uint32_t slot = (frame->id ^ frame->id >> 11 ^ frame->id >> 22) & STANDARD_ID_MAX;
    uint64_t bit = UINT64_C(1) << slot % 64;
    bool known = (self->present[slot / 64] | self->former[slot / 64]) & bit;
    self->present[slot / 64] |= bit;
    if (known)
        return false;
    if (frame->time_us > self->first_newcomer_us + SECOND_US) {
        self->first_newcomer_us = frame->time_us;
        self->newcomers = 0;
    }
    return ++self->newcomers == IGNITION_NEWCOMERS;
}

static void open_for(wake_watch *self, int64_t now_us, int64_t duration_us)
{
    self->open_until_us = MAX(self->open_until_us, now_us + duration_us);
}

static void shorten_pause(wake_watch *self)
{
    self->pause_us = MIN(self->pause_us, FIRST_PAUSE_US);
}

bool wake_watch_traffic(wake_watch *self, const bus_frame *frame)
{
    int64_t now_us = frame->time_us;
    bool by_itself = now_us >= self->asked_us + SLEEP_US;
    if (now_us > self->traffic_us + TRAFFIC_GAP_US) {
        self->has_slept |= by_itself && now_us >= self->traffic_us + SLEEP_US;
        self->awake = false;
        self->traffic_since_us = now_us;
    }
    self->traffic_us = now_us;
    if (note_id(&self->ids, frame) && self->awake && by_itself && now_us >= self->open_until_us)
        self->open_until_us = now_us - self->pause_us; /* the next check is now */

    self->awake = now_us >= self->traffic_since_us + WAKING_US;
    if (!self->awake || !self->has_slept)
        return false;
    self->has_slept = false;
    self->unanswered = 0;
    open_for(self, now_us, AFTER_WAKING_US);
    shorten_pause(self);
    return true;
}

void wake_watch_running(wake_watch *self, int64_t now_us)
{
    shorten_pause(self);
    if (!self->mute)
        open_for(self, now_us, AFTER_RUNNING_US);
}

int64_t wake_watch_next_us(const wake_watch *self, int64_t from_us)
{
    int64_t next_us = from_us < self->open_until_us
                          ? from_us
                          : MAX(from_us, self->open_until_us + self->pause_us);
    bool is_awake = self->awake && next_us <= self->traffic_us + TRAFFIC_GAP_US;
    return is_awake || self->probe_period_us ? next_us : INT64_MAX;
}

void wake_watch_asked(wake_watch *self, int64_t now_us)
{
    self->asked_us = now_us;
    if (now_us < self->open_until_us)
        return;
    open_for(self, now_us, CHECK_US);
    self->pause_us =
        self->probe_period_us ? self->probe_period_us : MIN(2 * self->pause_us, LONGEST_PAUSE_US);
}

void wake_watch_answered(wake_watch *self, int64_t now_us)
{
    if (self->mute)
        open_for(self, now_us, AFTER_WAKING_US);
    self->mute = false;
    self->unanswered = 0;
}

bool wake_watch_unanswered(wake_watch *self, int64_t now_us)
{
    if (self->unanswered++ == 0)
        self->unanswered_since_us = now_us;
    if (self->unanswered < MUTE_REQUESTS || now_us < self->unanswered_since_us + MUTE_US)
        return false;
    self->mute = true;
    self->unanswered = 0;
    self->open_until_us = MIN(self->open_until_us, now_us);
    return true;
}
