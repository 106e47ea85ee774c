/* Sums stored quality counts as a user asks: from the roll-ups where it can, and from the sheets
 * where vehicles matter. Only the roll-ups of hours and days have sketches.
 */
#pragma once

#include "server/store/quality.h"
#include "server/stream/archive/selection.h"
#include "server/stream/quality/rollup.h"

enum { SUMMARY_MAX_ROWS = 200000, SUMMARY_MAX_SHEETS = 5000000 };

typedef struct {
    int64_t from_us, to_us; /* widened to whole steps, or to whole hours without one */
    span_minutes step;      /* 0 for none */
    bool by_signal, by_model, by_version, by_vehicle;

    name_patterns signals;
    const char *model, *version;                     /* NULL for any */
    uint32_t vehicle;                                /* 0 for any */
    bool (*admits)(void *context, uint32_t vehicle); /* may be NULL */
    void *context;
} summary_query;

/* What rows are not told apart by is 0 or NULL. */
typedef struct {
    int32_t minute;
    uint32_t vehicle;
    const char *signal, *model, *version;
    rollup_row sums;
} summary_row;

typedef struct {
    ARRAY(summary_row *) rows; /* by minute, signal, model, version and vehicle */
    label_list signals, cohorts;
} summary;

typedef enum { SUMMARY_OK, SUMMARY_TOO_LARGE, SUMMARY_FAILED } summary_result;

/* Free it whatever the result. */
summary_result summary_read(summary *self, history *store, const summary_query *query, error *err);
void summary_free(summary *self);

/* Keeps the rows that have the most missing, invalid and outlying samples, in that order. */
void summary_keep_worst(summary *self, size_t count);
