#include "server/stream/repair/witness.h"

#include <math.h>

static slot_sum *slot_at(witnesses *self, signal_role role, int64_t time_us, uint32_t *number)
{
    int64_t slot = time_floor(time_us, WITNESS_SLOT_US) / WITNESS_SLOT_US;
    *number = (uint32_t)slot;
    return &self->speeds[role == ROLE_GNSS_SPEED][(slot % KEPT_SLOTS + KEPT_SLOTS) % KEPT_SLOTS];
}

static void add_speed(witnesses *self, signal_role role, const witnessed *next)
{
    uint32_t number;
    slot_sum *slot = slot_at(self, role, next->time_us, &number);
    if (slot->number != number)
        *slot = (slot_sum){number};
    slot->count++;
    slot->sum += (float)MIN(fabs(next->value), 1e6);
}

void witnesses_take(witnesses *self, instant *now)
{
    for (signal_role role = 0; role < ROLE_OTHER; role++) {
        witness *of = &self->of[role];
        if (!instant_has(now, role))
            continue;
        self->is_upset |= of->was_consulted && now->time_us <= of->consulted_us;
        if (of->count > 0 && now->time_us <= of->last.time_us) {
            self->is_upset = true;
            now->roles &= ~(1u << role);
            continue;
        }
        bool is_same = of->count > 0 && now->values[role] == of->last.value &&
                       now->time_us - of->last.time_us <= MINUTE_US;
        of->before = of->last;
        of->last = (witnessed){now->time_us, is_same ? of->before.since_us : now->time_us,
                               now->values[role]};
        of->count = of->count ? 2 : 1;
        if (role == ROLE_SPEED || role == ROLE_GNSS_SPEED)
            add_speed(self, role, &of->last);
    }
}

void witness_rely_on(witnesses *self, signal_role role, int64_t time_us)
{
    witness *of = &self->of[role];
    of->consulted_us = of->was_consulted ? MAX(of->consulted_us, time_us) : time_us;
    of->was_consulted = true;
}

const witnessed *witness_peek(witnesses *self, signal_role role, int64_t time_us, int64_t fresh_us)
{
    const witness *of = &self->of[role];
    bool is_ahead = of->last.time_us > time_us;
    const witnessed *found = is_ahead ? &of->before : &of->last;
    if (of->count <= is_ahead)
        return NULL;
    self->is_upset |= found->time_us > time_us;
    return time_us - found->time_us <= fresh_us ? found : NULL;
}

const witnessed *witness_ask(witnesses *self, signal_role role, int64_t time_us, int64_t fresh_us)
{
    witness_rely_on(self, role, time_us);
    return witness_peek(self, role, time_us, fresh_us);
}

bool witness_speeds(witnesses *self, signal_role role, int64_t time_us, speed_range *range)
{
    int64_t start_us = witness_slots_start(time_us);
    witness_rely_on(self, role, start_us + WITNESS_SLOTS * WITNESS_SLOT_US - 1);
    const witness *of = &self->of[role];
    self->is_upset |= of->count > 0 && of->last.time_us >= start_us + KEPT_SLOTS * WITNESS_SLOT_US;
    *range = (speed_range){INFINITY, 0};
    for (int i = 0; i < WITNESS_SLOTS; i++) {
        uint32_t number;
        const slot_sum *slot = slot_at(self, role, start_us + i * WITNESS_SLOT_US, &number);
        if (slot->number != number || slot->count == 0)
            return false;
        double mean = (double)slot->sum / slot->count;
        *range = (speed_range){MIN(range->lowest, mean), MAX(range->highest, mean)};
    }
    return true;
}
