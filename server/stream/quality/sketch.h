/* A sketch of many numbers, for their quantiles: a histogram with 32 buckets to each doubling.
 *
 * Merging adds counts, so it loses nothing and its order does not matter. A quantile is within 1.6%
 * of the number of that rank, and whole numbers up to 64 are exact. Sizes under 2^-24 count as 0,
 * and those over 2^64 as that.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/base/memory.h"

/* Ordered as the numbers are. */
typedef int16_t sketch_bucket;

typedef struct {
    sketch_bucket bucket;
    uint64_t count;
} sketch_bar;

/* Starts zeroed; `free(items)` ends it. */
typedef ARRAY(sketch_bar) sketch;

/* Of a finite number. */
sketch_bucket sketch_bucket_of(double number);

void sketch_add(sketch *self, sketch_bucket bucket, uint64_t count);
void sketch_merge(sketch *self, const sketch *other);

/* `share` is from 0 to 1. NAN for an empty sketch. */
double sketch_quantile(const sketch *self, double share);

/* Appends, in varints: how many bars, and each one's step from the bucket before, and count. */
void sketch_write(const sketch *self, buffer *out);
/* Merges in what was written. With a NULL `self`, only passes over it. */
bool sketch_take(sketch *self, bytes *rest);
