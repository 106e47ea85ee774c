#include "server/ingest/rush.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "proto/record.pb-c.h"

enum {
    FULL_DATAGRAM = 900,
    MANY_SENDERS = 24, /* in a second */
    /* The pipelines take about one round of ingest for the first. */
    PAUSE_FROM_QUEUED = 16 << 10,
    REFUSE_FROM_QUEUED = 40 << 10,
};

/* Each turn brings a datagram, whatever the queue; those who find it short go on. */
#define TURN_EVERY_US (4 * MILLISECOND_US)
#define LONGEST_PAUSE_US MINUTE_US /* that a vehicle obeys */
#define AFTERMATH_US SECOND_US

#define EVENTS_LANE (1u << WIRE__LANE__EVENTS)
#define LIVE_LANE (1u << WIRE__LANE__LIVE)

uint32_t rush_bulk_lanes(size_t size)
{
    return size >= FULL_DATAGRAM ? ~EVENTS_LANE : ~(EVENTS_LANE | LIVE_LANE);
}

uint32_t rush_judge(const rush *self, size_t size, uint64_t queued, int64_t now_us)
{
    return now_us < self->ends_us && queued >= REFUSE_FROM_QUEUED ? rush_bulk_lanes(size) : 0;
}

static void count_sender(rush *self, rush_place *from, int64_t now_us)
{
    if (now_us - self->counting_since_us >= SECOND_US) {
        self->counting_since_us = now_us;
        self->senders = 0;
    }
    self->senders += from->sent_us < self->counting_since_us;
    from->sent_us = now_us;
}

static int64_t take_turn(rush *self, int64_t now_us)
{
    int64_t turn_us = MAX(self->last_turn_us, now_us) + TURN_EVERY_US;
    if (turn_us > now_us + LONGEST_PAUSE_US)
        return now_us + prng_between(&self->jitter, LONGEST_PAUSE_US / 4, LONGEST_PAUSE_US);
    return self->last_turn_us = turn_us;
}

pause_order rush_count(rush *self, rush_place *from, uint32_t bulk_lanes, uint64_t queued,
                       int64_t now_us)
{
    count_sender(self, from, now_us);
    if (queued < PAUSE_FROM_QUEUED || (now_us >= self->ends_us && self->senders < MANY_SENDERS))
        return (pause_order){0};
    if (from->turn_us <= now_us) /* else this one was on its way already */
        from->turn_us = take_turn(self, now_us);
    self->ends_us = self->last_turn_us + AFTERMATH_US;
    bool is_for_live = bulk_lanes & LIVE_LANE;
    self->live_ends_us = is_for_live ? self->ends_us : self->live_ends_us;
    return (pause_order){(uint32_t)MAX((from->turn_us - now_us) / MILLISECOND_US, 1), is_for_live};
}

pause_order rush_greet(const rush *self, int64_t now_us)
{
    return (pause_order){now_us < self->ends_us, now_us < self->live_ends_us};
}
