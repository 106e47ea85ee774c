/* The repaired stream, as the stages after the tracks see it live. A scan that cleans and fills
 * (archive/scan.h) gives the same samples from history, except in stretches that were revised.
 */
#pragma once

#include "server/stream/feed_items.h"
#include "server/stream/shelf.h"

typedef struct {
    /* One that the server judged an outlier has that quality, its flaw, and the raw that was sent.
     * Read values with sample_value(). */
    sample sample;
    const shelved *catalog; /* that the sample indexes; borrowed */
    sample_standing standing;
} repaired_sample;

/* What was sent stands in its batch's order. A gap's filled samples follow a little after the
 * sample that ends it, so they are older than their neighbours here. */
typedef ARRAY(repaired_sample) repaired_list;

static inline const signal_def *repaired_signal(const repaired_sample *self)
{
    return &self->catalog->signals->items[self->sample.signal];
}
