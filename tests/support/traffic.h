/* Seeded CAN traffic, the same on every architecture. */
#pragma once

#include "common/base/random.h"
#include "common/record/chain_reader.h"

typedef struct {
    unsigned senders; /* each has an id, a period, a counter and a slowly changing value */
    int64_t tick_us, jitter_us;
    unsigned odd_percent; /* of the frames have random times, ids, flags, lengths and bytes */
    bool fd;
} traffic_shape;

traffic_shape traffic_shape_at_random(prng *random);
/* Appends `count` frames. */
void traffic_generate(prng *random, traffic_shape shape, size_t count, frame_list *frames);

void assert_same_frames(const frame_list *actual, const frame_list *expected);
