/* The last seconds of samples or of frames, kept in case a query matches and captures them.
 * Does no I/O and reads no clock.
 */
#pragma once

#include "common/record/limits.h"

#include <stdbool.h>
#include <stddef.h>

/* A bit for each query on board. */
typedef uint32_t query_mask;

/* Starts with the first four; the rest zeroed. An item starts with its time, as an int64_t. */
typedef struct {
    size_t item_size, max_items; /* the latter a power of two */
    void (*send)(void *context, const void *item);
    void *context;

    uint8_t *items;
    query_mask *wanted_by; /* 0 once sent */
    size_t first, count, capacity;
    bool has_lost;
    int64_t lost_us; /* of the last item that there was no room for */
    query_mask open;
    int64_t open_until_us[ONBOARD_MAX_QUERIES];
} lookback;

/* Also empties it for further use. */
void lookback_free(lookback *self);

/* Sends the item if one of those queries is capturing; else keeps a copy. Each is sent once. */
void lookback_add(lookback *self, const void *item, query_mask wanted_by);
/* Sends what that query wants of the stretch: at once what is here, and the rest as it comes. False
 * if some of it has been lost for want of room. */
bool lookback_capture(lookback *self, size_t query, int64_t from_us, int64_t to_us);
void lookback_forget(lookback *self, int64_t before_us);
