/* Finds each order of a vehicle once, and emits it as the result "order": when it was accepted,
 * else when its passenger was picked up, else when `occupied` rose. See docs/demand.md. */
#pragma once

#include "server/apps/app.h"

#define RESULT_ORDER "order"

/* What it shares: the time of the oldest order found since the reader last set it to INT64_MAX. */
typedef _Atomic int64_t order_news;

void order_news_tell(order_news *self, int64_t time_us);

extern const application ORDERS_APP;
