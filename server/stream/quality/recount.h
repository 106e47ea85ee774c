/* Counts a stretch of one vehicle's history again, and makes its stored windows agree. */
#pragma once

#include "server/stream/quality/posting.h"
#include "server/stream/shelf.h"

typedef struct {
    posting *target;
    shelf *catalogs;
    int64_t fill_limit_us;
    tally *live; /* closed and posted; near its newest samples, it goes on from the recount */
    bool has_lost_samples;
} recount_order;

/* All windows that samples in these stretches bear on. A failure sticks to the store. */
void recount(const recount_order *order, const stretch_set *changed);
