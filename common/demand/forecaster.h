/* Predicts a demand series a fixed number of slots ahead, and learns online.
 *
 * It starts from what is usual at that time of the week. Simple forecasts each suggest a
 * correction: the current level, yesterday's surprise, the daily profile, the latest count. A
 * robust ridge regression, which forgets over some weeks, learns how far to trust each on this
 * series. So a busy city follows its level closely, and a zone with a few orders a day does not
 * chase chance. docs/demand.md gives the method.
 *
 *     demand_series_append(series, count, clock_shift);
 *     forecaster_learn(&model, series);
 *     expected = forecaster_predict(&model, series, clock_shift_then);
 *
 * A plain value. Each call costs about a microsecond.
 */
#pragma once

#include "common/demand/series.h"

enum { FORECAST_CORRECTIONS = 12 };

typedef struct {
    int lead;      /* 1 predicts the slot after the newest; at most a week's slots */
    double spread; /* of its errors, in deviations of chance */
    double products[FORECAST_CORRECTIONS][FORECAST_CORRECTIONS], gains[FORECAST_CORRECTIONS];
    double trust[FORECAST_CORRECTIONS];
} forecaster;

forecaster forecaster_start(int lead);

/* Call it once after each append. */
void forecaster_learn(forecaster *self, const demand_series *series);
/* The mean count that it expects, never below 0; NAN while it knows nothing to go by. */
double forecaster_predict(const forecaster *self, const demand_series *series, int clock_shift);
