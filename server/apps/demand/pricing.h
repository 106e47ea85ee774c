/* A zone's price multiplier, from its predicted orders and free vehicles. See docs/pricing.md. */
#pragma once

#include "common/base/buffer.h"
#include "server/apps/demand/market.h"

typedef struct {
    double minimum, maximum;
    double sensitivity;        /* the power of demand over supply */
    double change_per_minute;  /* at most */
    double orders_per_vehicle; /* that a free one can serve in 30 minutes */
    double neighbour_km;       /* a zone this far away counts half */
} pricing_settings;

#define PRICING_DEFAULTS                                                                           \
    ((pricing_settings){.minimum = 1,                                                              \
                        .maximum = 2,                                                              \
                        .sensitivity = 0.5,                                                        \
                        .change_per_minute = 0.05,                                                 \
                        .orders_per_vehicle = 1.5,                                                 \
                        .neighbour_km = 1})

typedef struct {
    double multiplier;
    int64_t time_us; /* 0: it has none yet, and starts from 1 */

    double orders, vehicles; /* with the neighbours' shares */
    double unbounded, target;
} zone_price;

/* Moves it on to `now_us`. O(zones). */
void price_update(zone_price *self, const market *now, size_t zone,
                  const pricing_settings *settings, int64_t now_us);

/* Appends why it is what it is, a line for each reason. */
void price_explain(const zone_price *self, const market_zone *zone,
                   const pricing_settings *settings, buffer *lines);
