/* What demand keeps beside history: orders that no vehicle reported, and the latest prices. A
 * change is synced before its call returns. For one thread at a time.
 */
#pragma once

#include "common/base/error.h"
#include "common/geo/globe.h"

#include <stddef.h>
#include <stdint.h>

typedef struct demand_store demand_store;

/* See location.h. */
demand_store *demand_store_open(const char *location, error *err);
void demand_store_close(demand_store *self);

/* All but its count name it. */
typedef struct {
    int64_t time_us;
    const char *zone; /* "" where it has a place */
    geo_place place;
    const char *id;
    int64_t count;
} added_order;

/* Also removes all that lie before `oldest_us`. */
bool demand_store_add(demand_store *self, const added_order *orders, size_t count,
                      int64_t oldest_us, error *err);
/* Ranges do not include their end. */
bool demand_store_remove(demand_store *self, int64_t from_us, int64_t to_us, int64_t *removed,
                         error *err);
/* Without their ids. */
bool demand_store_read(demand_store *self, int64_t from_us, int64_t to_us,
                       void (*take)(void *context, const added_order *order), void *context,
                       error *err);

typedef struct {
    uint64_t zone_key;
    double multiplier;
    int64_t time_us;
} kept_price;

/* In place of all earlier ones. */
bool demand_store_put_prices(demand_store *self, const kept_price *prices, size_t count,
                             error *err);
/* Fills in those that it has, by their keys. */
bool demand_store_get_prices(demand_store *self, kept_price *prices, size_t count, error *err);
