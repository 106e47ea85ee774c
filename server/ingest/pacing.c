#include "server/ingest/pacing.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

enum {
    RECEIVED_PER_LOSS = 19,
    HOLD_BACKLOG_STRAIN = 2,
    SLOW_FLUSH_STRAIN = 5,
    DEFER_STRAIN = 8,
    MAX_STRAIN = 12,
    SLOW_FLUSH_MS = 10000,
};
#define RETRY_COMMIT_US (2 * SECOND_US)
#define TOLERATED_LAG_US (500 * MILLISECOND_US)
/* Pipelines that gain this much in a second, as in a replay, need no help. */
#define BRISK_GAIN_US (500 * MILLISECOND_US)

void pacer_observe(pacer *self, uint64_t received, uint64_t lost, server_load load, int64_t now_us)
{
    self->lacks_room = load.lacks_room;
    if (now_us < self->second_ends_us)
        return;
    bool is_losing = (lost - self->lost) * RECEIVED_PER_LOSS > received - self->received;
    bool lags = load.lag_us > MAX(TOLERATED_LAG_US, self->lag_us - BRISK_GAIN_US);
    self->strain = CLAMP(self->strain + (is_losing || lags ? 1 : -1), 0, MAX_STRAIN);
    /* Catching up costs more than keeping up, so the applications wait until all is calm. */
    self->defers_applications = self->strain >= (self->defers_applications ? 1 : DEFER_STRAIN);
    self->lag_us = load.lag_us;
    self->received = received;
    self->lost = lost;
    self->second_ends_us = now_us + SECOND_US;
}

void pacer_commit_failed(pacer *self, int64_t now_us)
{
    self->failing_until_us = now_us + RETRY_COMMIT_US;
}

pacing pacer_advice(const pacer *self, int64_t now_us)
{
    if (self->lacks_room || now_us < self->failing_until_us)
        return (pacing){.hold_all = true};
    return (pacing){
        .hold_backlog = self->strain >= HOLD_BACKLOG_STRAIN,
        .min_flush_ms = self->strain >= SLOW_FLUSH_STRAIN ? SLOW_FLUSH_MS : 0,
    };
}
