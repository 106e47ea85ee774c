#include "common/driving/inertia.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#include <math.h>
#include <string.h>

#define SLOT_US (250 * MILLISECOND_US)
#define BLOCK_US (8 * SECOND_US)
#define LEAST_GRAVITY_MPS2 7.0
#define ALIKE_MPS2 1.0
#define LEAST_BIAS_MPS2 0.3 /* less is as likely what remains of the driving */
#define LARGEST_MPS2 320.0

enum { SLOTS_PER_SECOND = 4, LONGEST_HOLD_SLOTS = 5, SHOCK_SLOTS = 2 };

typedef struct {
    double mps2[INERTIA_AXES];
} vector;

static vector unpack(packed_vector packed)
{
    return (vector){{packed.cmps2[0] / 100.0, packed.cmps2[1] / 100.0, packed.cmps2[2] / 100.0}};
}

static int16_t pack(double value_mps2)
{
    return (int16_t)lround(100 * value_mps2);
}

static double dot(vector a, vector b)
{
    return a.mps2[0] * b.mps2[0] + a.mps2[1] * b.mps2[1] + a.mps2[2] * b.mps2[2];
}

static double length(vector a)
{
    return sqrt(dot(a, a));
}

static vector add_scaled(vector a, double factor, vector b)
{
    for (int axis = 0; axis < INERTIA_AXES; axis++)
        a.mps2[axis] += factor * b.mps2[axis];
    return a;
}

/* Where the sensor leaves gravity out, nothing shows which way is up, and all three axes count. */
static vector horizontal(const inertia *self, vector change)
{
    vector up = unpack(self->rest);
    bool has_gravity = dot(up, up) >= LEAST_GRAVITY_MPS2 * LEAST_GRAVITY_MPS2;
    return has_gravity ? add_scaled(change, -dot(change, up) / dot(up, up), up) : change;
}

static vector mean_push(const inertia *self, int newest, int count)
{
    vector sum = add_scaled((vector){0}, -1, unpack(self->rest));
    for (int i = newest; i < newest + count; i++)
        sum = add_scaled(sum, 1.0 / count, unpack(self->slots[i]));
    return horizontal(self, sum);
}

static void push_front(packed_vector *items, uint8_t *count, size_t capacity, packed_vector item)
{
    memmove(items + 1, items, (capacity - 1) * sizeof *items);
    items[0] = item;
    *count = (uint8_t)MIN(*count + 1u, capacity);
}

static double distance(packed_vector a, packed_vector b)
{
    return length(add_scaled(unpack(a), -1, unpack(b)));
}

static packed_vector most_typical_block(const inertia *self)
{
    packed_vector typical = self->blocks[0];
    double least = INFINITY;
    for (int i = 0; i < self->block_count; i++) {
        double spread = 0;
        for (int other = 0; other < self->block_count; other++)
            spread += distance(self->blocks[i], self->blocks[other]);
        if (spread <= least) {
            least = spread;
            typical = self->blocks[i];
        }
    }
    return typical;
}

/* Any one block holds some driving, which averages out over those that are like it. */
static void find_rest(inertia *self)
{
    packed_vector typical = most_typical_block(self);
    vector sum = {0};
    int count = 0;
    for (int i = 0; i < self->block_count; i++) {
        if (distance(self->blocks[i], typical) > ALIKE_MPS2)
            continue;
        sum = add_scaled(sum, 1, unpack(self->blocks[i]));
        count++;
    }
    bool is_zeroed = length(sum) <= LEAST_BIAS_MPS2 * count;
    for (int axis = 0; axis < INERTIA_AXES; axis++)
        self->rest.cmps2[axis] = pack(is_zeroed ? 0 : sum.mps2[axis] / count);
}

static void close_block(inertia *self)
{
    packed_vector mean;
    for (int axis = 0; axis < INERTIA_AXES; axis++)
        mean.cmps2[axis] = pack(self->block_sum[axis] / (double)self->block_fill);
    memset(self->block_sum, 0, sizeof self->block_sum);
    self->block_fill = 0;
    push_front(self->blocks, &self->block_count, INERTIA_BLOCKS, mean);
    find_rest(self);
}

static void find_swing(const inertia *self, vector now, push *out)
{
    double strongest = 0;
    for (int age = 1; age + SLOTS_PER_SECOND <= self->slot_count; age++) {
        vector before = mean_push(self, age, SLOTS_PER_SECOND);
        if (-dot(now, before) <= strongest)
            continue;
        strongest = -dot(now, before);
        out->swing_mps2 = sqrt(strongest);
        out->swing_peak_mps2 = MAX(out->mean_mps2, length(before));
        out->swing_us = out->time_us - age * SLOT_US / 2;
    }
}

static void measure(const inertia *self, int64_t end_us, push *out)
{
    *out = (push){.time_us = end_us - SECOND_US / 2, .shock_us = self->slot_us};
    if (self->slot_count < SLOTS_PER_SECOND || self->block_count == 0)
        return;
    vector now = mean_push(self, 0, SLOTS_PER_SECOND);
    out->mean_mps2 = length(now);
    find_swing(self, now, out);
    vector farthest = {{self->farthest[0], self->farthest[1], self->farthest[2]}};
    out->shock_mps2 = length(horizontal(self, farthest));
    vector added =
        add_scaled(mean_push(self, 0, SHOCK_SLOTS), -1, mean_push(self, SHOCK_SLOTS, SHOCK_SLOTS));
    out->shock_mps = length(added) * SHOCK_SLOTS / SLOTS_PER_SECOND;
}

/* A slow sensor's value holds until its next; a longer silence starts the ring afresh. */
static void close_slot(inertia *self, int64_t next_us, push *out)
{
    packed_vector mean = self->slots[0];
    for (int axis = 0; axis < INERTIA_AXES; axis++)
        if (self->count[axis] > 0)
            mean.cmps2[axis] = pack(self->sum[axis] / (double)self->count[axis]);
    int64_t span = (next_us - self->slot_us) / SLOT_US;
    int64_t held = span <= LONGEST_HOLD_SLOTS ? span : 1;
    for (int64_t i = 0; i < held; i++) {
        push_front(self->slots, &self->slot_count, INERTIA_SLOTS, mean);
        for (int axis = 0; axis < INERTIA_AXES; axis++)
            self->block_sum[axis] += (float)unpack(mean).mps2[axis];
        self->block_fill++;
    }
    if (self->block_count == 0
            ? self->block_fill >= SLOTS_PER_SECOND
            : time_floor(next_us, BLOCK_US) != time_floor(self->slot_us, BLOCK_US))
        close_block(self);
    measure(self, self->slot_us + held * SLOT_US, out);
    if (held < span)
        self->slot_count = 0;
    memset(self->sum, 0, sizeof self->sum);
    memset(self->farthest, 0, sizeof self->farthest);
    memset(self->count, 0, sizeof self->count);
}

bool inertia_take(inertia *self, int64_t time_us, int axis, double value_mps2, push *out)
{
    int64_t slot_us = time_floor(time_us, SLOT_US);
    bool ends_slot = self->has_slot && slot_us > self->slot_us;
    if (ends_slot)
        close_slot(self, slot_us, out);
    if (ends_slot || !self->has_slot)
        self->slot_us = slot_us;
    self->has_slot = true;
    if (self->count[axis] == UINT16_MAX)
        return ends_slot;
    value_mps2 = CLAMP(value_mps2, -LARGEST_MPS2, LARGEST_MPS2);
    self->sum[axis] += (float)value_mps2;
    self->count[axis]++;
    float change = (float)(value_mps2 - self->rest.cmps2[axis] / 100.0);
    if (fabsf(change) > fabsf(self->farthest[axis]))
        self->farthest[axis] = change;
    return ends_slot;
}
