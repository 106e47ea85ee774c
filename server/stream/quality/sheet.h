/* A sheet: one vehicle's windows in one hour. A window that is as expected takes one bit.
 *
 *     version   a varint: 1
 *     cohorts   runs that cover the 60 minutes: a varint length, and a cohort's key or 0
 *     signals   to the end, each:
 *       key
 *       usual       a varint: the samples in a window that is as expected
 *       minutes     a varint with a bit for each such window, XOR that of the signal before
 *       exceptions  a varint count, and for each other window its minute and its counts
 */
#pragma once

#include "common/base/buffer.h"
#include "common/base/memory.h"
#include "server/stream/quality/counts.h"

typedef struct {
    uint64_t key;
    uint32_t usual;
    uint64_t usual_minutes;
    uint64_t own_minutes; /* those whose counts stand in `windows`; the rest of that is not set */
    quality_counts windows[SPAN_HOUR];
} sheet_row;

/* Starts zeroed, and may be read into again. Minutes count from the hour's start. */
typedef struct {
    uint64_t cohorts[SPAN_HOUR];
    ARRAY(sheet_row) rows;
    uint32_t *slots; /* a hash table of row numbers, plus one */
    size_t slot_count;
} sheet;

void sheet_free(sheet *self);

/* Replaces what it holds. No bytes are an empty sheet. */
bool sheet_read(sheet *self, bytes content);
/* Replaces what `out` holds; with nothing, for an empty sheet. */
void sheet_write(sheet *self, buffer *out);

/* Adds it if need be. Valid until the next is added. */
sheet_row *sheet_row_of(sheet *self, uint64_t key);

/* A bit for each minute that may have counts. */
static inline uint64_t sheet_minutes(const sheet_row *row)
{
    return row->usual_minutes | row->own_minutes;
}

quality_counts sheet_get(const sheet_row *row, int minute);
/* Over the minutes whose bits are set. */
quality_counts sheet_sum(const sheet_row *row, uint64_t minutes);
/* For changing it. */
quality_counts *sheet_window(sheet_row *row, int minute);

/* Runs `minute` through the bits of a mask. */
#define FOR_EACH_MINUTE(minute, mask)                                                              \
    for (uint64_t left = (mask); left && ((minute) = __builtin_ctzll(left), true); left &= left - 1)
