#include "server/apps/scores.h"

#include "server/apps/driving.h"

#include <math.h>

#define LEAST_KM 1.0
#define FAIR_KM 20.0        /* a shorter way counts as this, so that one event does not ruin it */
#define HALVING_POINTS 50.0 /* per 100 km */

typedef struct {
    double each, per_minute;
} points;

static const struct {
    size_t count, minutes; /* totals; 0 for no minutes */
    points safety, economy;
} WEIGHTS[SCORE_FACTORS] = {
    {MANOEUVRE_BRAKING, 0, {4}, {2}},
    {MANOEUVRE_ACCELERATION, 0, {2}, {4}},
    {MANOEUVRE_CORNERING, 0, {3}, {0}},
    {MANOEUVRE_UNDIRECTED, 0, {3}, {2}},
    {MANOEUVRE_CRASH, 0, {25}, {0}},
    {DRIVING_SPEEDING, DRIVING_SPEEDING_MINUTES, {3, 1}, {0, 0.5}},
    {DRIVING_OVER_REVVING, DRIVING_OVER_REVVING_MINUTES, {0}, {2, 2}},
    {DRIVING_LONG_IDLING, DRIVING_LONG_IDLING_MINUTES, {0}, {0, 0.5}},
};

static double points_of(points weight, const score_factor *factor)
{
    return weight.each * factor->count + weight.per_minute * fmax(factor->minutes, 0);
}

static double score_of(double all_points, double distance_km)
{
    double per_100km = 100 * all_points / MAX(distance_km, FAIR_KM);
    return distance_km < LEAST_KM ? NAN : 100 / (1 + per_100km / HALVING_POINTS);
}

score score_of_totals(const total_sums *totals)
{
    score self = {total_sums_get(totals, "distance_km")};
    double safety_points = 0, economy_points = 0;
    for (size_t i = 0; i < SCORE_FACTORS; i++) {
        score_factor *factor = &self.factors[i];
        factor->type = DRIVING_APP.totals[WEIGHTS[i].count].name;
        factor->count = total_sums_get(totals, factor->type);
        factor->minutes = WEIGHTS[i].minutes
                              ? total_sums_get(totals, DRIVING_APP.totals[WEIGHTS[i].minutes].name)
                              : NAN;
        safety_points += factor->safety_cost = points_of(WEIGHTS[i].safety, factor);
        economy_points += factor->economy_cost = points_of(WEIGHTS[i].economy, factor);
    }
    self.safety = score_of(safety_points, self.distance_km);
    self.economy = score_of(economy_points, self.distance_km);
    for (size_t i = 0; i < SCORE_FACTORS; i++) {
        self.factors[i].safety_cost *= safety_points > 0 ? (100 - self.safety) / safety_points : 0;
        self.factors[i].economy_cost *=
            economy_points > 0 ? (100 - self.economy) / economy_points : 0;
    }
    return self;
}
