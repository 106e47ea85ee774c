/* The results of the type "order", across the fleet. Follows history.h's rules. */
#pragma once

#include "server/store/history.h"

/* The range does not include its end. `body` is an Event, valid for the call. */
void history_read_orders(history *self, int64_t from_us, int64_t to_us,
                         void (*take)(void *context, int64_t time_us, bytes body), void *context);
