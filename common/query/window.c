/* A sliding window is the tail of the block before plus the head of the current one. When a block
 * ends, each of its slots becomes the total from itself to that end. So nothing is ever subtracted
 * from a running sum, whose rounding would remember values that have long left.
 */
#include "common/query/window.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#include <math.h>

static bool measures_change(const window_spec *spec)
{
    return spec->kind == WINDOW_DELTA || spec->kind == WINDOW_RATE;
}

static int64_t slot_length_us(const window_spec *spec)
{
    return (spec->length_us + WINDOW_SLOTS - 1) / WINDOW_SLOTS;
}

int64_t window_reach_us(const window_spec *spec, int64_t max_age_us)
{
    return spec->length_us + (spec->is_tumbling ? spec->length_us : slot_length_us(spec)) +
           (measures_change(spec) ? max_age_us : 0);
}

void query_window_free(query_window *self, const window_spec *spec)
{
    if (!spec->is_tumbling)
        free(self->ring);
}

static inline window_slot combine(window_kind kind, window_slot older, window_slot newer)
{
    if (older.count == 0 || newer.count == 0)
        return older.count == 0 ? newer : older;
    newer.count += older.count;
    if (kind == WINDOW_AVG)
        newer.value += older.value;
    else if (kind == WINDOW_MIN)
        newer.value = MIN(newer.value, older.value);
    else if (kind == WINDOW_MAX)
        newer.value = MAX(newer.value, older.value);
    return newer;
}

static inline double result_of(window_kind kind, window_slot all, const window_slot *base)
{
    if (kind == WINDOW_COUNT)
        return all.count;
    if (all.count == 0)
        return NAN;
    if (kind == WINDOW_AVG)
        return all.value / all.count;
    if (kind == WINDOW_MIN || kind == WINDOW_MAX)
        return all.value;
    if (base->count == 0)
        return NAN;
    double change = all.value - base->value;
    return kind == WINDOW_DELTA ? change
                                : change * SECOND_US / (double)(all.time_us - base->time_us);
}

static void forget_old_base(query_window *self, int64_t oldest_us)
{
    if (self->base.time_us < oldest_us)
        self->base.count = 0;
}

static void open_block(query_window *self, const window_spec *spec, int64_t now_us)
{
    self->has_started = true;
    self->block_end_us = time_floor(now_us, spec->length_us) + spec->length_us;
    self->block = (window_slot){0};
}

static double tumble(query_window *self, const window_spec *spec, window_slot next,
                     int64_t max_age_us)
{
    if (!self->has_started || next.time_us >= self->block_end_us) {
        bool follows = self->has_started && next.time_us < self->block_end_us + spec->length_us;
        self->finished =
            result_of(spec->kind, follows ? self->block : (window_slot){0}, &self->base);
        if (self->block.count > 0)
            self->base = self->block;
        open_block(self, spec, next.time_us);
        forget_old_base(self, self->block_end_us - spec->length_us - max_age_us);
    }
    self->block = combine(spec->kind, self->block, next);
    return self->finished;
}

static inline window_slot *slot_at(const query_window *self, unsigned index)
{
    return &self->ring[(self->first + index) & (self->capacity - 1u)];
}

static void grow(query_window *self)
{
    uint16_t capacity = self->capacity ? (uint16_t)(2 * self->capacity) : 4;
    window_slot *ring = memory_new(capacity, sizeof *ring);
    for (unsigned i = 0; i < self->count; i++)
        ring[i] = *slot_at(self, i);
    free(self->ring);
    self->ring = ring;
    self->capacity = capacity;
    self->first = 0;
}

static bool shares_slot(const query_window *self, const window_spec *spec, int64_t last_us,
                        int64_t now_us)
{
    if ((now_us - last_us - 1) >= spec->length_us / WINDOW_SLOTS)
        return false;
    int64_t start_us = self->block_end_us - spec->length_us, slot_us = slot_length_us(spec);
    return last_us >= start_us && (last_us - start_us) / slot_us == (now_us - start_us) / slot_us;
}

static void add_to_ring(query_window *self, const window_spec *spec, window_slot next)
{
    self->block = combine(spec->kind, self->block, next);
    window_slot *last = self->count ? slot_at(self, self->count - 1u) : NULL;
    if (last && shares_slot(self, spec, last->time_us, next.time_us)) {
        *last = combine(spec->kind, *last, next);
        return;
    }
    if (self->count == self->capacity)
        grow(self);
    *slot_at(self, self->count++) = next;
}

static void total_tails(query_window *self, window_kind kind)
{
    for (unsigned i = self->count; i > 1; i--) {
        window_slot *older = slot_at(self, i - 2);
        window_slot tail = combine(kind, *older, *slot_at(self, i - 1));
        older->value = tail.value;
        older->count = tail.count;
    }
}

static double slide(query_window *self, const window_spec *spec, window_slot next,
                    int64_t max_age_us)
{
    int64_t start_us = next.time_us - spec->length_us;
    for (; self->count > 0 && slot_at(self, 0)->time_us <= start_us; self->count--) {
        self->base = *slot_at(self, 0);
        self->first = (uint16_t)((self->first + 1u) & (self->capacity - 1u));
    }
    if (!self->has_started || next.time_us >= self->block_end_us) {
        if (!measures_change(spec))
            total_tails(self, spec->kind);
        open_block(self, spec, next.time_us);
    }
    if (next.count > 0)
        add_to_ring(self, spec, next);
    if (self->count == 0)
        return result_of(spec->kind, (window_slot){0}, &self->base);
    if (measures_change(spec)) {
        forget_old_base(self, start_us - max_age_us);
        return result_of(spec->kind, *slot_at(self, self->count - 1u), &self->base);
    }
    const window_slot *oldest = slot_at(self, 0);
    bool has_tail = oldest->time_us < self->block_end_us - spec->length_us;
    return result_of(spec->kind, has_tail ? combine(spec->kind, *oldest, self->block) : self->block,
                     &self->base);
}

double query_window_step(query_window *self, const window_spec *spec, int64_t now_us, double value,
                         int64_t max_age_us)
{
    window_slot next = {now_us, value, isfinite(value) ? 1 : 0};
    return spec->is_tumbling ? tumble(self, spec, next, max_age_us)
                             : slide(self, spec, next, max_age_us);
}
