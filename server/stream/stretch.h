/* Stretches of event time. */
#pragma once

#include "common/base/memory.h"

#include <stdint.h>

/* Both ends are included. */
typedef struct {
    bool exists;
    int64_t from_us, to_us;
} stretch;

void stretch_include(stretch *self, int64_t from_us, int64_t to_us);

enum { MAX_STRETCHES = 8 };

/* In order, and apart. Where there would be too many, the nearest two become one. Starts zeroed. */
typedef struct {
    size_t count;
    stretch items[MAX_STRETCHES + 1];
} stretch_set;

void stretch_set_include(stretch_set *self, int64_t from_us, int64_t to_us);
/* It must have one. */
stretch stretch_set_take_first(stretch_set *self);
