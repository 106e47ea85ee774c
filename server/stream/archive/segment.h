/* A segment's bytes: a directory, then columns. Each track (a signal from one sender) has chunks of
 * times, raw values and qualities, so one signal reads without the others. Equal columns, such as
 * the times of signals from one frame, are stored once.
 */
#pragma once

#include "common/signal/signal.h"
#include "server/store/history.h"

/* Replaces what `content` holds. The samples are sorted by time, and not filled. */
void segment_encode(const sample *samples, size_t count, const signal_list *signals,
                    buffer *content);

#define SIGNAL_UNWANTED UINT32_MAX

typedef struct {
    size_t offset, size;
} column_place;

/* Scratch space for reading. Starts zeroed. */
typedef struct {
    buffer directory, coded;
    ARRAY(column_place) columns;
    ARRAY(uint64_t) times, raws, qualities;
} segment_reader;

void segment_reader_free(segment_reader *self);

/* Appends the samples, track by track, in order of sender and signal. `renumbered`, unless NULL,
 * gives for each of the catalog's signals the number that it is to have, or SIGNAL_UNWANTED. What
 * does not decode is reported to the store as damage. */
void segment_read(segment_reader *self, history *store, const segment_info *segment,
                  size_t signal_count, const uint32_t *renumbered, sample_list *samples);
