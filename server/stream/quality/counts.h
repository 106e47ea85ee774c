/* What is counted for a signal in a window: one minute of event time. */
#pragma once

#include "common/base/clock.h"

/* On disk: never renumbered. A window as expected has the first alone. */
typedef enum {
    COUNT_RECEIVED,
    COUNT_MISSING,
    COUNT_INVALID,
    COUNT_STILL_INVALID, /* beats after an invalid sample, which a vehicle does not repeat */
    COUNT_OUTLIER,
    COUNT_DUPLICATE,
    COUNT_LATE,
    COUNT_FILLED,
    COUNT_KINDS,
} count_kind;

typedef struct {
    int64_t of[COUNT_KINDS];
} quality_counts;

/* Windows are numbered from 1970, and so are the hours and UTC days that they are summed by. */
typedef enum { SPAN_MINUTE = 1, SPAN_HOUR = 60, SPAN_DAY = 1440 } span_minutes;

static inline int32_t minute_of(int64_t time_us)
{
    return (int32_t)(time_floor(time_us, MINUTE_US) / MINUTE_US);
}

static inline int32_t span_start(int32_t minute, span_minutes span)
{
    return (int32_t)time_floor(minute, span);
}

static inline int64_t counts_expected(const quality_counts *self)
{
    return self->of[COUNT_RECEIVED] + self->of[COUNT_MISSING] + self->of[COUNT_STILL_INVALID];
}

static inline int64_t counts_invalid(const quality_counts *self)
{
    return self->of[COUNT_INVALID] + self->of[COUNT_STILL_INVALID];
}

/* The expected samples that gave no usable value. */
static inline int64_t counts_bad(const quality_counts *self)
{
    return counts_invalid(self) + self->of[COUNT_OUTLIER] + self->of[COUNT_MISSING];
}

static inline void counts_add(quality_counts *self, const quality_counts *more, int sign)
{
    for (int kind = 0; kind < COUNT_KINDS; kind++)
        self->of[kind] += sign * more->of[kind];
}
