/* Where free vehicles should wait.
 *
 * The k-th vehicle of a zone gets an order within 30 minutes if at least k come, which the forecast
 * gives a chance for. Vehicles choose in turn, the worst placed first. Each takes the zone where
 * that chance, less the share of the time spent driving there, is highest, if it gains enough.
 */
#pragma once

#include "common/base/memory.h"
#include "server/apps/demand/market.h"

typedef struct {
    double range_km, speed_kmh; /* as the crow flies */
    double least_gain;          /* in chance */
} advice_settings;

#define ADVICE_DEFAULTS ((advice_settings){.range_km = 10, .speed_kmh = 25, .least_gain = 0.15})

typedef struct {
    uint32_t vehicle;
    int from, to;
    double distance_m, chance_here, chance_there;
} advised_move;

typedef ARRAY(advised_move) move_list;

/* Replaces what `moves` holds; the greatest gain is first. O(vehicles * zones). */
void advice_plan(const market *now, const advice_settings *settings, move_list *moves);
