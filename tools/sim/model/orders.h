/* When and where the city's people want a ride. The city keeps UTC. It has no state.
 *
 * On working days they ride from two suburbs to the offices in the morning, and back in the
 * evening. At night, and more so at weekends, they ride home from the old town.
 */
#pragma once

#include "common/base/random.h"
#include "tools/sim/model/city.h"

typedef struct {
    junction from, to;
} ride;

/* How often orders come: about 1 in a rush hour, and a tenth of that before dawn. */
double orders_busyness(int64_t time_us);
ride orders_draw(prng *random, int64_t time_us);

double orders_fare(double distance_m, int64_t duration_us);
