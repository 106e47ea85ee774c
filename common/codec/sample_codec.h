/* Codes batches of samples, each against the batches before it. Writer and reader each keep a
 * model, and take the same batches in the same order. docs/codecs.md has the format.
 *
 * A model takes about 1 KB, and 80 bytes for each track (a signal from one sender) that it has met.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/base/hot_set.h"
#include "common/signal/signal.h"

enum {
    SAMPLE_MAX_TRACKS = 4096,
    SAMPLE_MAX_BATCH = 8192,
    SAMPLE_MAX_OFFSET_US = 60000000, /* from the origin, either way */
};

typedef struct sample_model sample_model;

/* Borrows `signals`. Every time is `origin_us` plus a multiple of `tick_us`, which is not 0. */
sample_model *sample_model_new(const signal_list *signals, int64_t origin_us, uint32_t tick_us);
void sample_model_free(sample_model *self);
void sample_model_note_hot(const sample_model *self, hot_set *hot);
void sample_model_assign(sample_model *self, const sample_model *source);

/* Appends to `coded`. The samples are sorted by time, and not filled. Fails, and changes nothing,
 * where they would make too many tracks. */
bool samples_encode(sample_model *self, const sample *samples, size_t count, buffer *coded);

/* Appends to `samples`, by time, then sender, then signal; or nothing, and then the model is of no
 * more use. Safe on any bytes. Allocates only for new tracks, and to grow `samples`. */
bool samples_decode(sample_model *self, bytes coded, sample_list *samples);
