#include "server/apps/fuel/gauge.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#include <math.h>
#include <string.h>

#define SLOT_US (10 * SECOND_US)
#define SLOSH_PCT 0.9F

enum { MOST_SLOTS_PER_READING = 2 };

static double median(const float *values, int count)
{
    float sorted[GAUGE_SLOTS] = {0};
    for (int i = 0; i < count; i++) {
        int place = i;
        for (; place > 0 && sorted[place - 1] > values[i]; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = values[i];
    }
    return (sorted[count / 2] + (double)sorted[(count - 1) / 2]) / 2;
}

void gauge_add(gauge *self, double level)
{
    memmove(self->recent + 1, self->recent, sizeof self->recent - sizeof *self->recent);
    self->recent[0] = (float)level;
    self->recent_count = (uint8_t)MIN(self->recent_count + 1, GAUGE_RECENT);
}

double gauge_recent(const gauge *self, int count)
{
    return median(self->recent, MIN(count, self->recent_count));
}

bool gauge_sloshes(const gauge *self)
{
    bool rose = false, fell = false;
    for (int i = 1; i < self->recent_count; i++) {
        rose |= self->recent[i - 1] - self->recent[i] > SLOSH_PCT;
        fell |= self->recent[i] - self->recent[i - 1] > SLOSH_PCT;
    }
    return rose && fell;
}

bool gauge_drive(gauge *self, int64_t time_us, int64_t interval_us)
{
    int64_t slot_us = time_floor(time_us, SLOT_US);
    bool completes = self->slot_fill > 0 && slot_us != self->slot_us;
    int64_t copies = completes ? CLAMP(interval_us / SLOT_US, 1, MOST_SLOTS_PER_READING) : 0;
    for (; copies > 0; copies--) {
        memmove(self->slots + 1, self->slots, sizeof self->slots - sizeof *self->slots);
        self->slots[0] = (uint16_t)MIN(lround(10.0 * self->slot_sum / self->slot_fill), UINT16_MAX);
        self->slot_count = (uint8_t)MIN(self->slot_count + 1, GAUGE_SLOTS);
    }
    if (completes) {
        self->slot_sum = 0;
        self->slot_fill = 0;
    }
    self->slot_us = slot_us;
    self->slot_sum += self->recent[0];
    self->slot_fill++;
    return completes;
}

double gauge_driving(const gauge *self)
{
    float levels[GAUGE_SLOTS] = {0};
    for (int i = 0; i < self->slot_count; i++)
        levels[i] = (float)self->slots[i] / 10;
    return median(levels, self->slot_count);
}

void gauge_forget_driving(gauge *self)
{
    memset(self->slots, 0, sizeof self->slots);
    self->slot_sum = 0;
    self->slot_count = self->slot_fill = 0;
}
