#include "server/ingest/throttle.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "proto/record.pb-c.h"

enum {
    /* The pipelines take about a tenth of a second for the first. */
    PAUSE_FROM_QUEUED = 128 << 10,
    REFUSE_FROM_QUEUED = 256 << 10,
    QUEUED_PER_HALVING = 24 << 10,
    HIGHEST_LIMIT = 256 << 20,
    PAUSE_HALVINGS = 4, /* before the limit */
    PAUSED_PER_REFUSAL = 4,
};

#define MEMORY_US (10 * SECOND_US)
#define ADJUST_EVERY_US (200 * MILLISECOND_US)
#define SHORTEST_PAUSE_US (20 * MILLISECOND_US)
#define LONGEST_PAUSE_US (20 * SECOND_US)

#define EVENTS_LANE (1u << WIRE__LANE__EVENTS)
#define LIVE_LANE (1u << WIRE__LANE__LIVE)

static const struct {
    uint32_t lanes;
    unsigned head_start; /* in halvings */
    uint32_t floor;
} KINDS[TRAFFIC_KINDS] = {
    [TRAFFIC_EVENTS] = {EVENTS_LANE, 0, 256 << 10},
    [TRAFFIC_LIVE] = {LIVE_LANE, 0, 1 << 10},
    [TRAFFIC_BACKLOG] = {~(EVENTS_LANE | LIVE_LANE), 4, 0},
};

static float limit_of(traffic_kind kind, uint64_t halvings)
{
    halvings += KINDS[kind].head_start;
    return (float)MAX((uint64_t)HIGHEST_LIMIT >> MIN(halvings, 63u), KINDS[kind].floor);
}

lane_limits throttle_judge(traffic *from, size_t size, uint64_t queued, int64_t now_us)
{
    float kept = (float)MEMORY_US / (float)(MEMORY_US + MAX(now_us - from->time_us, 0));
    from->time_us = now_us;
    lane_limits limits = {0};
    for (traffic_kind kind = 0; kind < TRAFFIC_KINDS; kind++) {
        float sent = (from->bytes[kind] *= kept) + (float)size;
        if (queued < PAUSE_FROM_QUEUED)
            continue;
        uint64_t halvings = (queued - PAUSE_FROM_QUEUED) / QUEUED_PER_HALVING;
        if (kind != TRAFFIC_EVENTS && sent > limit_of(kind, halvings + PAUSE_HALVINGS))
            limits.paused |= KINDS[kind].lanes;
        if (queued >= REFUSE_FROM_QUEUED && sent > limit_of(kind, halvings))
            limits.refused |= KINDS[kind].lanes;
    }
    return limits;
}

/* What is refused crosses the air twice, so pauses grow until little is. */
static void adjust_pause(throttle *self, int64_t now_us)
{
    int64_t steps = MIN((now_us - self->adjusted_us) / ADJUST_EVERY_US, 100);
    if (steps == 0)
        return;
    if (self->refused * PAUSED_PER_REFUSAL > self->paused && steps-- > 0)
        self->pause_us += self->pause_us / 2;
    while (steps-- > 0)
        self->pause_us -= self->pause_us / 16;
    self->pause_us = CLAMP(self->pause_us, SHORTEST_PAUSE_US, LONGEST_PAUSE_US);
    self->adjusted_us = now_us;
    self->paused = self->refused = 0;
}

pause_order throttle_count(throttle *self, traffic *from, size_t size, uint32_t lanes,
                           lane_limits limits, int64_t now_us)
{
    for (traffic_kind kind = 0; kind < TRAFFIC_KINDS; kind++)
        from->bytes[kind] += lanes & KINDS[kind].lanes ? (float)size : 0;
    if (!(lanes & limits.paused))
        return (pause_order){0};
    adjust_pause(self, now_us);
    self->paused++;
    self->refused += (lanes & limits.refused) != 0;
    int64_t pause_us = MAX(self->pause_us, SHORTEST_PAUSE_US);
    pause_us = prng_between(&self->jitter, pause_us / 2, pause_us * 3 / 2);
    return (pause_order){(uint32_t)(pause_us / MILLISECOND_US), lanes & limits.paused & LIVE_LANE};
}
