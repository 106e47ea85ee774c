#include "server/stream/repair/repairer.h"

#include "server/stream/repair/fill.h"

#include <math.h>
#include <string.h>

_Static_assert(2 * LESSON_US < CLEAN_MEMORY_US, "a habit must fit repair's memory");

/* Over less, the noise of two fixes says more than the distance between them. */
#define SHORTEST_SPEED_LEG_US (4 * SECOND_US)

void repairer_free(repairer *self)
{
    free(self->pending.items);
}

static bool find_leg(repairer *self, const gap *hole, leg *found)
{
    int64_t length_us = hole->to_us - hole->from_us;
    bool is_speed = hole->role == ROLE_SPEED || hole->role == ROLE_GNSS_SPEED;
    if (hole->due_us == hole->to_us ||
        !(hole->role <= ROLE_LON || (is_speed && length_us >= SHORTEST_SPEED_LEG_US)))
        return false;
    witnesses *others = &self->state.cleaner.witnesses;
    for (signal_role role = ROLE_LAT; role <= ROLE_HEADING; role++) {
        witness_rely_on(others, role, hole->due_us);
        others->is_upset |= others->of[role].count && others->of[role].last.time_us > hole->due_us;
    }
    leg_query query = {hole->from_us, hole->to_us,
                       is_speed ? MIN(length_us / 8, SECOND_US) : 100 * MILLISECOND_US, length_us};
    return route_find_leg(&self->state.route, &query, found);
}

static void drop_done(repairer *self)
{
    size_t done = 0;
    while (done < self->pending.count && self->pending.items[done].beat_us == 0)
        done++;
    self->state.first_ticket += (uint32_t)done;
    self->pending.count -= done;
    memmove(self->pending.items, self->pending.items + done, self->pending.count * sizeof(gap));
    self->searched = 0;
    self->next_due_us = INT64_MAX;
    for (size_t i = 0; i < self->pending.count; i++)
        if (self->pending.items[i].beat_us > 0)
            self->next_due_us = MIN(self->next_due_us, self->pending.items[i].due_us);
    if (self->pending.count == 0) {
        free(self->pending.items);
        memset(&self->pending, 0, sizeof self->pending);
    }
}

bool repairer_fill(repairer *self, int64_t time_us, gap *done, sample_list *filled)
{
    if (self->pending.count == 0 || time_us <= self->next_due_us)
        return false;
    while (self->searched < self->pending.count) {
        gap *hole = &self->pending.items[self->searched++];
        if (hole->beat_us == 0 || time_us <= hole->due_us)
            continue;
        leg travelled;
        fill_gap(hole, find_leg(self, hole, &travelled) ? &travelled : NULL, filled);
        *done = *hole;
        hole->beat_us = 0;
        return true;
    }
    drop_done(self);
    return false;
}

void repairer_judge(repairer *self, instant *now)
{
    if (now->roles == 0)
        return;
    cleaner_judge(&self->state.cleaner, now);
    route_take(&self->state.route, &self->state.cleaner.witnesses, now);
}

static void give_slope(repairer *self, const repair_track *along, const sample *next, double value)
{
    track_repair *state = along->state;
    int64_t interval_us = next->time_us - state->gaps.last_us;
    if (interval_us == 0)
        return;
    bool is_awaited = interval_us <= state->awaits_us;
    state->awaits_us = 0;
    if (!is_awaited || next->quality == QUALITY_INVALID)
        return;
    uint32_t index = state->ticket - self->state.first_ticket;
    gap *hole = index < self->pending.count ? &self->pending.items[index] : NULL;
    if (hole && hole->beat_us > 0 && hole->track == along->name)
        hole->arriving = gap_slope(hole->kind, hole->to, value, interval_us);
    else
        self->state.cleaner.witnesses.is_upset = true;
}

static double trend_s_of(const habit *learned, const gap *hole)
{
    if (hole->role == ROLE_RPM) /* a change of gear ends its trend without notice */
        return 0;
    bool is_place = hole->kind == SIGNAL_LATITUDE || hole->kind == SIGNAL_LONGITUDE;
    bool is_speed = hole->role == ROLE_SPEED || hole->role == ROLE_GNSS_SPEED;
    double persistence = habit_persistence(learned, is_place ? 0.9 : is_speed ? 0.5 : 0);
    /* A slight one may be chance, unless mass stands behind it, and a line then does better. */
    if (persistence < (is_place || is_speed ? 0.2 : 0.45))
        return 0;
    return -(double)hole->beat_us / SECOND_US / log(persistence);
}

static void add_pending(repairer *self, const repair_track *along, gap *found)
{
    track_repair *state = along->state;
    found->track = along->name;
    found->role = along->role;
    found->trend_s = trend_s_of(&state->habit, found);
    state->awaits_us = (uint32_t)(found->due_us - found->to_us);
    state->ticket = self->state.first_ticket + (uint32_t)self->pending.count;
    self->next_due_us = self->pending.count ? MIN(self->next_due_us, found->due_us) : found->due_us;
    array_push(&self->pending, *found);
}

/* It learns from flawed samples too, or its memory would add to cleaning's. */
static void learn(track_repair *state, const signal_def *signal, const sample *item, double value)
{
    int64_t interval_us = item->time_us - state->seen_us;
    state->seen_us = item->time_us;
    if (signal->kind == SIGNAL_STATE || signal->kind == SIGNAL_COUNTER)
        return;
    bool is_near = interval_us > 0 && interval_us <= 30 * SECOND_US;
    bool follows = is_near && interval_us <= 2 * (int64_t)state->seen_interval_us;
    state->seen_interval_us = is_near ? (uint32_t)interval_us : 0;
    habit_learn(&state->habit, item->time_us, item->quality == QUALITY_INVALID ? NAN : value,
                follows, kind_wraps(signal->kind));
}

void repairer_take(repairer *self, const repair_track *along, const instant *now, int64_t limit_us,
                   sample *item)
{
    track_repair *state = along->state;
    double value = signal_value(along->signal, item->raw);
    if (along->role != ROLE_OTHER && item->quality == QUALITY_MEASURED && now->flaws[along->role]) {
        item->quality = QUALITY_OUTLIER;
        item->flaw = now->flaws[along->role];
        /* A parked vehicle has missed nothing, and each filling would rerun its applications. */
        state->gaps.has_last &= item->flaw != FLAW_DRIFT;
    } else {
        gap found;
        if (state->awaits_us > 0)
            give_slope(self, along, item, value);
        if (gap_find(&state->gaps, along->signal, item, value, limit_us, &found))
            add_pending(self, along, &found);
    }
    learn(state, along->signal, item, value);
}

void repairer_cancel(repairer *self, uint64_t track_name, int64_t time_us)
{
    for (size_t i = 0; i < self->pending.count; i++) {
        gap *hole = &self->pending.items[i];
        if (hole->track == track_name && time_us > hole->from_us && time_us < hole->to_us)
            hole->beat_us = 0;
    }
}

bool repairer_was_upset(repairer *self)
{
    bool was_upset = self->state.cleaner.witnesses.is_upset;
    self->state.cleaner.witnesses.is_upset = false;
    return was_upset;
}
