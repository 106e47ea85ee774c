/* Safety and economy scores, from any period's totals. See docs/scores.md. */
#pragma once

#include "server/apps/sums.h"

enum { SCORE_FACTORS = 8 };

/* What one type of event cost. */
typedef struct {
    const char *type;
    double count, minutes; /* the minutes are NAN for what takes no time */
    double safety_cost, economy_cost;
} score_factor;

/* Each score is 100 less the factors' costs, or NAN for under a kilometre. */
typedef struct {
    double distance_km, safety, economy;
    score_factor factors[SCORE_FACTORS];
} score;

score score_of_totals(const total_sums *totals);
