#include "server/stream/pipeline/patience.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#include <stdbool.h>

enum { ENOUGH_STRAGGLERS = 4 };

#define MARGIN_US (200 * MILLISECOND_US)

void patience_note(patience *self, overtakings *lane, uint64_t number, uint64_t highest,
                   int64_t now_us, int64_t limit_us)
{
    if (number > highest + 1) {
        lane->next = (uint8_t)((lane->next + 1) % OVERTAKINGS);
        lane->runs[lane->next].first = highest + 1;
        lane->runs[lane->next].last = number - 1;
        lane->runs[lane->next].since_us = now_us;
    }
    for (size_t i = 0; number < highest && i < OVERTAKINGS; i++) {
        if (number < lane->runs[i].first || number > lane->runs[i].last)
            continue;
        int64_t delay_us = now_us - lane->runs[i].since_us;
        bool is_in_time = delay_us > 0 && delay_us <= limit_us;
        self->delays_ms[self->count++ % PATIENCE_STRAGGLERS] =
            is_in_time ? (uint32_t)(delay_us / MILLISECOND_US) : 0;
        if (!is_in_time) /* one outage says one thing, however many records it held up */
            lane->runs[i].last = 0;
    }
}

int64_t patience_wait_us(const patience *self, int64_t limit_us)
{
    if (self->count < ENOUGH_STRAGGLERS)
        return limit_us;
    uint32_t slowest_ms = 0;
    for (size_t i = 0; i < PATIENCE_STRAGGLERS; i++)
        slowest_ms = MAX(slowest_ms, self->delays_ms[i]);
    return MIN(limit_us, slowest_ms * MILLISECOND_US * 3 / 2 + MARGIN_US);
}
