#include "server/stream/quality/sketch.h"

#include "server/stream/value.h"

#include <math.h>
#include <string.h>

/* A bucket is a double's exponent and the top of its mantissa, counted from the smallest. */
enum {
    KEPT_BITS = 5,
    DROPPED_BITS = 52 - KEPT_BITS,
    EXPONENT_BIAS = 1023,
    SMALLEST = (EXPONENT_BIAS - 24) << KEPT_BITS,
    LARGEST = (EXPONENT_BIAS + 64) << KEPT_BITS,
};

sketch_bucket sketch_bucket_of(double number)
{
    uint64_t half_step = UINT64_C(1) << (DROPPED_BITS - 1);
    int top = (int)((double_bits(fabs(number)) + half_step) >> DROPPED_BITS);
    int size = CLAMP(top, SMALLEST, LARGEST) - SMALLEST;
    return (sketch_bucket)(number < 0 ? -size : size);
}

static double number_of(sketch_bucket bucket)
{
    double size = double_of_bits((uint64_t)(abs(bucket) + SMALLEST) << DROPPED_BITS);
    return bucket == 0 ? 0 : copysign(size, bucket);
}

/* Searches from `low` on, and gives the bar's index. */
static size_t add_from(sketch *self, size_t low, sketch_bucket bucket, uint64_t count)
{
    for (size_t high = self->count; low < high && self->items[low].bucket < bucket;) {
        size_t middle = (low + high) / 2;
        if (self->items[middle].bucket < bucket)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == self->count || self->items[low].bucket != bucket) {
        array_reserve(self, self->count + 1);
        memmove(self->items + low + 1, self->items + low,
                (self->count++ - low) * sizeof *self->items);
        self->items[low] = (sketch_bar){bucket};
    }
    self->items[low].count += count;
    return low;
}

void sketch_add(sketch *self, sketch_bucket bucket, uint64_t count)
{
    add_from(self, 0, bucket, count);
}

void sketch_merge(sketch *self, const sketch *other)
{
    for (size_t i = 0, next = 0; i < other->count; i++)
        next = add_from(self, next, other->items[i].bucket, other->items[i].count) + 1;
}

double sketch_quantile(const sketch *self, double share)
{
    uint64_t total = 0, passed = 0;
    for (size_t i = 0; i < self->count; i++)
        total += self->items[i].count;
    for (size_t i = 0; i < self->count; i++) {
        passed += self->items[i].count;
        if ((double)passed >= share * (double)total)
            return number_of(self->items[i].bucket);
    }
    return NAN;
}

void sketch_write(const sketch *self, buffer *out)
{
    buffer_append_varint(out, self->count);
    int before = SMALLEST - LARGEST - 1;
    for (size_t i = 0; i < self->count; before = self->items[i++].bucket) {
        buffer_append_varint(out, (uint64_t)(self->items[i].bucket - before));
        buffer_append_varint(out, self->items[i].count);
    }
}

bool sketch_take(sketch *self, bytes *rest)
{
    uint64_t bars, step, count;
    if (!bytes_take_varint(rest, &bars))
        return false;
    int bucket = SMALLEST - LARGEST - 1;
    for (size_t next = 0; bars > 0; bars--) {
        if (!bytes_take_varint(rest, &step) || !bytes_take_varint(rest, &count) || step == 0 ||
            step > (uint64_t)(LARGEST - SMALLEST - bucket))
            return false;
        bucket += (int)step;
        if (self)
            next = add_from(self, next, (sketch_bucket)bucket, count) + 1;
    }
    return true;
}
