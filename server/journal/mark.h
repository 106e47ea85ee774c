/* Which numbers of one lane are stored: all up to `through`, and a few runs beyond it. */
#pragma once

#include "common/base/buffer.h"
#include "common/record/limits.h"
#include "proto/record.pb-c.h"

typedef struct {
    uint64_t first, last;
} number_run;

/* Starts zeroed. Runs are in order, and each has a gap before it. */
typedef struct {
    uint64_t through;
    number_run *runs;
    uint32_t run_count;
} lane_mark;

void mark_free(lane_mark *self);

/* The first stretch of `within` that is not stored; false if all is. */
bool mark_find_missing(const lane_mark *self, number_run within, number_run *missing);
/* Fails, and changes nothing, where that would make more than MARK_MAX_GAPS gaps. */
bool mark_add(lane_mark *self, number_run added);

/* A pipeline's marks merge those of a cluster's gateways, and so may have more gaps. */
enum { MERGED_MAX_GAPS = 256 * MARK_MAX_GAPS };

bool mark_merge(lane_mark *self, number_run added);
/* Forgets the runs past MARK_MAX_GAPS, whose records then come again. */
void mark_shorten(lane_mark *self);

/* Not for a merged one. Writes so many missing, so many stored, and so on: two for each run. Gives
 * how many. */
size_t mark_lengths(const lane_mark *self, uint64_t lengths[2 * MARK_MAX_GAPS]);

/* As varints: through, the count of runs, and the lengths. Taking replaces `self`. */
void mark_append(const lane_mark *self, buffer *out);
bool mark_take(lane_mark *self, bytes *rest);

/* The numbers that a record stands for. False if it has no valid lane and number. */
bool record_numbers(const Wire__Record *record, number_run *numbers);
