/* Cuts a period out of a vehicle's stored samples, captures and events. */
#pragma once

#include "server/stream/shelf.h"

/* Inside the caller's transaction; `to_us` is not included. Samples around the period are kept. A
 * capture or an unreadable chain that may reach into it goes wholly. */
void excise_period(history *store, shelf *catalogs, uint32_t vehicle, int64_t from_us,
                   int64_t to_us);
